package soak

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/soak/model"
)

const (
	// stampKey holds the number of the request that last wrote an object. It is left off copies.
	stampKey = "soak.example/request"
	valueKey = "value"
)

func stampOf(object client.Object) string { return object.GetAnnotations()[stampKey] }

func originOf(object client.Object) string { return object.GetLabels()[model.InheritedFrom] }

func live(object client.Object) bool { return object != nil && object.GetDeletionTimestamp() == nil }

// blank is an empty object of a kind that the model knows, or nil.
func blank(kind model.Resource) client.Object {
	return map[model.Resource]client.Object{
		model.Namespaces: &corev1.Namespace{}, model.Hierarchies: &api.HierarchyConfiguration{},
		model.Anchors: &api.SubnamespaceAnchor{}, model.Configurations: &api.HNCConfiguration{},
		model.Quotas: &api.HierarchicalResourceQuota{}, model.Addons: &api.Addon{},
		model.BackingQuotas: &corev1.ResourceQuota{}, model.Pods: &corev1.Pod{},
		model.ConfigMaps: &corev1.ConfigMap{}, model.Secrets: &corev1.Secret{},
		model.Roles: &rbacv1.Role{}, model.RoleBindings: &rbacv1.RoleBinding{}, model.Accounts: &corev1.ServiceAccount{},
	}[kind]
}

func named(ref model.Ref) client.Object {
	object := blank(ref.Resource)
	object.SetNamespace(ref.Namespace)
	object.SetName(ref.Name)
	return object
}

// fill writes a source into an object. A RoleBinding's value is its users, joined by commas.
func fill(object client.Object, source model.Source) {
	object.SetLabels(source.Labels)
	object.SetAnnotations(source.Annotations())
	switch o := object.(type) {
	case *corev1.ConfigMap:
		o.Data = map[string]string{valueKey: source.Value}
	case *corev1.Secret:
		o.Data = map[string][]byte{valueKey: []byte(source.Value)}
		if strings.HasPrefix(o.Name, model.LoginPrefix) {
			o.Type, o.Data[corev1.DockerConfigJsonKey] = corev1.SecretTypeDockerConfigJson, []byte(`{"auths": {}}`)
		}
	case *rbacv1.Role:
		o.Rules = readRule(source.Value)
	case *rbacv1.RoleBinding:
		o.RoleRef, o.Subjects = rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: "admin"}, nil
		for user := range strings.SplitSeq(source.Value, ",") {
			o.Subjects = append(o.Subjects, rbacv1.Subject{APIGroup: rbacv1.GroupName, Kind: rbacv1.UserKind, Name: user})
		}
	}
}

func readRule(configMap string) []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"configmaps"}, Verbs: []string{"get"}, ResourceNames: []string{configMap}}}
}

// valueOf is the reverse of fill.
func valueOf(object client.Object) string {
	var parts []string
	switch o := object.(type) {
	case *corev1.ConfigMap:
		return o.Data[valueKey]
	case *corev1.Secret:
		return string(o.Data[valueKey])
	case *rbacv1.Role:
		for _, rule := range o.Rules {
			parts = append(parts, rule.ResourceNames...)
		}
	case *rbacv1.RoleBinding:
		parts = subjectsOf(o)
	}
	return strings.Join(parts, ",")
}

func subjectsOf(binding *rbacv1.RoleBinding) []string {
	var names []string
	for _, subject := range binding.Subjects {
		names = append(names, strings.TrimPrefix(subject.Namespace+"/"+subject.Name, "/"))
	}
	return names
}

