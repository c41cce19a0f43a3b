package addon

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/chartaddons"
	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/internal/cli/preview"
)

// fieldManager is kubectl's own, so that this command and kubectl apply can take turns on an Addon without a conflict.
const fieldManager = "kubectl"

type applyCommand struct {
	*cmdutil.Session

	paths []string
	force bool
	dry   preview.Flags
	wait  cmdutil.WaitFlags
}

func newApplyCommand(s *cmdutil.Session) *cobra.Command {
	c := &applyCommand{Session: s}
	cmd := &cobra.Command{
		Use:   "apply -f FILE",
		Short: "Create or change add-ons from their manifests",
		Long: `Create or change add-ons from their manifests, by server-side apply. The command checks every Addon with the API server
before it writes any. With --dry-run, it shows who gains or loses access, and which objects and labels change.`,
		Example: "  kubectl hns addon apply -f scraper.yaml --dry-run",
		Args: cobra.MatchAll(cmdutil.ArgCount(0, 0), func(*cobra.Command, []string) error {
			if len(c.paths) == 0 {
				return cmdutil.Usagef("name the Addon's manifest with -f")
			}
			return nil
		}),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              s.Connected(func(ctx context.Context, _ []string) error { return c.run(ctx) }),
	}
	cmd.Flags().StringArrayVarP(&c.paths, "filename", "f", nil, "A file or a folder of Addons, or - for stdin. Repeatable")
	cmd.Flags().BoolVar(&c.force, "force-conflicts", false, "Take over the fields that another tool has set")
	c.dry.AddFlags(cmd)
	c.wait.AddFlags(cmd, "every target has what the add-ons place")
	s.MarkClusterWide(cmd, targetsHint)
	return cmd
}

func (c *applyCommand) run(ctx context.Context) error {
	manifests, err := readManifests(c.paths, c.In)
	if err != nil {
		return err
	}
	proposed, refusals := make([]*api.Addon, len(manifests)), error(nil)
	for i, manifest := range manifests {
		result, refusal := c.try(ctx, manifest)
		if _, answered := errors.AsType[*apierrors.StatusError](refusal); refusal != nil && !answered {
			return refusal
		}
		proposed[i], refusals = &api.Addon{}, errors.Join(refusals, refusal)
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(result.Object, proposed[i]); err != nil {
			return err
		}
	}
	if c.dry.Enabled {
		return c.dry.RunAddons(ctx, c.Session, refusals, proposed...)
	}
	if refusals != nil {
		return refusals
	}
	for i, manifest := range manifests {
		if _, err := c.send(ctx, false, manifest); err != nil {
			return err
		}
		c.Out.Linef("Add-on %q is applied", manifest.GetName())
		if !proposed[i].Spec.IsEnabled() {
			c.Warnf("add-on %q is disabled; to switch it on, run: kubectl hns addon enable %[1]s", manifest.GetName())
		}
	}
	for _, manifest := range manifests {
		if err := awaitAddon(ctx, c.Session, c.wait, manifest.GetName()); err != nil {
			return err
		}
	}
	return nil
}

// try applies a manifest as a dry run, and returns what the server would store. With a refusal, it returns the manifest.
func (c *applyCommand) try(ctx context.Context, manifest *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	name, stored := manifest.GetName(), &api.Addon{}
	if err := c.Client.Get(ctx, client.ObjectKey{Name: name}, stored); client.IgnoreNotFound(err) != nil {
		return manifest, fmt.Errorf("reading add-on %q: %w", name, err)
	}
	if chartaddons.Owned(stored) {
		if !c.dry.Enabled {
			return manifest, fmt.Errorf("add-on %q belongs to the chart, so the manager would undo this; change addons.%[1]s in the chart's values", name)
		}
		// The chart replaces the whole spec, so preview that and not a merge.
		c.Warnf("add-on %q belongs to the chart; to make this change, put it under addons.%[1]s in the chart's values", name)
		return manifest, c.tryReplacing(ctx, stored, manifest)
	}
	result, err := c.send(ctx, true, manifest)
	if err != nil {
		return manifest, err
	}
	if extra := extraFields("spec", result.Object["spec"], manifest.Object["spec"]); len(extra) > 0 {
		c.Warnf("add-on %q keeps %s, which the manifest lacks, because another tool set that; to remove it, run: kubectl edit addon %[1]s", name, cmdutil.FirstFew(extra))
	}
	return result, nil
}

func (c *applyCommand) tryReplacing(ctx context.Context, stored *api.Addon, manifest *unstructured.Unstructured) error {
	var written api.Addon
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(manifest.Object, &written); err != nil {
		return err
	}
	next := stored.DeepCopy()
	next.Spec, next.Spec.Enabled = written.Spec, cmp.Or(written.Spec.Enabled, stored.Spec.Enabled)
	return c.Writer(true).Patch(ctx, next, client.MergeFrom(stored))
}

func (c *applyCommand) send(ctx context.Context, dryRun bool, manifest *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	options := []client.ApplyOption{client.FieldOwner(fieldManager)}
	if c.force {
		options = append(options, client.ForceOwnership)
	}
	// The client overwrites what it sends with the answer.
	result := manifest.DeepCopy()
	switch err := c.Writer(dryRun).Apply(ctx, client.ApplyConfigurationFromUnstructured(result), options...); {
	case apierrors.HasStatusCause(err, metav1.CauseTypeFieldManagerConflict):
		return nil, fmt.Errorf("could not apply add-on %q: %w\nChange those fields with the tool that set them, or add --force-conflicts", manifest.GetName(), err)
	case err != nil:
		return nil, fmt.Errorf("could not apply add-on %q: %w", manifest.GetName(), err)
	}
	return result, nil
}
