package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/preview"
	"github.com/espalier-k8s/espalier/internal/cli/survey"
	"github.com/espalier-k8s/espalier/internal/tree"
)

type setCommand struct {
	*session

	given               *pflag.FlagSet
	newParent           string
	root, allow, forbid bool
	namePattern         string
	maxDepth            int32
	metadata            metadataFlags
	dry                 dryRun
}

func newSetCommand(s *session) *cobra.Command {
	c := &setCommand{session: s}
	cmd := &cobra.Command{
		Use:   "set NAMESPACE",
		Short: "Change a namespace's parent, deletion guard, guardrails or managed labels",
		Example: `  kubectl hns set ops --parent shop --dry-run
  kubectl hns set shop --name-pattern 'shop-.*' --max-depth 2
  kubectl hns set cart --label example.com/tier=gold --annotation example.com/owner-`,
		Args:              cobra.MatchAll(oneNamespace, c.checkFlags),
		ValidArgsFunction: firstArgument(s.completeNamespaces()),
		RunE: s.connected(func(ctx context.Context, args []string) error {
			return retryIfStale(func() error { return c.run(ctx, args[0]) })
		}),
	}
	c.given = cmd.Flags()
	c.given.StringVarP(&c.newParent, "parent", "p", "", "Put the namespace under this one")
	c.given.BoolVarP(&c.root, "root", "r", false, "Take the namespace out of its tree")
	c.given.BoolVarP(&c.allow, flagAllowCascade, "a", false, "Let it, and any namespace below it, be deleted along with its subnamespaces")
	c.given.BoolVarP(&c.forbid, "forbidCascadingDeletion", "f", false, "Undo --allowCascadingDeletion")
	c.given.StringVar(&c.namePattern, "name-pattern", "", "An RE2 expression that new subnamespaces below it must match; '' removes the rule")
	c.given.Int32Var(&c.maxDepth, "max-depth", -1, "How many levels below it a new subnamespace may be; -1 removes the rule")
	c.metadata.addFlags(cmd)
	c.dry.addFlags(cmd)
	s.completeNamespaceFlag(cmd, "parent")
	return cmd
}

func (c *setCommand) checkFlags(*cobra.Command, []string) error {
	switch {
	case c.root && c.newParent != "":
		return failf("Cannot give the namespace a parent and make it a root; pass either --parent or --root")
	case c.allow && c.forbid:
		return failf("Cannot set both --allowCascadingDeletion and --forbidCascadingDeletion; pass one of them")
	case c.maxDepth < -1:
		return usagef("--max-depth must be 0 or more, or -1 to remove the rule")
	case c.newParent != "":
		return checkNamespaceNames(c.newParent)
	}
	return nil
}

func (c *setCommand) run(ctx context.Context, name string) error {
	before, err := c.readNode(ctx, name)
	if err != nil {
		return err
	}
	// A subnamespace's managed labels are declared on its anchor.
	if parent := before.SubnamespaceOf(); parent != "" && c.metadata.given() {
		if before.Anchor, err = c.readAnchor(ctx, parent, name); err != nil {
			return fmt.Errorf("the labels and annotations of subnamespace %s are set on its anchor in %s: %w", name, parent, err)
		}
	}
	after, log := c.edit(before)
	if c.dry.enabled {
		answer := saveNode(ctx, c.writer(true), before, after)
		if stale(answer) {
			return answer
		}
		return c.previewSubtree(ctx, c.dry, answer, name, c.newParent, func(now *survey.Snapshot) preview.Change {
			node := now.Node(name).WithSpec(after.Spec())
			if after.Anchor != nil {
				node.Anchor = after.Anchor
			}
			return preview.Change{Graph: tree.With(now, node)}
		})
	}
	if after.Anchor != nil {
		// Two objects may be written, and a refusal of the second must not leave the first.
		if err := saveNode(ctx, c.writer(true), before, after); err != nil {
			return err
		}
	}
	if err := saveNode(ctx, c.client, before, after); err != nil {
		return err
	}
	for _, line := range log.lines {
		c.Out.Linef("%s", line)
	}
	switch log.changes {
	case 0:
		c.Out.Linef("No changes made")
	case 1:
		c.Out.Linef("Successfully updated 1 property of the hierarchical configuration of %s", name)
	default:
		c.Out.Linef("Successfully updated %d properties of the hierarchical configuration of %s", log.changes, name)
	}
	return nil
}

