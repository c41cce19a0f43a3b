package cli

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/terminal"
)

func newAddonCommand(s *session) *cobra.Command {
	group := newGroupCommand("addon", "List, describe, enable and disable add-ons",
		newAddonListCommand(s), newAddonDescribeCommand(s), newAddonEnableCommand(s), newAddonDisableCommand(s))
	group.Aliases = []string{"addons"}
	return group
}

// addonSummary is one line of the list.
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

func summarizeAddon(a *api.Addon) addonSummary {
	summary := addonSummary{
		Name: a.Name, Enabled: a.Spec.IsEnabled(), Targets: a.Status.Targets, Failed: a.Status.Failed,
		Reason: api.ReasonProgressing, Message: "The manager has not seen this version of the Addon; check that it is running",
	}
	if a.Spec.Home != nil {
		summary.Home = a.Spec.Home.Namespace
	}
	if ready := meta.FindStatusCondition(a.Status.Conditions, api.ConditionReady); ready != nil && a.Status.ObservedGeneration == a.Generation {
		summary.Ready, summary.Reason, summary.Message = ready.Status == metav1.ConditionTrue, ready.Reason, ready.Message
	}
	return summary
}

type addonListing struct {
	Addons []addonSummary `json:"addons"`
}

func newAddonListCommand(s *session) *cobra.Command {
	var as format
	cmd := &cobra.Command{
		Use:               "list",
		Short:             "List the add-ons, with their state",
		Example:           "  kubectl hns addon list",
		Args:              argCount(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: s.connected(func(ctx context.Context, _ []string) error {
			addons, err := s.listAddons(ctx)
			if err != nil {
				return err
			}
			result := addonListing{Addons: []addonSummary{}}
			for i := range addons {
				result.Addons = append(result.Addons, summarizeAddon(&addons[i]))
			}
			if len(addons) == 0 && as == "" {
				s.Err.Linef("No add-ons found.")
				return nil
			}
			return s.print(as, result)
		}),
	}
	as.addFlag(cmd)
	return cmd
}

func (l addonListing) writeText(out *terminal.Stream) error {
	table := out.Table("NAME", "ENABLED", "STATE", "TARGETS", "FAILED", "HOME")
	for _, a := range l.Addons {
		table.Row(a.Name, strconv.FormatBool(a.Enabled), a.Reason, fmt.Sprint(a.Targets), fmt.Sprint(a.Failed), cmp.Or(a.Home, "<none>"))
	}
	return table.Flush()
}

func (s *session) listAddons(ctx context.Context) ([]api.Addon, error) {
	var addons api.AddonList
	if err := s.client.List(ctx, &addons); err != nil {
		return nil, fmt.Errorf("listing add-ons: %w", err)
	}
	return addons.Items, nil
}

func (s *session) readAddon(ctx context.Context, name string) (*api.Addon, error) {
	if causes := validation.IsDNS1123Subdomain(name); len(causes) > 0 {
		return nil, fmt.Errorf("%q is not the name of an add-on: %s", name, strings.Join(causes, "; "))
	}
	stored := &api.Addon{}
	err := s.client.Get(ctx, client.ObjectKey{Name: name}, stored)
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("add-on %q was not found; install its manifest first, or see kubectl hns addon list", name)
	}
	return stored, err
}

func (s *session) completeAddons() cobra.CompletionFunc {
	return firstArgument(s.completing(func(ctx context.Context) ([]string, error) {
		addons, err := s.listAddons(ctx)
		return linesOf(addons, func(a api.Addon) string { return a.Name }), err
	}))
}
