// Package get implements kubectl hns get.
package get

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/internal/cli/snapshot"
)

type getCommand struct {
	*cmdutil.Session

	all, watch              bool
	selector, fieldSelector string
	output                  *genericclioptions.PrintFlags

	// members are the namespaces to show. nil means all.
	members sets.Set[string]
	mu      sync.Mutex
	items   []item
	// versions holds the resourceVersion of each list, by the namespace that was listed.
	versions map[string]string
}

// NewCommand returns the get command.
func NewCommand(s *cmdutil.Session) *cobra.Command {
	c := &getCommand{Session: s, output: genericclioptions.NewPrintFlags(""), versions: map[string]string{}}
	cmd := &cobra.Command{
		Use:   "get RESOURCE [-n NAMESPACE | -A]",
		Short: "List a resource in a namespace and all below it",
		Long: `List a resource in a namespace and all below it, with your own rights. What you may not read is named on stderr.

A watch covers the namespaces that are in the subtree when it starts.`,
		Example:           "  kubectl hns get pods -n shop -l app=web -o wide",
		Args:              cmdutil.ArgCount(1, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
		PreRun:            func(*cobra.Command, []string) { s.Timeout = 0 },
		RunE:              s.Connected(func(ctx context.Context, args []string) error { return c.run(ctx, args[0]) }),
	}
	cmd.Flags().BoolVarP(&c.all, "all-namespaces", "A", false, "List in every namespace that you can find")
	cmd.Flags().BoolVarP(&c.watch, "watch", "w", false, "After listing, print each change")
	cmd.Flags().StringVarP(&c.selector, "selector", "l", "", "A label selector, such as app=web")
	cmd.Flags().StringVar(&c.fieldSelector, "field-selector", "", "A field selector, such as status.phase=Running")
	c.output.AddFlags(cmd)
	cmd.Flags().Lookup("output").Usage = "Print wide, json, yaml, name, jsonpath=TEMPLATE or go-template=TEMPLATE"
	return cmd
}

func (c *getCommand) run(ctx context.Context, resource string) error {
	if _, err := labels.Parse(c.selector); err != nil {
		return cmdutil.Usagef("-l takes a label selector such as app=web: %w", err)
	}
	printer, err := newPrinter(c.Out, c.output)
	if err != nil {
		return cmdutil.Usagef("%w", err)
	}
	kind, err := c.FindKind(resource)
	if err != nil {
		return err
	}
	restClient, err := newClient(c.Config)
	if err != nil {
		return err
	}
	source := &lister{
		Client: restClient, Kind: kind, Table: printer.WantsTable(),
		Options: metav1.ListOptions{LabelSelector: c.selector, FieldSelector: c.fieldSelector},
	}
	if err := c.list(ctx, source); err != nil {
		return err
	}
	slices.SortFunc(c.items, func(a, b item) int {
		return cmp.Or(cmp.Compare(a.Object.GetNamespace(), b.Object.GetNamespace()), cmp.Compare(a.Object.GetName(), b.Object.GetName()))
	})
	if !c.watch {
		return printer.PrintList(source.Columns(), c.items)
	}
	if err := printer.PrintEach(source.Columns(), c.items...); err != nil {
		return err
	}
	return c.follow(ctx, source, printer)
}

func (c *getCommand) list(ctx context.Context, source *lister) error {
	defer c.Progress("Listing " + source.Kind.Resource)()
	read := func(ctx context.Context, namespace string) error {
		items, version, err := source.List(ctx, namespace)
		if err != nil {
			return err
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.items = append(c.items, slices.DeleteFunc(items, c.outside)...)
		c.versions[namespace] = version
		return nil
	}
	if c.all {
		if err := read(ctx, metav1.NamespaceAll); !apierrors.IsForbidden(err) {
			return err
		}
	}
	forest, err := c.Forest(ctx)
	if err != nil {
		return err
	}
	namespaces, err := c.namespaces(ctx, forest)
	if err != nil {
		return err
	}
	c.members = sets.New(namespaces...)
	if err := forest.Forbidden.ForEachNamespace(ctx, source.Kind.Resource, namespaces, read); err != nil {
		return err
	}
	c.WarnForbidden(forest.Forbidden)
	if len(c.versions) == 0 {
		return fmt.Errorf("you may not list %s in any of these namespaces; pass -n with one of your own", source.Kind)
	}
	return nil
}

func (c *getCommand) namespaces(ctx context.Context, forest *snapshot.Forest) ([]string, error) {
	if c.all {
		return c.VisibleNamespaces(ctx, forest)
	}
	top, err := c.Namespace()
	if err != nil {
		return nil, err
	}
	members, err := forest.ReadSubtrees(ctx, top)
	if err == nil && !forest.Node(top).Exists() && !forest.Hidden(top) {
		err = c.RequireNamespace(ctx, forest, top)
	}
	return members, err
}

func (c *getCommand) outside(item item) bool {
	return c.members != nil && !c.members.Has(item.Object.GetNamespace())
}

// follow watches from each list's resourceVersion, until the user interrupts or every watch is forbidden.
func (c *getCommand) follow(ctx context.Context, source *lister, printer *printer) error {
	group, groupCtx := errgroup.WithContext(ctx)
	for namespace, version := range c.versions {
		group.Go(func() error {
			err := source.Watch(groupCtx, namespace, version, func(item item) error {
				if c.outside(item) {
					return nil
				}
				c.mu.Lock()
				defer c.mu.Unlock()
				return printer.PrintEach(source.Columns(), item)
			})
			if apierrors.IsForbidden(err) {
				c.Warnf("%v", err)
				return nil
			}
			return err
		})
	}
	err := group.Wait()
	if ctx.Err() != nil {
		return nil //nolint:nilerr // An interrupt is how a watch normally ends.
	}
	return cmp.Or(err, fmt.Errorf("you may not watch %s in any of these namespaces; leave out --watch", source.Kind))
}
