// Package get implements kubectl hns get.
package get

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/internal/cli/snapshot"
	"github.com/espalier-k8s/espalier/internal/propagate"
)

type getCommand struct {
	*cmdutil.Session

	all, watch, ignoreNotFound bool
	noCopies, showOrigin       bool
	selector, fieldSelector    string
	output                     *genericclioptions.PrintFlags

	// forest and members, the namespaces to show, are read when they are first needed.
	forest  *snapshot.Forest
	members sets.Set[string]
	mu      sync.Mutex
}

// listing holds the objects of one kind, or those of one kind and name.
type listing struct {
	*lister

	name  string
	items []item
	// versions holds the resourceVersion of each list, by the namespace that was listed.
	versions map[string]string
}

// NewCommand returns the get command.
func NewCommand(s *cmdutil.Session) *cobra.Command {
	c := &getCommand{Session: s, output: genericclioptions.NewPrintFlags("")}
	cmd := &cobra.Command{
		Use:   "get (TYPE[,TYPE...] [NAME...] | TYPE/NAME...) [-n NAMESPACE | -A]",
		Short: "List resources in a namespace and all below it",
		Long: `List resources in a namespace and all below it, with your own rights. What you may not read is named on stderr.

A TYPE may be a category, such as all. A name can match in several namespaces, so -o prints a List even for one name.
A watch covers the namespaces that are in the subtree when it starts.`,
		Example:           "  kubectl hns get pods -n shop -l app=web -o wide\n  kubectl hns get secrets,configmaps -n shop --show-origin",
		Args:              cmdutil.ArgCount(1, math.MaxInt),
		ValidArgsFunction: cobra.NoFileCompletions,
		PreRun:            func(*cobra.Command, []string) { s.Timeout = 0 },
		RunE:              s.Connected(c.run),
	}
	cmd.Flags().BoolVarP(&c.all, "all-namespaces", "A", false, "List in every namespace that you can find")
	cmd.Flags().BoolVarP(&c.watch, "watch", "w", false, "After listing, print each change")
	cmd.Flags().StringVarP(&c.selector, "selector", "l", "", "A label selector, such as app=web")
	cmd.Flags().StringVar(&c.fieldSelector, "field-selector", "", "A field selector, such as status.phase=Running")
	cmd.Flags().BoolVar(&c.ignoreNotFound, "ignore-not-found", false, "Succeed even if no namespace has an object of that name")
	cmd.Flags().BoolVar(&c.noCopies, "no-copies", false, "Leave out what Espalier placed: copies, add-ons' objects and backing quotas")
	cmd.Flags().BoolVar(&c.showOrigin, "show-origin", false, "Add a column with the namespace or add-on that each object comes from")
	c.output.AddFlags(cmd)
	cmd.Flags().Lookup("output").Usage = "Print wide, json, yaml, name, jsonpath=TEMPLATE or go-template=TEMPLATE"
	return cmd
}

func (c *getCommand) run(ctx context.Context, args []string) error {
	requests, err := parseArgs(args)
	if err != nil {
		return err
	}
	if _, err := labels.Parse(c.selector); err != nil {
		return cmdutil.Usagef("-l takes a label selector such as app=web: %w", err)
	}
	printer, err := newPrinter(c.Out, c.output, c.showOrigin)
	if err != nil {
		return cmdutil.Usagef("%w", err)
	}
	listings, err := c.newListings(requests, printer.WantsTable())
	if err != nil {
		return err
	}
	if c.watch && len(listings) > 1 {
		return cmdutil.Usagef("--watch takes one type and at most one name; run one command for each")
	}
	if err := c.listAll(ctx, listings); err != nil {
		return err
	}
	if c.watch {
		if err := printer.PrintEach(listings[0].lister, listings[0].items...); err != nil {
			return err
		}
		return c.follow(ctx, listings[0], printer)
	}
	if printer.WantsTable() && len(listings) > 1 && requests[0].name == "" && !slices.ContainsFunc(listings, func(l *listing) bool { return len(l.items) > 0 }) {
		c.Err.Linef("No resources found")
	}
	return errors.Join(printer.PrintList(listings), c.checkFound(listings))
}

