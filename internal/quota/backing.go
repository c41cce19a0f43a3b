package quota

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// A scoped backing quota is named after its hierarchical quota. If that name is too long or taken, it is named after its Group.
const (
	byNamePrefix  = api.BackingQuotaName + "-"
	byGroupPrefix = api.BackingQuotaName + "."
)

// Backing summarizes one version of a backing quota: the ResourceQuota that Espalier places in a namespace, so that Kubernetes
// counts its usage. It never changes once it is cached.
type Backing struct {
	propagate.Identity

	// Revision is the resourceVersion, as a number.
	Revision   uint64
	QuotaGroup Group
	// QuotaNamespaces hold the hierarchical quotas that its usage is charged to, root first. They are stored in the same object as
	// the usage, so that every replica sees moves and charges in the same order.
	QuotaNamespaces []string
	// Lines are sorted by resource. A slice needs far less memory than a map.
	Lines []Line
	// Enforced says that status.hard equals spec.hard. Kubernetes enforces only the status.
	Enforced bool
	// Fence is the annotation that the leader changes to void what a replica has admitted.
	Fence string
	// SeenAt is when this replica first saw the quota with its present limits, as enforced or as not yet enforced.
	SeenAt time.Time
	// UsageSeenAt is when this replica first saw the quota with its present usage.
	UsageSeenAt time.Time
}

// Line is one resource of a backing quota.
type Line struct {
	Resource   corev1.ResourceName
	Hard, Used resource.Quantity
	// Counted says that Used is known. Until then, Kubernetes refuses whatever would use the resource.
	Counted bool
}

// NewBacking summarizes a ResourceQuota that has the label of a backing quota.
func NewBacking(rq *corev1.ResourceQuota) *Backing {
	b := &Backing{
		Identity: propagate.IdentityOf(rq), Revision: Revision(rq), QuotaGroup: groupOf(rq), Fence: rq.Annotations[api.AnnotationQuotaFenced],
		QuotaNamespaces: strings.FieldsFunc(rq.Annotations[api.AnnotationQuotaHolders], func(r rune) bool { return r == ',' }),
		Lines:           make([]Line, 0, len(rq.Spec.Hard)),
		Enforced:        maps.EqualFunc(rq.Spec.Hard, rq.Status.Hard, resource.Quantity.Equal),
	}
	for _, name := range names(rq.Spec.Hard) {
		used, counted := rq.Status.Used[name]
		b.Lines = append(b.Lines, Line{Resource: name, Hard: rq.Spec.Hard[name], Used: used, Counted: counted})
	}
	return b
}

// SameLimits reports whether two versions of a backing quota differ in nothing but their usage.
func (b *Backing) SameLimits(other *Backing) bool {
	sameLimit := func(a, b Line) bool { return a.Resource == b.Resource && a.Hard.Equal(b.Hard) }
	return b.UID == other.UID && b.Enforced == other.Enforced && b.QuotaGroup == other.QuotaGroup &&
		slices.Equal(b.QuotaNamespaces, other.QuotaNamespaces) && slices.EqualFunc(b.Lines, other.Lines, sameLimit)
}

// SameUsage reports whether two versions of a backing quota have counted the same amounts.
func (b *Backing) SameUsage(other *Backing) bool {
	counted := func(lines []Line) []Line {
		return slices.DeleteFunc(slices.Clone(lines), func(line Line) bool { return !line.Counted })
	}
	return slices.EqualFunc(counted(b.Lines), counted(other.Lines), func(a, b Line) bool { return a.Resource == b.Resource && a.Used.Equal(b.Used) })
}

// KeepSeenAt takes SeenAt and UsageSeenAt from the previous version, where nothing has changed.
func (b *Backing) KeepSeenAt(previous *Backing) {
	if b.SameLimits(previous) {
		b.SeenAt = previous.SeenAt
	}
	if b.SameUsage(previous) {
		b.UsageSeenAt = previous.UsageSeenAt
	}
}

// RemainingWait returns how long access must still wait for an enforced quota. The API server admits requests
// from its own cache of quotas, which can lag behind its cache of RBAC, and nothing shows when it has caught up.
// Every replica watches the quotas, so a new leader waits just as long as the old one would have.
func (b *Backing) RemainingWait(now time.Time) time.Duration {
	const apiServerLag = 200 * time.Millisecond
	return max(b.SeenAt.Add(apiServerLag).Sub(now), 0)
}

// Revision is a ResourceQuota's resourceVersion, which the API server gives as a rising number.
func Revision(rq *corev1.ResourceQuota) uint64 {
	revision, _ := strconv.ParseUint(rq.ResourceVersion, 10, 64)
	return revision
}

func groupOf(rq *corev1.ResourceQuota) Group {
	if group, found := strings.CutPrefix(rq.Name, byGroupPrefix); found {
		return Group(group)
	}
	scope := newScope(rq.Spec.Scopes, rq.Spec.ScopeSelector)
	if scope.Everything() && rq.Name != api.BackingQuotaName {
		// Give a leftover its own group, so that its usage is not added to that of the real unscoped backing quota.
		return Group(rq.Name)
	}
	return scope.group(strings.TrimPrefix(rq.Name, byNamePrefix))
}

// Key returns the ResourceQuota's namespace and name.
func (b *Backing) Key() types.NamespacedName {
	return types.NamespacedName{Namespace: b.Namespace, Name: b.Name}
}