// factOf says what matters about a stored object, in the model's terms.
func factOf(object client.Object) model.Fact {
	fact := model.Fact{Deleting: !live(object)}
	switch o := object.(type) {
	case *corev1.Namespace:
		fact.Labels, fact.Parent = without(o.Labels, corev1.LabelMetadataName), o.Annotations[api.AnnotationSubnamespaceOf]
		fact.BornUnder = parseTTL(api.Duration(o.Annotations[api.AnnotationMaxTTL]))
	case *api.HierarchyConfiguration:
		fact.Parent, fact.Cascade, fact.Children = o.Spec.Parent, o.Spec.AllowCascadingDeletion, o.Status.Children
		fact.Protected, fact.Declared = o.Spec.DeletionProtection, model.Declarations{}
		for _, entry := range o.Spec.Labels {
			fact.Declared[entry.Key] = model.Declaration{Value: entry.Value, Mode: model.LabelMode(entry.Mode)}
		}
		for _, condition := range o.Status.Conditions {
			fact.Problems = append(fact.Problems, condition.Type)
		}
		slices.Sort(fact.Problems)
	case *api.SubnamespaceAnchor:
		fact.Ready = o.Status.State == api.AnchorOk && meta.IsStatusConditionTrue(o.Status.Conditions, api.ConditionReady)
		if o.Status.ExpiresAt != nil {
			fact.Lifetime, fact.Obstacle = parseTTL(o.Status.TTL), obstacleOf(o)
		}
	case *api.Addon:
		if ready := meta.FindStatusCondition(o.Status.Conditions, api.ConditionReady); ready != nil && ready.Reason == api.ReasonSourceMissing {
			fact.Problems = []string{ready.Reason}
		}
	case *corev1.ServiceAccount:
		for _, entry := range o.ImagePullSecrets {
			fact.PullSecrets = append(fact.PullSecrets, entry.Name)
		}
		slices.Sort(fact.PullSecrets)
		fact.Added = splitList(o.Annotations[api.AnnotationAddedPullSecrets])
	case *api.HierarchicalResourceQuota:
		fact.Hard, fact.Used = parseUsage(o.Status.Hard), parseUsage(o.Status.Used)
		fact.Ready = meta.IsStatusConditionTrue(o.Status.Conditions, api.ConditionReady)
	case *corev1.ResourceQuota:
		fact.Hard, fact.Used = usageOf(o.Status.Hard), usageOf(o.Status.Used)
	case *corev1.Pod:
		fact.Used = model.Usage{Pods: 1, MilliCPU: o.Spec.Containers[0].Resources.Requests.Cpu().MilliValue()}
	default:
		fact.Value = valueOf(object)
		if object.GetLabels()[api.LabelAddon] == "" {
			fact.Labels, fact.Annotations = object.GetLabels(), without(object.GetAnnotations(), stampKey)
		} else if value, set := object.GetAnnotations()[model.PullAnnotation]; set {
			fact.Annotations = model.Labels{model.PullAnnotation: value}
		}
	}
	return fact
}

func obstacleOf(anchor *api.SubnamespaceAnchor) model.Obstacle {
	if condition := meta.FindStatusCondition(anchor.Status.Conditions, api.ConditionExpiring); condition != nil && condition.Reason != api.ReasonExpiresSoon {
		return model.Obstacle(condition.Reason)
	}
	return ""
}

const day = 24 * time.Hour

// formatTTL writes whole days as such, and nothing for zero.
func formatTTL(ttl time.Duration) api.Duration {
	switch {
	case ttl == 0:
		return ""
	case ttl%day == 0:
		return api.Duration(fmt.Sprintf("%dd", ttl/day))
	}
	return api.Duration(ttl.String())
}

// parseTTL returns zero for what it cannot read.
func parseTTL(ttl api.Duration) time.Duration {
	if number, inDays := strings.CutSuffix(string(ttl), "d"); inDays {
		days, _ := strconv.Atoi(number)
		return time.Duration(days) * day
	}
	length, _ := time.ParseDuration(string(ttl))
	return length
}

func splitList(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' })
}

func without(labels model.Labels, key string) model.Labels {
	rest := maps.Clone(labels)
	delete(rest, key)
	return rest
}

func usageOf(list corev1.ResourceList) model.Usage {
	return model.Usage{Pods: list.Pods().Value(), MilliCPU: list.Name(corev1.ResourceRequestsCPU, resource.DecimalSI).MilliValue()}
}

func parseUsage(quantities api.Quantities) model.Usage {
	list := corev1.ResourceList{}
	for name, quantity := range quantities {
		list[name] = resource.MustParse(string(quantity))
	}
	return usageOf(list)
}

func entries(declared model.Declarations) []api.MetaKVP {
	var list []api.MetaKVP
	for _, key := range slices.Sorted(maps.Keys(declared)) {
		list = append(list, api.MetaKVP{Key: key, Value: declared[key].Value, Mode: api.MetaMode(declared[key].Mode)})
	}
	return list
}
