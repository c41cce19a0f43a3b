package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/terminal"
)

func newAddonEnableCommand(s *session) *cobra.Command {
	return newAddonSwitchCommand(s, true, "enable", "Switch an add-on on", "every target has what the add-on places")
}

func newAddonDisableCommand(s *session) *cobra.Command {
	return newAddonSwitchCommand(s, false, "disable", "Switch an add-on off: take back its rights, then its objects and labels", "all has been taken back")
}

func newAddonSwitchCommand(s *session, enabled bool, verb, short, until string) *cobra.Command {
	var wait waiting
	cmd := &cobra.Command{
		Use:               verb + " NAME",
		Short:             short,
		Example:           "  kubectl hns addon " + verb + " pod-security --wait",
		Args:              argCount(1, 1),
		ValidArgsFunction: s.completeAddons(),
		RunE: s.connected(func(ctx context.Context, args []string) error {
			stored, err := s.readAddon(ctx, args[0])
			if err != nil {
				return err
			}
			if stored.Spec.IsEnabled() == enabled {
				s.Out.Linef("Add-on %q is already %sd", stored.Name, verb)
			} else if err := s.switchAddon(ctx, stored, enabled, verb); err != nil {
				return err
			}
			if !wait.enabled {
				return nil
			}
			return s.await(ctx, wait.timeout, "add-on "+stored.Name, func(ctx context.Context) (string, error) { return s.addonOutstanding(ctx, stored.Name) })
		}),
	}
	wait.addFlags(cmd, until)
	s.markClusterWide(cmd, "the Addon's spec.targets chooses its namespaces")
	return cmd
}

func (s *session) switchAddon(ctx context.Context, stored *api.Addon, enabled bool, verb string) error {
	pinned := manifestSetsEnabled(stored)
	if err := s.client.Patch(ctx, stored, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"enabled":%t}}`, enabled))); err != nil {
		return fmt.Errorf("could not %s add-on %q: %w", verb, stored.Name, err)
	}
	s.Out.Linef("Add-on %q is %sd", stored.Name, verb)
	if pinned {
		s.Warnf("its manifest sets spec.enabled, so applying that again can undo this; take the field out of the manifest, or change it there")
	}
	return nil
}

// manifestSetsEnabled looks at what client-side and server-side apply remember.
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

// addonOutstanding gives up at a lasting failure.
func (s *session) addonOutstanding(ctx context.Context, name string) (string, error) {
	stored, err := s.readAddon(ctx, name)
	if err != nil {
		return "", err
	}
	switch state := summarizeAddon(stored); {
	case state.Ready:
		return "", nil
	case state.Reason == api.ReasonProgressing:
		return state.Message, nil
	default:
		return "", fmt.Errorf("add-on %q is not ready (%s): %s", name, state.Reason, terminal.Inline(state.Message))
	}
}
