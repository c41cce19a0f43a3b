package delete

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
)

func (c *deleteCommand) setSelector(text string) (err error) {
	if c.selector != nil {
		return errors.New("give one selector, with commas between its terms")
	}
	if c.selector, err = labels.Parse(text); err == nil && c.selector.Empty() {
		return errors.New("an empty selector would match every subnamespace; give one such as preview=true")
	}
	return err
}

func (c *deleteCommand) checkArgs(cmd *cobra.Command, args []string) error {
	switch {
	case c.selector == nil && len(args) == 0:
		return cmdutil.OneNamespace(cmd, args)
	case c.selector != nil && len(args) > 0:
		return cmdutil.Usagef("give either names or -l, not both")
	}
	return cmdutil.CheckNamespaceNames(args...)
}

func (c *deleteCommand) listAnchors(ctx context.Context) ([]api.SubnamespaceAnchor, error) {
	parent, err := c.Parent()
	if err != nil {
		return nil, err
	}
	var anchors api.SubnamespaceAnchorList
	err = c.Client.List(ctx, &anchors, client.InNamespace(parent))
	return anchors.Items, err
}

func (c *deleteCommand) anchorNames(ctx context.Context) ([]string, error) {
	anchors, err := c.listAnchors(ctx)
	return cmdutil.Map(anchors, func(anchor api.SubnamespaceAnchor) string { return anchor.Name }), err
}

// selectAnchors reads the anchors to delete. This comes before any write, so that a mistyped name or parent changes nothing.
func (c *deleteCommand) selectAnchors(ctx context.Context, parent string, names []string) (anchors []api.SubnamespaceAnchor, err error) {
	if c.selector != nil {
		anchors, err = c.listAnchors(ctx)
		anchors = slices.DeleteFunc(anchors, func(anchor api.SubnamespaceAnchor) bool { return !c.selector.Matches(labelsOf(&anchor)) })
		if err == nil && len(anchors) == 0 {
			c.Err.Linef("No subnamespace of %s matches %s", parent, c.selector.String())
		}
		return anchors, cmdutil.AnchorFailure("delete", err)
	}
	for i, name := range names {
		switch anchor, err := c.ReadAnchor(ctx, parent, name); {
		case slices.Contains(names[:i], name):
		case err == nil:
			anchors = append(anchors, *anchor)
		case !apierrors.IsNotFound(err):
			return nil, cmdutil.AnchorFailure("delete", err)
		case !c.ignoreNotFound:
			return nil, cmdutil.AnchorFailure("delete", fmt.Errorf("%w in namespace %q; name the subnamespace's parent with -n", err, parent))
		case c.Client.Get(ctx, client.ObjectKey{Name: name}, &corev1.Namespace{}) == nil:
			c.Warnf("namespace %s exists, but has no anchor in %s; name its parent with -n", name, parent)
		}
	}
	return anchors, nil
}

// labelsOf returns what -l matches: the anchor's own labels, and those that it gives its namespace.
// Labels that the namespace inherits are left out, since they would match all its siblings too.
func labelsOf(anchor *api.SubnamespaceAnchor) labels.Set {
	set := labels.Set{}
	maps.Copy(set, anchor.Labels)
	for _, entry := range anchor.Spec.Labels {
		set[entry.Key] = entry.Value
	}
	return set
}