func saveNode(ctx context.Context, writer client.Client, before, after tree.Node) error {
	if !equality.Semantic.DeepEqual(before.Spec(), after.Spec()) {
		if err := saveHierarchy(ctx, writer, before.Hierarchy, after.Hierarchy); err != nil {
			return err
		}
	}
	if equality.Semantic.DeepEqual(before.Anchor, after.Anchor) {
		return nil
	}
	return anchorFailure("update", save(ctx, writer, before.Anchor, after.Anchor))
}

func (c *setCommand) edit(node tree.Node) (tree.Node, *editLog) {
	log := &editLog{}
	node.Hierarchy, node.Anchor = node.Hierarchy.DeepCopy(), node.Anchor.DeepCopy()
	spec := &node.Hierarchy.Spec
	c.editParent(spec, node.Name, log)
	c.editCascade(spec, node.Name, log)
	c.editGuardrails(spec, node.Name, log)
	if node.Anchor != nil {
		c.metadata.apply(&node.Anchor.Spec.Labels, &node.Anchor.Spec.Annotations, node.Name, log)
	} else {
		c.metadata.apply(&spec.Labels, &spec.Annotations, node.Name, log)
	}
	return node, log
}

func (c *setCommand) editParent(spec *api.HierarchyConfigurationSpec, name string, log *editLog) {
	switch old := spec.Parent; {
	case !c.root && c.newParent == "":
		return
	case c.root && old == "":
		log.unchanged("%s is already a root namespace; unchanged ", name)
	case c.root:
		log.changed("Unsetting the parent of %s (was previously %s)", name, old)
	case old == c.newParent:
		log.unchanged("Parent of %s is already %s; unchanged", name, old)
	case old == "":
		log.changed("Setting the parent of %s to %s", name, c.newParent)
	default:
		log.changed("Changing the parent of %s from %s to %s", name, old, c.newParent)
	}
	spec.Parent = c.newParent
}

func (c *setCommand) editCascade(spec *api.HierarchyConfigurationSpec, name string, log *editLog) {
	switch {
	case !c.allow && !c.forbid:
		return
	case spec.AllowCascadingDeletion == c.allow:
		log.unchanged("Cascading deletion for '%s' is already set to %t; unchanged", name, c.allow)
	case c.allow:
		log.changed("Allowing cascading deletion on '%s'", name)
	default:
		log.changed("Forbidding cascading deletion on '%s'", name)
	}
	spec.AllowCascadingDeletion = c.allow
}

func (c *setCommand) editGuardrails(spec *api.HierarchyConfigurationSpec, name string, log *editLog) {
	var rules api.SubnamespaceRules
	if spec.Subnamespaces != nil {
		rules = *spec.Subnamespaces
	}
	note := func(field, old, wanted string) {
		switch wanted {
		case old:
			log.unchanged("The %s of %s is already so; unchanged", field, name)
			return
		case "":
			log.changed("Removing the %s of %s", field, name)
		default:
			log.changed("Setting the %s of %s to %s", field, name, wanted)
		}
		if spec.Subnamespaces = &rules; rules == (api.SubnamespaceRules{}) {
			spec.Subnamespaces = nil
		}
	}
	if old := rules.NamePattern; c.given.Changed("name-pattern") {
		rules.NamePattern = c.namePattern
		note("namePattern", old, rules.NamePattern)
	}
	if old := rules.MaxDepth; c.given.Changed("max-depth") {
		if rules.MaxDepth = nil; c.maxDepth >= 0 {
			rules.MaxDepth = &c.maxDepth
		}
		note("maxDepth", depthText(old), depthText(rules.MaxDepth))
	}
}

func depthText(depth *int32) string {
	if depth == nil {
		return ""
	}
	return fmt.Sprint(*depth)
}
