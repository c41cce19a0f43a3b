// Package apply implements kubectl hns apply.
package apply

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/cli-runtime/pkg/resource"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/internal/cli/preview"
)

const (
	// settleTime is how long a refused object is tried again. New RoleBindings, quotas and CRDs take effect a moment after they are stored.
	settleTime    = 10 * time.Second
	retryInterval = 200 * time.Millisecond
)

type applyCommand struct {
	*cmdutil.Session

	files         resource.FilenameOptions
	dryRun, force bool
	timeout       time.Duration
}

// NewCommand returns the apply command.
func NewCommand(s *cmdutil.Session) *cobra.Command {
	c := &applyCommand{Session: s}
	cmd := &cobra.Command{
		Use:   "apply (-f FILE|DIR|- | -k DIR) [-n NAMESPACE]",
		Short: "Create subnamespaces and the objects in them from one set of manifests",
		Long: `Create subnamespaces and the objects in them from one set of manifests. The manifests can be in any order,
and the subnamespaces can be nested.

The command checks every object first, and writes nothing if one is refused. Then it creates the anchors from the top down,
waits until each is Ready, and applies the other objects server-side. -n gives the namespace of objects that name none.
It does all this with your own rights.`,
		Example:           "  kubectl hns apply -f team/ -R -n shop --dry-run",
		Args:              cmdutil.ArgCount(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              s.Connected(func(ctx context.Context, _ []string) error { return c.run(ctx) }),
	}
	cmd.Flags().StringSliceVarP(&c.files.Filenames, "filename", "f", nil, "A file, a directory or a URL of manifests, or - for stdin. Repeatable")
	cmd.Flags().BoolVarP(&c.files.Recursive, "recursive", "R", false, "Read the subdirectories of -f too")
	cmd.Flags().StringVarP(&c.files.Kustomize, "kustomize", "k", "", "A directory to build with Kustomize")
	cmd.Flags().BoolVar(&c.force, "force-conflicts", false, "Take over fields that another tool has set to other values")
	cmd.Flags().DurationVar(&c.timeout, "timeout", time.Minute, "How long to wait for each anchor to be Ready")
	cmdutil.AddDryRunFlag(cmd, &c.dryRun, "Change nothing: check every object with the server, and show what would happen")
	cmdutil.AddFlagCheck(cmd, func() error {
		switch {
		case (len(c.files.Filenames) == 0) == (c.files.Kustomize == ""):
			return cmdutil.Usagef("name the manifests with either -f or -k")
		case c.timeout <= 0:
			return cmdutil.Usagef("--timeout must be more than 0, since an anchor has to be Ready before its contents are applied")
		}
		return nil
	})
	return cmd
}

func (c *applyCommand) run(ctx context.Context) error {
	namespace, err := c.Parent()
	if err != nil {
		return err
	}
	p, forecasts, err := c.prepare(ctx, namespace)
	if err != nil {
		return fmt.Errorf("%w\nNothing was applied", err)
	}
	if c.dryRun {
		for i, found := range forecasts {
			c.Out.Linef("%s %s (%s)", p.objects[i].String(), found.outcome, strings.TrimSuffix("dry run; "+found.caveat, "; "))
		}
		return c.previewAddons(ctx, p)
	}
	done, err := c.apply(ctx, p)
	if err == nil {
		return nil
	}
	summary := fmt.Sprintf("Applied %d of %d objects, as listed on stdout. They stay: put the cause right, and run this again.", done, len(p.objects))
	if rest := p.objects[done:]; len(rest) > 0 {
		summary += "\nNot applied:\n  " + strings.Join(cmdutil.Map(rest, (*object).String), "\n  ")
	}
	return fmt.Errorf("%w\n%s", err, summary)
}

// previewAddons shows what the input's Addons would change in their targets, if it has any.
func (c *applyCommand) previewAddons(ctx context.Context, p *plan) error {
	var addons []*api.Addon
	for _, o := range slices.DeleteFunc(slices.Clone(p.objects), func(o *object) bool { return !o.is(kindAddon) }) {
		addons = append(addons, &api.Addon{})
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, addons[len(addons)-1]); err != nil {
			return o.errorf("%w", err)
		}
	}
	if len(addons) == 0 {
		return nil
	}
	return preview.Flags{}.RunAddons(ctx, c.Session, nil, addons...)
}

// prepare does all that comes before the first write.
func (c *applyCommand) prepare(ctx context.Context, namespace string) (*plan, []forecast, error) {
	input, err := read(&c.files)
	if err != nil {
		return nil, nil, err
	}
	p, err := newPlan(input, c.Client.RESTMapper(), namespace)
	if err != nil {
		return nil, nil, err
	}
	forecasts, err := (&checker{applyCommand: c, plan: p, defaultNamespace: namespace, unready: sets.New[string]()}).check(ctx)
	return p, forecasts, err
}

// apply applies the plan's objects in order, stops at the first failure, and returns how many it applied.
func (c *applyCommand) apply(ctx context.Context, p *plan) (done int, err error) {
	stageStart := 0
	for i, o := range p.objects {
		result := skipped
		if !p.redundant(o) {
			if result, err = c.sendPatiently(ctx, o, fmt.Sprintf("Applying %s (%d/%d)", o, i+1, len(p.objects))); err != nil {
				return i, o.errorf("%w", err)
			}
		}
		c.Out.Linef("%s %s", o.String(), result)
		if next := i + 1; next == len(p.objects) || p.stage(p.objects[next]) != p.stage(o) {
			if err := c.awaitAnchors(ctx, p.objects[stageStart:next]); err != nil {
				return next, err
			}
			stageStart = next
		}
	}
	return len(p.objects), nil
}

func (c *applyCommand) awaitAnchors(ctx context.Context, objects []*object) error {
	for _, anchor := range slices.DeleteFunc(slices.Clone(objects), func(o *object) bool { return !o.is(kindAnchor) }) {
		if err := c.AwaitAnchor(ctx, c.timeout, anchor.GetNamespace(), anchor.GetName()); err != nil {
			return err
		}
	}
	return nil
}

// sendPatiently is send, tried again for a short time while the refusal may be premature.
func (c *applyCommand) sendPatiently(ctx context.Context, o *object, activity string) (result outcome, err error) {
	defer c.Progress(activity)()
	// The poll's own error would only hide the server's last answer.
	_ = wait.PollUntilContextTimeout(ctx, retryInterval, min(settleTime, c.timeout), true, func(context.Context) (bool, error) {
		result, err = c.send(ctx, o, false)
		return !premature(err) && !meta.IsNoMatchError(err), nil
	})
	return result, err
}
