package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/internal/cli/snapshot"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/tree"
)

var errBadSettings = errors.New("the manager cannot start")

func (d *doctor) readSnapshot(ctx context.Context) (*snapshot.Snapshot, error) {
	config, catalog, err := d.session.ReadKinds(ctx)
	if snapshot.IgnoreAbsent(err) != nil {
		return nil, err
	}
	snap, err := snapshot.New(d.Client, config, ptr.Deref(config.Status.Settings, d.Flags.Settings(d.Namespace)), catalog)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errBadSettings, err)
	}
	snap.QuotasDisabled = !d.Flags.On("enable-hrq", true)
	return snap, snap.IncludeAll(ctx)
}

// checkNamespaces traces the trees itself, since their statuses go stale while the manager is down.
func (d *doctor) checkNamespaces(context.Context) (string, error) {
	snap, err := d.snapshot()
	if err != nil {
		return "", err
	}
	managed, halts, below := 0, map[string]*tree.Problem{}, map[string][]string{}
	for _, lineage := range snap.Lineages() {
		if !lineage.Managed {
			continue
		}
		managed++
		name, root := lineage.Self().Name, lineage.Root().Name
		if lineage.Halted() && name == root {
			halts[name] = lineage.Break
		} else if lineage.Halted() {
			below[root] = append(below[root], name)
		}
		for _, problem := range lineage.Problems() {
			if problem.Type == api.ConditionBadConfiguration {
				d.report(severityWarning, misconfigurationRemedy(lineage.Self(), problem), "%s (%s): %s", name, problem.Reason, problem.Message)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(halts)) {
		message := fmt.Sprintf("%s is halted (%s): %s", name, halts[name].Reason, halts[name].Message)
		if len(below[name]) > 0 {
			message += "; so are, below it, " + cmdutil.FirstFew(below[name])
		}
		d.report(severityFault, fmt.Sprintf("give it a place with kubectl hns set %[1]s --parent PARENT, or kubectl hns set %[1]s --root; "+
			"a subnamespace must first lose its annotation %[2]s", name, api.AnnotationSubnamespaceOf), "%s", message)
	}
	return fmt.Sprintf("%d are managed, and none is halted", managed), nil
}

func misconfigurationRemedy(node tree.Node, problem tree.Problem) string {
	switch problem.Reason {
	case api.ReasonAnchorMissing:
		return fmt.Sprintf("kubectl hns create %s -n %s", node.Name, node.Parent())
	case api.ReasonIllegalManagedLabel, api.ReasonIllegalManagedAnnotation:
		return "add a pattern for the key to the value managedNamespaceLabels or managedNamespaceAnnotations, or shorten or remove the entry"
	}
	return "remove the entry from its HierarchyConfiguration or anchor, or change it in the ancestor"
}

func (d *doctor) checkCopies(ctx context.Context) (string, error) {
	var configurations api.HierarchyConfigurationList
	if err := d.List(ctx, &configurations); err != nil {
		return "", err
	}
	var lackKind []string
	for _, configuration := range configurations.Items {
		for _, condition := range configuration.Status.Conditions {
			remedy := "supply what is missing, lift what refuses the write, or leave the namespace out with a selector on the source; the manager keeps trying"
			if condition.Reason == api.ReasonCollision {
				remedy = "rename or delete the namespace's own object, or leave the namespace out with a selector on the source"
			}
			if condition.Reason == api.ReasonKindUnavailable {
				lackKind = append(lackKind, configuration.Namespace)
			} else if condition.Type == api.ConditionPropagationFailed {
				d.report(severityFault, remedy, "%s (%s): %s", configuration.Namespace, condition.Reason, condition.Message)
			}
		}
	}
	if len(lackKind) > 0 {
		d.report(severityFault, "see which kind, and why, with: kubectl hns config describe", "the manager cannot list a kind that these inherit: %s", cmdutil.FirstFew(lackKind))
	}
	return "no namespace reports a failed copy", nil
}

func (d *doctor) checkAnchors(ctx context.Context) (string, error) {
	snap, err := d.snapshot()
	if err != nil {
		return "", err
	}
	var anchors api.SubnamespaceAnchorList
	if err := d.List(ctx, &anchors); err != nil {
		return "", err
	}
	for _, anchor := range anchors.Items {
		switch deleted := anchor.DeletionTimestamp; {
		case !snap.Settings.Manages(snap.Node(anchor.Namespace)) && deleted == nil:
			// The manager leaves an anchor in an unmanaged namespace alone.
		case deleted == nil:
			d.checkReady("subns", anchor.ObjectMeta, anchor.Status.Conditions)
		case d.now.Sub(deleted.Time) >= d.stuckAfter:
			cause, remedy := d.deletionBlocker(anchor, snap.Node(anchor.Name))
			d.report(severityFault, remedy, "subns %s/%s has been deleting for %s: %s", anchor.Namespace, anchor.Name, d.now.Sub(deleted.Time).Round(time.Second), cause)
		}
	}
	return fmt.Sprintf("%d, and none is stuck", len(anchors.Items)), nil
}

// deletionBlocker says why a deleted anchor still exists.
func (d *doctor) deletionBlocker(anchor api.SubnamespaceAnchor, node tree.Node) (cause, remedy string) {
	switch {
	case !policy.HasFinalizer(&anchor):
		return fmt.Sprintf("others hold it, with the finalizers %q", anchor.Finalizers), "start the controllers that own them, or remove them"
	case node.Terminating():
		causes := []string{"its namespace is still terminating"}
		for _, condition := range node.Namespace.Status.Conditions {
			if condition.Status == corev1.ConditionTrue {
				causes = append(causes, condition.Message)
			}
		}
		return strings.Join(causes, "; "), "free what is left in it, or repair an unavailable APIService; see: kubectl describe namespace " + anchor.Name
	}
	if ready := meta.FindStatusCondition(anchor.Status.Conditions, api.ConditionReady); ready != nil && (ready.Reason == api.ReasonDeleting || ready.Reason == api.ReasonWriteRefused) {
		return ready.Message, "lift what refuses the deletion; the manager keeps trying"
	}
	return "the manager has not acted on it", d.logsRemedy()
}

func (d *doctor) checkQuotas(ctx context.Context) (string, error) {
	var quotas api.HierarchicalResourceQuotaList
	if err := d.List(ctx, &quotas); err != nil {
		return "", err
	}
	if !d.Flags.On("enable-hrq", true) {
		if count := len(quotas.Items); count > 0 {
			d.report(severityWarning, "set the value hrq.enabled=true, or delete them", "quotas are turned off, so %d limit nothing", count)
		}
		return "they are turned off", nil
	}
	for _, quota := range quotas.Items {
		d.checkReady("hrq", quota.ObjectMeta, quota.Status.Conditions)
	}
	return fmt.Sprintf("%d, and none is failing", len(quotas.Items)), nil
}

func (d *doctor) checkAddons(ctx context.Context) (string, error) {
	var addons api.AddonList
	if err := d.List(ctx, &addons); err != nil {
		return "", err
	}
	for _, addon := range addons.Items {
		d.checkReady("addons."+api.Group, addon.ObjectMeta, addon.Status.Conditions)
	}
	return fmt.Sprintf("%d, and none is failing", len(addons.Items)), d.checkChartAddons(ctx, addons.Items)
}

// checkReady checks an object's Ready condition. A failure is a warning, since the object's owner must correct it.
// Waiting too long is a fault of the manager.
func (d *doctor) checkReady(resource string, object metav1.ObjectMeta, conditions []metav1.Condition) {
	name, describe := object.Name, "kubectl describe "+resource+" "+object.Name
	if object.Namespace != "" {
		name, describe = object.Namespace+"/"+name, describe+" -n "+object.Namespace
	}
	switch ready := meta.FindStatusCondition(conditions, api.ConditionReady); {
	case ready == nil:
		if d.now.Sub(object.CreationTimestamp.Time) >= d.stuckAfter {
			d.report(severityFault, d.logsRemedy(), "%s %s has not been acted on", resource, name)
		}
	case ready.Status == metav1.ConditionTrue:
	case ready.Reason != api.ReasonProgressing:
		d.report(severityWarning, "put that cause right; see: "+describe, "%s %s is not ready (%s): %s", resource, name, ready.Reason, ready.Message)
	case d.now.Sub(ready.LastTransitionTime.Time) >= d.stuckAfter:
		d.report(severityFault, d.logsRemedy(), "%s %s is stuck: %s", resource, name, ready.Message)
	}
}
