package doctor

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/chartaddons"
	"github.com/espalier-k8s/espalier/internal/cli/installation"
)

// checkChartAddons reports each add-on of the chart's values that the stored Addons do not follow.
func (d *doctor) checkChartAddons(ctx context.Context, stored []api.Addon) error {
	source, err := installation.Get[corev1.ConfigMap](ctx, d.Client, d.Namespace, chartaddons.ConfigMapName)
	if err != nil {
		return err
	}
	if source == nil {
		d.report(severityWarning, reapply, "the ConfigMap %s/%s is missing, so the chart's Addons stay as they are", d.Namespace, chartaddons.ConfigMapName)
		return nil
	}
	changes, unreadable := chartaddons.Plan(source, stored)
	if unreadable != nil {
		d.report(severityFault, reapply, "%v", unreadable)
	}
	if len(changes) == 0 {
		return nil
	}
	// Only the manager knows why admission or the API server refused an add-on.
	var events corev1.EventList
	if err := d.List(ctx, &events, client.InNamespace(d.Namespace),
		client.MatchingFields{"involvedObject.uid": string(source.UID), "reason": string(chartaddons.EventRefused)}); err != nil {
		return err
	}
	slices.SortStableFunc(events.Items, func(a, b corev1.Event) int { return b.LastTimestamp.Compare(a.LastTimestamp.Time) })
	const remedy = "put that cause right, or correct the add-on in the chart's values"
	for _, change := range changes {
		switch latest := slices.IndexFunc(events.Items, func(e corev1.Event) bool { return strings.HasPrefix(e.Message, change.Prefix()) }); {
		case change.Err != nil:
			d.report(severityFault, remedy, "%s%v", change.Prefix(), change.Err)
		case latest >= 0:
			d.report(severityFault, remedy, "%s", events.Items[latest].Message)
		default:
			d.report(severityWarning, "wait; if it lasts, "+d.logsRemedy(), "%sthe Addon does not follow the chart's values yet", change.Prefix())
		}
	}
	return nil
}
