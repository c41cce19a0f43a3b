// Package addon implements kubectl hns addon and its subcommands.
package addon

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/internal/cli/preview"
	"github.com/espalier-k8s/espalier/internal/cli/terminal"
)

const targetsHint = "the Addon's spec.targets chooses its namespaces"

// NewCommand returns the addon command.
func NewCommand(s *cmdutil.Session) *cobra.Command {
	group := cmdutil.NewGroupCommand("addon", "List, describe, apply, enable and disable add-ons",
		newListCommand(s), newDescribeCommand(s), newApplyCommand(s),
		newSwitchCommand(s, true, "enable", "Enable an add-on, which gives its targets its rights, objects and labels", "every target has what the add-on places"),
		newSwitchCommand(s, false, "disable", "Disable an add-on, which removes its rights, objects and labels from its targets", "the manager has removed everything that the add-on placed"))
	group.Aliases = []string{"addons"}
	return group
}

// addonSummary is one row of addon list.
type addonSummary struct {
	Name    string `json:"name"`
	Enabled bool   `json:"enabled"`
	Ready   bool   `json:"ready"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
	Targets int32  `json:"targets"`
	Failed  int32  `json:"failed"`
	Home    string `json:"home,omitempty"`
}

func summarizeAddon(a api.Addon) addonSummary {
	summary := addonSummary{
		Name: a.Name, Enabled: a.Spec.IsEnabled(), Targets: a.Status.Targets, Failed: a.Status.Failed,
		Home:   ptr.Deref(a.Spec.Home, api.AddonHome{}).Namespace,
		Reason: api.ReasonProgressing, Message: "The manager has not seen this version of the Addon; check that it is running",
	}
	if ready := meta.FindStatusCondition(a.Status.Conditions, api.ConditionReady); ready != nil && a.Status.ObservedGeneration == a.Generation {
		summary.Ready, summary.Reason, summary.Message = ready.Status == metav1.ConditionTrue, ready.Reason, ready.Message
	}
	return summary
}

type addonListing struct {
	Addons []addonSummary `json:"addons"`

	stderr *terminal.Stream
}

func newListCommand(s *cmdutil.Session) *cobra.Command {
	return s.WithReport(&cobra.Command{
		Use:               "list",
		Short:             "List the add-ons, with their state",
		Example:           "  kubectl hns addon list",
		Args:              cmdutil.ArgCount(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
	}, func(ctx context.Context, _ []string) (cmdutil.Report, error) {
		addons, err := listAddons(ctx, s)
		return addonListing{Addons: append([]addonSummary{}, cmdutil.Map(addons, summarizeAddon)...), stderr: s.Err}, err
	})
}

func (l addonListing) WriteText(out *terminal.Stream) error {
	if len(l.Addons) == 0 {
		l.stderr.Linef("No add-ons found.")
		return nil
	}
	table := out.Table("NAME", "ENABLED", "STATE", "TARGETS", "FAILED", "HOME")
	for _, a := range l.Addons {
		table.Row(a.Name, strconv.FormatBool(a.Enabled), a.Reason, fmt.Sprint(a.Targets), fmt.Sprint(a.Failed), cmp.Or(a.Home, "<none>"))
	}
	return table.Flush()
}

func listAddons(ctx context.Context, s *cmdutil.Session) ([]api.Addon, error) {
	var addons api.AddonList
	if err := s.Client.List(ctx, &addons); err != nil {
		return nil, fmt.Errorf("listing add-ons: %w", err)
	}
	return addons.Items, nil
}

func readAddon(ctx context.Context, s *cmdutil.Session, name string) (*api.Addon, error) {
	if causes := validation.IsDNS1123Subdomain(name); len(causes) > 0 {
		return nil, fmt.Errorf("%q is not the name of an add-on: %s", name, strings.Join(causes, "; "))
	}
	stored := &api.Addon{}
	err := s.Client.Get(ctx, client.ObjectKey{Name: name}, stored)
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("add-on %q was not found; install its manifest first, or see kubectl hns addon list", name)
	}
	return stored, err
}

func completeAddons(s *cmdutil.Session) cobra.CompletionFunc {
	return cmdutil.FirstArgument(s.Completing(func(ctx context.Context) ([]string, error) {
		addons, err := listAddons(ctx, s)
		return cmdutil.Map(addons, func(a api.Addon) string { return a.Name }), err
	}))
}

// newSwitchCommand returns enable or disable. until ends the sentence "Return only when".
func newSwitchCommand(s *cmdutil.Session, enabled bool, verb, short, until string) *cobra.Command {
	var (
		wait cmdutil.WaitFlags
		dry  preview.Flags
	)
	cmd := &cobra.Command{
		Use:               verb + " NAME",
		Short:             short,
		Example:           "  kubectl hns addon " + verb + " pod-security --wait",
		Args:              cmdutil.ArgCount(1, 1),
		ValidArgsFunction: completeAddons(s),
		RunE: s.Connected(func(ctx context.Context, args []string) error {
			stored, err := readAddon(ctx, s, args[0])
			if err != nil {
				return err
			}
			if dry.Enabled {
				answer := s.Writer(true).Patch(ctx, stored.DeepCopy(), switchPatch(enabled))
				stored.Spec.Enabled = &enabled
				return dry.RunAddons(ctx, s, answer, stored)
			}
			if stored.Spec.IsEnabled() == enabled {
				s.Out.Linef("Add-on %q is already %sd", stored.Name, verb)
			} else if err := switchAddon(ctx, s, stored, enabled, verb); err != nil {
				return err
			}
			return awaitAddon(ctx, s, wait, stored.Name)
		}),
	}
	wait.AddFlags(cmd, until)
	dry.AddFlags(cmd)
	s.MarkClusterWide(cmd, targetsHint)
	return cmd
}

func switchPatch(enabled bool) client.Patch {
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"enabled":%t}}`, enabled))
}

