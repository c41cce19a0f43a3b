package cli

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

	"github.com/espalier-k8s/espalier/internal/cli/listing"
	"github.com/espalier-k8s/espalier/internal/cli/survey"
)

type getCommand struct {
	*session

	all, watch              bool
	selector, fieldSelector string
	output                  *genericclioptions.PrintFlags

	// members are the namespaces to show; nil is all of them.
	members sets.Set[string]
	mu      sync.Mutex
	items   []listing.Item
	// versions holds the resourceVersion of each list that was read, by the namespace that it was asked of.
	versions map[string]string
}

func newGetCommand(s *session) *cobra.Command {
	c := &getCommand{session: s, output: genericclioptions.NewPrintFlags(""), versions: map[string]string{}}
	cmd := &cobra.Command{
		Use:   "get RESOURCE [-n NAMESPACE | -A]",
		Short: "List a resource in a namespace and all below it",
		Long: `List a resource in a namespace and all below it, with your own rights. What you may not read is named on stderr.

A watch covers the namespaces that are in the subtree when it starts.`,
		Example:           "  kubectl hns get pods -n shop -l app=web -o wide",
		Args:              argCount(1, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
		PreRun:            func(*cobra.Command, []string) { s.timeout = 0 },
		RunE:              s.connected(func(ctx context.Context, args []string) error { return c.run(ctx, args[0]) }),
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
		return usagef("-l takes a label selector such as app=web: %w", err)
	}
	printer, err := listing.NewPrinter(c.Out, c.output)
	if err != nil {
		return usageError{err}
	}
	kind, err := c.findKind(resource)
	if err != nil {
		return err
	}
	lister, err := listing.NewClient(c.config)
	if err != nil {
		return err
	}
	source := &listing.Source{
		Client: lister, Kind: kind, Table: printer.WantsTable(),
		Options: metav1.ListOptions{LabelSelector: c.selector, FieldSelector: c.fieldSelector},
	}
	if err := c.list(ctx, source); err != nil {
		return err
	}
	slices.SortFunc(c.items, func(a, b listing.Item) int {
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

func (c *getCommand) list(ctx context.Context, source *listing.Source) error {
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
	found, err := c.survey(ctx)
	if err != nil {
		return err
	}
	namespaces, err := c.namespaces(ctx, found)
	if err != nil {
		return err
	}
	c.members = sets.New(namespaces...)
	if err := found.Gaps.Across(ctx, source.Kind.Resource, namespaces, read); err != nil {
		return err
	}
	c.warnOfGaps(found.Gaps)
	if len(c.versions) == 0 {
		return fmt.Errorf("you may not list %s in any of these namespaces; pass -n with one of your own", source.Kind)
	}
	return nil
}

func (c *getCommand) namespaces(ctx context.Context, found *survey.Survey) ([]string, error) {
	if c.all {
		return c.visibleNamespaces(ctx, found)
	}
	top, err := c.namespace()
	if err != nil {
		return nil, err
	}
	members, err := found.ReadSubtrees(ctx, top)
	if err == nil && !found.Node(top).Exists() && !found.Hidden(top) {
		err = c.requireNamespace(ctx, found, top)
	}
	return members, err
}

func (c *getCommand) outside(item listing.Item) bool {
	return c.members != nil && !c.members.Has(item.Object.GetNamespace())
}

// follow watches each list from where it ended, until the user interrupts or none is left.
func (c *getCommand) follow(ctx context.Context, source *listing.Source, printer *listing.Printer) error {
	group, groupCtx := errgroup.WithContext(ctx)
	for namespace, version := range c.versions {
		group.Go(func() error {
			err := source.Watch(groupCtx, namespace, version, func(item listing.Item) error {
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
	select {
	case <-ctx.Done():
		return nil
	default:
		return cmp.Or(err, fmt.Errorf("you may not watch %s in any of these namespaces; leave out --watch", source.Kind))
	}
}