// Line returns a resource's line, if the quota has one. The receiver can be nil.
func (b *Backing) Line(name corev1.ResourceName) (Line, bool) {
	if b != nil {
		if i := slices.IndexFunc(b.Lines, func(line Line) bool { return line.Resource == name }); i >= 0 {
			return b.Lines[i], true
		}
	}
	return Line{}, false
}

// ChargedTo reports whether the usage is part of an account's total. The receiver can be nil.
func (b *Backing) ChargedTo(account Account) bool {
	return b != nil && b.QuotaGroup == account.QuotaGroup && slices.Contains(b.QuotaNamespaces, account.Namespace)
}

// Enforces reports whether this backing quota applies all of a hierarchical quota's limits. The receiver can be nil.
func (b *Backing) Enforces(q *Quota) bool {
	if !b.ChargedTo(q.Account) || !b.Enforced {
		return false
	}
	for name, limit := range q.Hard {
		if line, found := b.Line(name); !found || exceeds(line.Hard, limit) {
			return false
		}
	}
	return true
}

// Of returns the group's backing quota from among those of one namespace, or nil.
func (s Group) Of(backings []*Backing) *Backing {
	var chosen *Backing
	for _, b := range backings {
		if b.QuotaGroup == s && (chosen == nil || b.Name < chosen.Name) {
			chosen = b
		}
	}
	return chosen
}

// Path lists a lineage's namespaces, root first. It is empty for an unmanaged namespace, where no quota acts.
func Path(lineage tree.Lineage) []string {
	if !lineage.Managed {
		return nil
	}
	path := make([]string, 0, len(lineage.Nodes))
	for _, node := range slices.Backward(lineage.Nodes) {
		path = append(path, node.Name)
	}
	return path
}

// Demand is a backing quota that a namespace should have.
type Demand struct {
	Name            string
	QuotaGroup      Group
	Scope           Scope
	QuotaNamespaces []string
	// Hard is the lowest of the hierarchical quotas' limits, for each resource.
	Hard corev1.ResourceList
}

// Demands lists the backing quotas that a namespace should have. An existing one keeps its name. A halted namespace may have
// ancestors that we cannot see, so its limits are never raised or removed.
func Demands(source Source, lineage tree.Lineage, existing []*Backing) []*Demand {
	var demands []*Demand
	for _, q := range InEffect(source, Path(lineage)) {
		i := slices.IndexFunc(demands, func(d *Demand) bool { return d.QuotaGroup == q.QuotaGroup })
		if i < 0 {
			i = len(demands)
			demands = append(demands, newDemand(q, lineage.Halted(), existing, demands))
		}
		if !slices.Contains(demands[i].QuotaNamespaces, q.Namespace) {
			demands[i].QuotaNamespaces = append(demands[i].QuotaNamespaces, q.Namespace)
		}
		for name, limit := range q.Hard {
			demands[i].tighten(name, limit)
		}
	}
	return demands
}

func newDemand(q *Quota, halted bool, existing []*Backing, others []*Demand) *Demand {
	d := &Demand{Name: byNamePrefix + q.Name, QuotaGroup: q.QuotaGroup, Scope: q.Scope, Hard: corev1.ResourceList{}}
	current := q.QuotaGroup.Of(existing)
	switch {
	case current != nil:
		d.Name = current.Name
	case q.QuotaGroup == "":
		d.Name = api.BackingQuotaName
	// A new scope needs a new object, because spec.scopes is immutable and Kubernetes does not recount after a selector changes.
	case len(d.Name) > validation.DNS1123SubdomainMaxLength,
		slices.ContainsFunc(existing, func(b *Backing) bool { return b.Name == d.Name }),
		slices.ContainsFunc(others, func(other *Demand) bool { return other.Name == d.Name }):
		d.Name = byGroupPrefix + string(q.QuotaGroup)
	}
	if halted && current != nil {
		d.QuotaNamespaces = slices.Clone(current.QuotaNamespaces)
		for _, line := range current.Lines {
			d.tighten(line.Resource, line.Hard)
		}
	}
	return d
}

func (d *Demand) tighten(name corev1.ResourceName, limit resource.Quantity) {
	if current, found := d.Hard[name]; !found || exceeds(current, limit) {
		d.Hard[name] = limit
	}
}

// MetBy reports whether a backing quota, which can be nil, is as demanded and in force.
func (d *Demand) MetBy(b *Backing) bool {
	return b != nil && b.Enforced && slices.Equal(b.QuotaNamespaces, d.QuotaNamespaces) && len(b.Lines) == len(d.Hard) &&
		!slices.ContainsFunc(b.Lines, func(line Line) bool {
			limit, found := d.Hard[line.Resource]
			return !found || !limit.Equal(line.Hard)
		})
}

// Object returns the ResourceQuota to write, without a namespace.
func (d *Demand) Object() *corev1.ResourceQuota {
	return &corev1.ResourceQuota{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ResourceQuota"},
		ObjectMeta: metav1.ObjectMeta{
			Name:        d.Name,
			Labels:      map[string]string{api.LabelQuota: "true"},
			Annotations: map[string]string{api.AnnotationNone: "true", api.AnnotationQuotaHolders: strings.Join(d.QuotaNamespaces, ",")},
		},
		Spec: d.Scope.spec(d.Hard),
	}
}
