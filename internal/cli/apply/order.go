package apply

import (
	"cmp"
	"slices"
)

// rank orders the kinds, so that an object comes after those that it may need.
type rank int

const (
	// These are applied first.
	rankCRD rank = iota
	rankNamespace
	rankClusterScoped

	// These are applied one level of the tree at a time, so that a namespace has its policy before it has children.
	rankSubnamespace
	rankHierarchy
	rankQuota
	rankPolicy
	rankRoleBinding
	rankConfiguration
	rankAnchor

	// These are applied when every anchor is Ready. Webhooks go last, since their servers may be in the input.
	rankOther
	rankWebhook
)

// Kinds that the plan looks into, as schema.GroupKind prints them.
const (
	kindCRD       = "CustomResourceDefinition.apiextensions.k8s.io"
	kindNamespace = "Namespace"
	kindHierarchy = "HierarchyConfiguration.hnc.x-k8s.io"
	kindAddon     = "Addon.hnc.x-k8s.io"
	kindAnchor    = "SubnamespaceAnchor.hnc.x-k8s.io"
)

func (o *object) is(kind string) bool { return o.kind().String() == kind }

func (p *plan) rank(o *object) rank {
	switch o.kind().String() {
	case kindCRD:
		return rankCRD
	case kindNamespace:
		if p.anchors[o.GetName()] != nil {
			return rankSubnamespace
		}
		return rankNamespace
	case kindHierarchy:
		return rankHierarchy
	case "HierarchicalResourceQuota.hnc.x-k8s.io", "ResourceQuota":
		return rankQuota
	case "LimitRange", "NetworkPolicy.networking.k8s.io", "ServiceAccount", "Role.rbac.authorization.k8s.io":
		return rankPolicy
	case "RoleBinding.rbac.authorization.k8s.io":
		return rankRoleBinding
	case "ConfigMap", "Secret":
		return rankConfiguration
	case kindAnchor:
		return rankAnchor
	case "MutatingWebhookConfiguration.admissionregistration.k8s.io", "ValidatingWebhookConfiguration.admissionregistration.k8s.io",
		"APIService.apiregistration.k8s.io":
		return rankWebhook
	}
	if o.GetNamespace() == "" {
		return rankClusterScoped
	}
	return rankOther
}

// home is the namespace that an object is in, or that it is.
func (o *object) home() string {
	if o.is(kindNamespace) {
		return o.GetName()
	}
	return o.GetNamespace()
}

// stage numbers the groups of objects between which apply waits for anchors.
func (p *plan) stage(o *object) int {
	switch rank := p.rank(o); {
	case rank < rankSubnamespace:
		return 0
	case rank <= rankAnchor:
		return len(p.lineage(o.home()))
	default:
		return len(p.parents) + 2
	}
}

// sort puts the objects in the order in which to apply them. Objects that tie keep the order of the input.
func (p *plan) sort() {
	slices.SortStableFunc(p.objects, func(a, b *object) int {
		return cmp.Or(cmp.Compare(p.stage(a), p.stage(b)), cmp.Compare(p.rank(a), p.rank(b)))
	})
}

// mayEnable reports whether storing an object can make the server admit a later one that it refuses now,
// as a Role does for its RoleBinding, or a larger quota for a Pod.
func (p *plan) mayEnable(earlier, later *object) bool {
	if later.is(kindAnchor) {
		return p.rank(earlier) <= rankQuota
	}
	return p.rank(earlier) <= rankPolicy || later.is(kindHierarchy) && earlier.is(kindAnchor)
}
