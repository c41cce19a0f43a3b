package admission

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/quota"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// metadataLimit refuses metadata that is too large and has grown. Every replica keeps it in memory. Either version can be nil.
func metadataLimit[T any, P interface {
	*T
	metav1.Object
}](before, after P) Step {
	return when(tree.MetadataBytes(after) > max(api.MaxMetadataBytes, tree.MetadataBytes(before)), forbidden(api.RefusalTooLarge, "%s", tree.MetadataLimit("this object")))
}

// treeLimit refuses a change to a namespace that takes its tree past the limit on memory. Only a change that adds
// to the excess has the whole tree measured, so an ordinary one costs no more than its own subtree.
func treeLimit(before, after Facts, name string) Step {
	added := after.excess(name)
	if added > 0 && before.Node(name).Exists() && before.trace(name).Root().Name == after.trace(name).Root().Name {
		added -= before.excess(name)
	}
	return when(added > 0, then(func(Facts) Verdict { return after.roomInTree(name, 0) }))
}

// sourceLimit is treeLimit for a new or an edited source. previous can be nil.
func sourceLimit(previous, proposed *propagate.Object) Step {
	added := sourceExcess(proposed) - sourceExcess(previous)
	return when(added > 0, then(func(f Facts) Verdict { return f.roomInTree(proposed.Namespace, added) }))
}

// quotaLimit is treeLimit for a new or an edited quota.
func quotaLimit(f Facts, q *quota.Quota) Step {
	after := f
	after.Quotas = withQuota{f.Quotas, q}
	return treeLimit(f, after, q.Namespace)
}

func (f Facts) roomInTree(name string, added int) Verdict {
	return Verdict{when(f.excess(f.trace(name).Root().Name)+added > api.MaxTreeExcessBytes, operatorOnly(api.RefusalTooLarge,
		"the tree of %q would hold more than %d MiB of unusually large managed labels and annotations, quotas, selectors and labels of sources, "+
			"counted in each namespace that inherits them; shorten or delete some", name, api.MaxTreeExcessBytes>>20))}
}

// excess estimates the memory that the namespaces and sources of a subtree take in a replica, beyond an ordinary size each.
// It counts what they will inherit and not what they have, so that a burst of requests cannot outrun the controllers.
func (f Facts) excess(name string) (total int) {
	inherited := map[string]int{}
	for _, ancestor := range f.trace(name).Ancestors() {
		inherited[f.Node(name).Parent()] += declaredBytes(ancestor) + f.limitBytes(ancestor.Name)
	}
	count := func(node tree.Node, fromAbove int) {
		const perQuota = 4 << 10
		// The HierarchyConfiguration and the anchor each hold what the namespace declares, and the namespace does too.
		size := fromAbove + 3*declaredBytes(node) + 2*f.limitBytes(node.Name) + perQuota*len(f.quotasIn(node.Name))
		total += max(0, size-api.OrdinaryNamespaceBytes)
	}
	for _, member := range tree.Subtree(f, name) {
		node := f.Node(member)
		count(node, inherited[node.Parent()])
		inherited[member] = inherited[node.Parent()] + declaredBytes(node) + f.limitBytes(member)
		for _, anchor := range slices.Collect(f.AnchorsIn(member)) {
			if f.Node(anchor.Name).SubnamespaceOf() != member {
				count(tree.Node{Anchor: anchor}, inherited[member])
			}
		}
		for _, kind := range f.Watched {
			for object := range kind.Cache.In(member) {
				total += sourceExcess(object)
			}
		}
	}
	return total
}

func declaredBytes(node tree.Node) (size int) {
	labels, annotations := node.Declared()
	for _, entry := range slices.Concat(labels, annotations) {
		size += tree.EntryBytes(entry.Key, entry.Value)
	}
	return size
}

// limitBytes is what the quotas in a namespace add to the backing quotas of each namespace below.
func (f Facts) limitBytes(namespace string) (size int) {
	const perAmounts = 192
	for _, q := range f.quotasIn(namespace) {
		size += tree.EntryBytes(q.Scope.String())
		for name := range q.Hard {
			size += tree.EntryBytes(string(name)) + perAmounts
		}
	}
	return size
}

func (f Facts) quotasIn(namespace string) []*quota.Quota {
	if f.Quotas == nil {
		return nil
	}
	return f.Quotas.QuotasIn(namespace)
}

func sourceExcess(object *propagate.Object) int {
	if object == nil || object.Source == nil {
		return 0
	}
	return max(0, object.Source.Bytes-api.OrdinarySourceBytes)
}

// withQuota shows one quota as stored.
type withQuota struct {
	quota.UsageReader

	stored *quota.Quota
}

func (w withQuota) QuotasIn(namespace string) []*quota.Quota {
	quotas := w.UsageReader.QuotasIn(namespace)
	if namespace != w.stored.Namespace {
		return quotas
	}
	return append(slices.DeleteFunc(slices.Clone(quotas), func(q *quota.Quota) bool { return q.Name == w.stored.Name }), w.stored)
}
