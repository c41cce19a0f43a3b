// Package set implements kubectl hns set.
package set

import (
	"context"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/internal/cli/preview"
	"github.com/espalier-k8s/espalier/internal/cli/snapshot"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/tree"
)

type setCommand struct {
	*cmdutil.Session

	flags               *pflag.FlagSet
	newParent           string
	root, allow, forbid bool
	protect, unprotect  bool
	ttl, maxTTL         api.Duration
	namePattern         string
	maxDepth            int32
	metadata            cmdutil.MetadataFlags
	dry                 preview.Flags
}

// NewCommand returns the set command.
func NewCommand(s *cmdutil.Session) *cobra.Command {
	c := &setCommand{Session: s}
	cmd := &cobra.Command{
		Use:   "set NAMESPACE",
		Short: "Change a namespace's parent, lifetime, deletion settings, rules for subnamespaces or managed labels",
		Example: `  kubectl hns set ops --parent shop --dry-run
  kubectl hns set shop --name-pattern 'shop-.*' --max-depth 2 --max-ttl 7d
  kubectl hns set shop-prod --protect
  kubectl hns set cart --label example.com/tier=gold --annotation example.com/owner-`,
		Args:              cobra.MatchAll(cmdutil.OneNamespace, c.checkFlags),
		ValidArgsFunction: cmdutil.FirstArgument(s.CompleteNamespaces()),
		RunE: s.Connected(func(ctx context.Context, args []string) error {
			return cmdutil.RetryIfStale(func() error { return c.run(ctx, args[0]) })
		}),
	}
	c.flags = cmd.Flags()
	c.flags.StringVarP(&c.newParent, "parent", "p", "", "Put the namespace under this one")
	c.flags.BoolVarP(&c.root, "root", "r", false, "Remove the namespace's parent, which makes it a root")
	c.flags.BoolVarP(&c.allow, cmdutil.FlagAllowCascade, "a", false, "Allow this namespace, or any descendant, to be deleted together with its subnamespaces")
	c.flags.BoolVarP(&c.forbid, "forbidCascadingDeletion", "f", false, "Undo --allowCascadingDeletion")
	c.flags.BoolVar(&c.protect, "protect", false, "Let nobody delete the namespace, either directly or by deleting an ancestor")
	c.flags.BoolVar(&c.unprotect, "unprotect", false, "Undo --protect")
	c.flags.Var(cmdutil.TTLFlag(&c.ttl, true), "ttl", "Delete this subnamespace when this time has passed from now, such as 72h or 7d; '' removes the ttl")
	c.flags.Var(cmdutil.TTLFlag(&c.maxTTL, true), "max-ttl", "Give new subnamespaces below the namespace this lifetime by default, and allow no longer one; '' removes the rule")
	c.flags.StringVar(&c.namePattern, "name-pattern", "", "Require the whole name of each new subnamespace below the namespace to match this RE2 expression; '' removes the rule")
	c.flags.Int32Var(&c.maxDepth, "max-depth", -1, "Allow new subnamespaces at most this many levels below the namespace; -1 removes the rule")
	c.metadata.AddFlags(cmd)
	c.dry.AddFlags(cmd)
	cmdutil.CompleteFlag(cmd, "parent", s.CompleteNamespaces())
	return cmd
}

func (c *setCommand) checkFlags(*cobra.Command, []string) error {
	switch {
	case c.root && c.newParent != "":
		return cmdutil.Failf("Cannot give the namespace a parent and make it a root; pass either --parent or --root")
	case c.allow && c.forbid:
		return cmdutil.Failf("Cannot set both --allowCascadingDeletion and --forbidCascadingDeletion; pass one of them")
	case c.protect == c.unprotect && (c.flags.Changed("protect") || c.flags.Changed("unprotect")):
		return cmdutil.Usagef("pass either --protect or --unprotect, with no value")
	case c.maxDepth < -1:
		return cmdutil.Usagef("--max-depth must be 0 or more, or -1 to remove the rule")
	case c.newParent != "":
		return cmdutil.CheckNamespaceNames(c.newParent)
	}
	return nil
}

func (c *setCommand) run(ctx context.Context, name string) error {
	before, err := c.ReadNode(ctx, name)
	if err != nil {
		return err
	}
	// A subnamespace's managed labels and its ttl are declared on its anchor.
	if parent := before.SubnamespaceOf(); parent != "" && (c.metadata.Given() || c.flags.Changed("ttl")) {
		if before.Anchor, err = c.ReadAnchor(ctx, parent, name); err != nil {
			return fmt.Errorf("the ttl, labels and annotations of subnamespace %s are set on its anchor in %s: %w", name, parent, err)
		}
	} else if c.flags.Changed("ttl") {
		return fmt.Errorf("only a subnamespace can expire, and %s is a full namespace; make it one with kubectl hns adopt --ttl", name)
	}
	if limit := policy.RecordedMaxTTL(before); limit.Set() && c.flags.Changed("ttl") && c.ttl == "" {
		c.Warnf("%s still expires, because %s", name, limit.String())
	}
	after, log := c.edit(before)
	if c.dry.Enabled {
		answer := saveNode(ctx, c.Writer(true), before, after)
		if cmdutil.IsStale(answer) {
			return answer
		}
		if before.Protected() && !after.Protected() {
			c.Warnf("%s would no longer be protected from deletion", name)
		}
		return c.dry.RunSubtree(ctx, c.Session, answer, name, c.newParent, func(snap *snapshot.Snapshot) preview.Change {
			node := snap.Node(name).WithSpec(after.Spec())
			if after.Anchor != nil {
				node.Anchor = after.Anchor
			}
			return preview.Change{Graph: tree.With(snap, node)}
		})
	}
	if after.Anchor != nil {
		// Two objects may be written. Try both in a dry run, so that a refusal of the second does not leave the first changed.
		if err := saveNode(ctx, c.Writer(true), before, after); err != nil {
			return err
		}
	}
	if err := saveNode(ctx, c.Client, before, after); err != nil {
		return err
	}
	for _, line := range log.Lines {
		c.Out.Linef("%s", line)
	}
	switch log.Changes {
	case 0:
		c.Out.Linef("No changes made")
	case 1:
		c.Out.Linef("Successfully updated 1 property of the hierarchical configuration of %s", name)
	default:
		c.Out.Linef("Successfully updated %d properties of the hierarchical configuration of %s", log.Changes, name)
	}
	return nil
}

