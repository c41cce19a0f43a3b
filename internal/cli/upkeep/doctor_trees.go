package upkeep

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// checkNamespaces traces the trees itself, since their statuses go stale while the manager is down.
func (d *doctor) checkNamespaces(ctx context.Context) (string, error) {
	h, err := d.hierarchy()
	if err != nil {
		return "", err
	}
	flags := d.flags.settings(d.namespace)
	config, err := find[api.HNCConfiguration](ctx, d.Cluster, "", api.ConfigurationName)
	if err != nil {
		return "", err
	}
	if config != nil && config.Status.Settings != nil {
		flags = *config.Status.Settings
	}
	settings, err := policy.Compile(flags)
	if err != nil {
		d.report(Fault, "correct the chart's values", "the manager cannot start: %v", err)
		return "", nil
	}
	managed, halts, below := 0, map[string]*tree.Problem{}, map[string][]string{}
	for _, lineage := range h.lineages(settings) {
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
				d.report(Warning, misconfigurationRemedy(lineage.Self(), problem), "%s (%s): %s", name, problem.Reason, problem.Message)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(halts)) {
		message := fmt.Sprintf("%s is halted (%s): %s", name, halts[name].Reason, halts[name].Message)
		if len(below[name]) > 0 {
			message += "; so are, below it, " + some(below[name])
		}
		d.report(Fault, fmt.Sprintf("give it a place with kubectl hns set %[1]s --parent PARENT, or kubectl hns set %[1]s --root; "+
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

func (d *doctor) checkCopies(context.Context) (string, error) {
	h, err := d.hierarchy()
	if err != nil {
		return "", err
	}
	for _, configuration := range h.configurations.Items {
		for _, condition := range configuration.Status.Conditions {
			if condition.Type != api.ConditionPropagationFailed {
				continue
			}
			remedy := "lift what refuses the write, or leave the namespace out with a selector on the source; the manager keeps trying"
			if condition.Reason == api.ReasonCollision {
				remedy = "rename or delete the namespace's own object, or leave the namespace out with a selector on the source"
			}
			d.report(Fault, remedy, "%s (%s): %s", configuration.Namespace, condition.Reason, condition.Message)
		}
	}
	return "no namespace reports a failed copy", nil
}

func (d *doctor) checkAnchors(context.Context) (string, error) {
	h, err := d.hierarchy()
	if err != nil {
		return "", err
	}
	namespaces := map[string]corev1.Namespace{}
	for _, namespace := range h.namespaces.Items {
		namespaces[namespace.Name] = namespace
	}
	for _, anchor := range h.anchors.Items {
		switch deleted := anchor.DeletionTimestamp; {
		case namespaces[anchor.Namespace].Labels[api.LabelIncludedNamespace] == "" && deleted == nil:
			// The manager leaves an anchor in an unmanaged namespace alone.
		case deleted == nil:
			d.checkReady("subns", anchor.ObjectMeta, anchor.Status.Conditions)
		case d.now.Sub(deleted.Time) >= d.stuckAfter:
			cause, remedy := d.obstacle(anchor, namespaces[anchor.Name])
			d.report(Fault, remedy, "subns %s/%s has been deleting for %s: %s", anchor.Namespace, anchor.Name, d.now.Sub(deleted.Time).Round(time.Second), cause)
		}
	}
	return fmt.Sprintf("%d, and none is stuck", len(h.anchors.Items)), nil
}

// obstacle says what keeps a deleted anchor from going.
func (d *doctor) obstacle(anchor api.SubnamespaceAnchor, namespace corev1.Namespace) (cause, remedy string) {
	switch {
	case !slices.Contains(anchor.Finalizers, api.FinalizerAnchor):
		return fmt.Sprintf("others hold it, with the finalizers %q", anchor.Finalizers), "start the controllers that own them, or remove them"
	case namespace.DeletionTimestamp != nil:
		causes := []string{"its namespace is still terminating"}
		for _, condition := range namespace.Status.Conditions {
			if condition.Status == corev1.ConditionTrue {
				causes = append(causes, condition.Message)
			}
		}
		return strings.Join(causes, "; "), "free what is left in it, or repair an unavailable APIService; see: kubectl describe namespace " + anchor.Name
	}
	if ready := meta.FindStatusCondition(anchor.Status.Conditions, api.ConditionReady); ready != nil && ready.Reason == api.ReasonDeleting {
		return ready.Message, "lift what refuses the deletion; the manager keeps trying"
	}
	return "the manager has not acted on it", d.readLogs()
}

func (d *doctor) checkQuotas(context.Context) (string, error) {
	h, err := d.hierarchy()
	if err != nil {
		return "", err
	}
	if !d.flags.on("enable-hrq", true) {
		if count := len(h.quotas.Items); count > 0 {
			d.report(Warning, "set the value hrq.enabled=true, or delete them", "quotas are turned off, so %d limit nothing", count)
		}
		return "they are turned off", nil
	}
	for _, quota := range h.quotas.Items {
		d.checkReady("hrq", quota.ObjectMeta, quota.Status.Conditions)
	}
	return fmt.Sprintf("%d, and none is failing", len(h.quotas.Items)), nil
}

func (d *doctor) checkAddons(ctx context.Context) (string, error) {
	var addons api.AddonList
	if err := d.list(ctx, &addons); err != nil {
		return "", err
	}
	for _, addon := range addons.Items {
		d.checkReady("addons."+api.Group, addon.ObjectMeta, addon.Status.Conditions)
	}
	return fmt.Sprintf("%d, and none is failing", len(addons.Items)), nil
}

// checkReady judges an object that has a Ready condition. One that fails is its owner's to correct; one that waits too long is the manager's fault.
func (d *doctor) checkReady(resource string, object metav1.ObjectMeta, conditions []metav1.Condition) {
	name, describe := object.Name, "kubectl describe "+resource+" "+object.Name
	if object.Namespace != "" {
		name, describe = object.Namespace+"/"+name, describe+" -n "+object.Namespace
	}
	switch ready := meta.FindStatusCondition(conditions, api.ConditionReady); {
	case ready == nil:
		if d.now.Sub(object.CreationTimestamp.Time) >= d.stuckAfter {
			d.report(Fault, d.readLogs(), "%s %s has not been acted on", resource, name)
		}
	case ready.Status == metav1.ConditionTrue:
	case ready.Reason != api.ReasonProgressing:
		d.report(Warning, "put that cause right, or delete it; see: "+describe, "%s %s is not ready (%s): %s", resource, name, ready.Reason, ready.Message)
	case d.now.Sub(ready.LastTransitionTime.Time) >= d.stuckAfter:
		d.report(Fault, d.readLogs(), "%s %s is stuck: %s", resource, name, ready.Message)
	}
}