func switchAddon(ctx context.Context, s *cmdutil.Session, stored *api.Addon, enabled bool, verb string) error {
	inManifest := manifestSetsEnabled(stored)
	if err := s.Client.Patch(ctx, stored, switchPatch(enabled)); err != nil {
		return fmt.Errorf("could not %s add-on %q: %w", verb, stored.Name, err)
	}
	s.Out.Linef("Add-on %q is %sd", stored.Name, verb)
	if inManifest {
		s.Warnf("its manifest sets spec.enabled, so applying that again can undo this; take the field out of the manifest, or change it there")
	}
	return nil
}

// manifestSetsEnabled reports whether spec.enabled was set by a client-side or server-side apply.
func manifestSetsEnabled(stored *api.Addon) bool {
	var applied api.Addon
	if json.Unmarshal([]byte(stored.Annotations[corev1.LastAppliedConfigAnnotation]), &applied) == nil && applied.Spec.Enabled != nil {
		return *applied.Spec.Enabled == stored.Spec.IsEnabled()
	}
	return slices.ContainsFunc(stored.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		var owned struct {
			Spec map[string]json.RawMessage `json:"f:spec"`
		}
		fields, err := json.Marshal(entry.FieldsV1)
		return err == nil && entry.Operation == metav1.ManagedFieldsOperationApply && json.Unmarshal(fields, &owned) == nil && owned.Spec["f:enabled"] != nil
	})
}

func awaitAddon(ctx context.Context, s *cmdutil.Session, wait cmdutil.WaitFlags, name string) error {
	return wait.Await(ctx, s, "add-on "+name, func(ctx context.Context) (string, error) { return pendingWork(ctx, s, name) })
}

// pendingWork says what the manager still has to do for an add-on. It returns an error if the add-on has failed.
func pendingWork(ctx context.Context, s *cmdutil.Session, name string) (string, error) {
	stored, err := readAddon(ctx, s, name)
	if err != nil {
		return "", err
	}
	switch state := summarizeAddon(*stored); {
	case state.Ready:
		return "", nil
	case state.Reason == api.ReasonProgressing:
		return state.Message, nil
	default:
		return "", fmt.Errorf("add-on %q is not ready (%s): %s", name, state.Reason, terminal.Inline(state.Message))
	}
}