func saveNode(ctx context.Context, writer client.Client, before, after tree.Node) error {
	if !equality.Semantic.DeepEqual(before.Spec(), after.Spec()) {
		if err := cmdutil.SaveHierarchy(ctx, writer, before.Hierarchy, after.Hierarchy); err != nil {
			return err
		}
	}
	if equality.Semantic.DeepEqual(before.Anchor, after.Anchor) {
		return nil
	}
	return cmdutil.AnchorFailure("update", cmdutil.Save(ctx, writer, before.Anchor, after.Anchor))
}

func (c *setCommand) edit(node tree.Node) (tree.Node, *cmdutil.EditLog) {
	log := &cmdutil.EditLog{}
	node.Hierarchy, node.Anchor = node.Hierarchy.DeepCopy(), node.Anchor.DeepCopy()
	spec := &node.Hierarchy.Spec
	c.editParent(spec, node.Name, log)
	c.editCascade(spec, node.Name, log)
	c.editGuardrails(spec, node.Name, log)
	if c.protect || c.unprotect {
		logField(log, node.Name, "deletionProtection", strconv.FormatBool(spec.DeletionProtection), strconv.FormatBool(c.protect))
		spec.DeletionProtection = c.protect
	}
	if c.flags.Changed("ttl") {
		logField(log, node.Name, "ttl", string(node.Anchor.Spec.TTL), string(c.ttl))
		node.Anchor.Spec.TTL = c.ttl
	}
	if node.Anchor != nil {
		c.metadata.Apply(&node.Anchor.Spec.Labels, &node.Anchor.Spec.Annotations, node.Name, log)
	} else {
		c.metadata.Apply(&spec.Labels, &spec.Annotations, node.Name, log)
	}
	return node, log
}

func (c *setCommand) editParent(spec *api.HierarchyConfigurationSpec, name string, log *cmdutil.EditLog) {
	switch old := spec.Parent; {
	case !c.root && c.newParent == "":
		return
	case c.root && old == "":
		log.Unchanged("%s is already a root namespace; unchanged ", name)
	case c.root:
		log.Changed("Unsetting the parent of %s (was previously %s)", name, old)
	case old == c.newParent:
		log.Unchanged("Parent of %s is already %s; unchanged", name, old)
	case old == "":
		log.Changed("Setting the parent of %s to %s", name, c.newParent)
	default:
		log.Changed("Changing the parent of %s from %s to %s", name, old, c.newParent)
	}
	spec.Parent = c.newParent
}

func (c *setCommand) editCascade(spec *api.HierarchyConfigurationSpec, name string, log *cmdutil.EditLog) {
	switch {
	case !c.allow && !c.forbid:
		return
	case spec.AllowCascadingDeletion == c.allow:
		log.Unchanged("Cascading deletion for '%s' is already set to %t; unchanged", name, c.allow)
	case c.allow:
		log.Changed("Allowing cascading deletion on '%s'", name)
	default:
		log.Changed("Forbidding cascading deletion on '%s'", name)
	}
	spec.AllowCascadingDeletion = c.allow
}

func (c *setCommand) editGuardrails(spec *api.HierarchyConfigurationSpec, name string, log *cmdutil.EditLog) {
	rules := ptr.Deref(spec.Subnamespaces, api.SubnamespaceRules{})
	note := func(field, old, wanted string) {
		if logField(log, name, field, old, wanted); old == wanted {
			return
		}
		if spec.Subnamespaces = &rules; rules == (api.SubnamespaceRules{}) {
			spec.Subnamespaces = nil
		}
	}
	if old := rules.NamePattern; c.flags.Changed("name-pattern") {
		rules.NamePattern = c.namePattern
		note("namePattern", old, rules.NamePattern)
	}
	if old := rules.MaxTTL; c.flags.Changed("max-ttl") {
		rules.MaxTTL = c.maxTTL
		note("maxTTL", string(old), string(rules.MaxTTL))
	}
	if old := rules.MaxDepth; c.flags.Changed("max-depth") {
		if rules.MaxDepth = nil; c.maxDepth >= 0 {
			rules.MaxDepth = &c.maxDepth
		}
		note("maxDepth", depthText(old), depthText(rules.MaxDepth))
	}
}

func logField(log *cmdutil.EditLog, name, field, old, wanted string) {
	switch wanted {
	case old:
		log.Unchanged("The %s of %s is already so; unchanged", field, name)
	case "":
		log.Changed("Removing the %s of %s", field, name)
	default:
		log.Changed("Setting the %s of %s to %s", field, name, wanted)
	}
}

func depthText(depth *int32) string {
	if depth == nil {
		return ""
	}
	return fmt.Sprint(*depth)
}