func (c *getCommand) newListings(requests []request, table bool) (listings []*listing, err error) {
	restClient, err := newClient(c.Config)
	if err != nil {
		return nil, err
	}
	for _, r := range requests {
		kinds, err := c.findKinds(r.resource)
		if err != nil {
			return nil, err
		}
		options := metav1.ListOptions{LabelSelector: c.selector, FieldSelector: c.fieldSelector}
		if r.name != "" {
			options.FieldSelector = strings.TrimSuffix(fields.OneTermEqualSelector("metadata.name", r.name).String()+","+c.fieldSelector, ",")
		}
		for _, kind := range kinds {
			if !slices.ContainsFunc(listings, func(l *listing) bool { return l.Kind == kind && l.name == r.name }) {
				source := &lister{Client: restClient, Kind: kind, Table: table, Options: options}
				listings = append(listings, &listing{lister: source, name: r.name, versions: map[string]string{}})
			}
		}
	}
	return listings, nil
}

// listAll fills the listings. It fails if the user may list none of them anywhere.
func (c *getCommand) listAll(ctx context.Context, listings []*listing) error {
	for _, l := range listings {
		if err := c.list(ctx, l); err != nil {
			return err
		}
		slices.SortFunc(l.items, func(a, b item) int {
			return cmp.Or(cmp.Compare(a.Object.GetNamespace(), b.Object.GetNamespace()), cmp.Compare(a.Object.GetName(), b.Object.GetName()))
		})
	}
	if c.forest != nil {
		c.WarnForbidden(c.forest.Forbidden)
	}
	if !slices.ContainsFunc(listings, func(l *listing) bool { return len(l.versions) > 0 }) {
		kinds := slices.Compact(cmdutil.Map(listings, func(l *listing) string { return l.Kind.String() }))
		return fmt.Errorf("you may not list %s in any of these namespaces; pass -n with one of your own", cmdutil.FirstFew(kinds))
	}
	return nil
}

func (c *getCommand) list(ctx context.Context, l *listing) (err error) {
	defer c.Progress("Listing " + l.Kind.Resource)()
	read := func(ctx context.Context, namespace string) error {
		items, version, err := l.List(ctx, namespace)
		if err != nil {
			return err
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		l.items = append(l.items, slices.DeleteFunc(items, func(i item) bool { return c.hides(l.Kind, i) })...)
		l.versions[namespace] = version
		return nil
	}
	if c.all {
		if err := read(ctx, metav1.NamespaceAll); !apierrors.IsForbidden(err) {
			return err
		}
	}
	if c.forest == nil {
		if c.forest, err = c.Forest(ctx); err != nil {
			return err
		}
		namespaces, err := c.namespaces(ctx, c.forest)
		if err != nil {
			return err
		}
		c.members = sets.New(namespaces...)
	}
	return c.forest.Forbidden.ForEachNamespace(ctx, l.Kind.Resource, sets.List(c.members), read)
}

// checkFound returns an error for each object that was asked for by name and is nowhere.
func (c *getCommand) checkFound(listings []*listing) error {
	var missing []error
	for _, l := range listings {
		if l.name != "" && len(l.items) == 0 && !c.ignoreNotFound {
			missing = append(missing, fmt.Errorf("%s %q not found in these namespaces; check the name, and -n", l.Kind, l.name))
		}
	}
	return errors.Join(missing...)
}

func (c *getCommand) namespaces(ctx context.Context, forest *snapshot.Forest) ([]string, error) {
	if c.all {
		return c.NamespaceNames(ctx, forest)
	}
	top, err := c.Namespace()
	if err != nil {
		return nil, err
	}
	members, err := c.OutlineSubtrees(ctx, forest, top)
	if err == nil && !forest.Node(top).Exists() && !forest.Hidden(top) {
		err = c.RequireNamespace(ctx, forest, top)
	}
	return members, err
}

// hides reports whether an object is left out: it is outside the subtree, or it is a copy and --no-copies was given.
func (c *getCommand) hides(kind propagate.Kind, item item) bool {
	outside := !c.all && !c.members.Has(item.Object.GetNamespace())
	return outside || c.noCopies && propagate.OriginOf(kind, item.Object.GetLabels()) != propagate.Origin{}
}

// follow watches from each list's resourceVersion, until the user interrupts or every watch is forbidden.
func (c *getCommand) follow(ctx context.Context, source *listing, printer *printer) error {
	group, groupCtx := errgroup.WithContext(ctx)
	for namespace, version := range source.versions {
		group.Go(func() error {
			err := source.Watch(groupCtx, namespace, version, func(item item) error {
				if c.hides(source.Kind, item) {
					return nil
				}
				c.mu.Lock()
				defer c.mu.Unlock()
				return printer.PrintEach(source.lister, item)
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
