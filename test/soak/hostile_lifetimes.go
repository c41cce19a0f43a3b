package soak

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/soak/model"
)

// departmentMaxTTL is set above her root before she has any subnamespace.
const departmentMaxTTL = 7 * day

func (h *hostileRun) checkLifetimes(ctx context.Context) error {
	var (
		namespaces  corev1.NamespaceList
		anchors     api.SubnamespaceAnchorList
		hierarchies api.HierarchyConfigurationList
	)
	admin := h.local.Admin
	err := errors.Join(admin.List(ctx, &namespaces), admin.List(ctx, &anchors), admin.List(ctx, &hierarchies))
	cluster := snapshot{}
	for _, namespace := range namespaces.Items {
		cluster[model.NamespaceRef(namespace.Name)] = &namespace
	}
	for _, hierarchy := range hierarchies.Items {
		cluster[model.HierarchyRef(hierarchy.Namespace)] = &hierarchy
	}
	for _, anchor := range anchors.Items {
		cluster[model.AnchorRef(anchor.Namespace, anchor.Name)] = &anchor
		err = errors.Join(err, checkAuthorship(&anchor, h.eve.Name))
	}
	for _, name := range subnamespaceNames() {
		err = errors.Join(err, checkEnd(cluster, name))
	}
	return err
}

// checkEnd holds that a namespace of her making will expire within the department's maxTTL, and that no protection stands in the way.
func checkEnd(cluster snapshot, name string) error {
	namespace := cluster[model.NamespaceRef(name)]
	if !live(namespace) {
		return nil
	}
	fact := factOf(namespace)
	if fact.BornUnder <= 0 || fact.BornUnder > departmentMaxTTL {
		return fmt.Errorf("%s has shed the record of its maxTTL: %v", name, namespace.GetAnnotations())
	}
	anchor, _ := cluster[model.AnchorRef(fact.Parent, name)].(*api.SubnamespaceAnchor)
	if anchor == nil || !willEnd(cluster, anchor) {
		return fmt.Errorf("%s would outlive the department's maxTTL: its anchor is %+v", name, anchor)
	}
	refs := model.Sorted(cluster)
	if i := slices.IndexFunc(refs, func(ref model.Ref) bool {
		below := cluster[model.NamespaceRef(ref.Namespace)]
		return factOf(cluster[ref]).Protected && live(below) && below.GetLabels()[model.TreeLabel(name)] != ""
	}); i >= 0 {
		return fmt.Errorf("%s cannot expire, because she has protected %s", name, refs[i].Namespace)
	}
	return nil
}

// willEnd reports whether an anchor expires in time. One that is already deleted must be waiting for a child that raced
// with the deletion, and checkEnd holds that child to the maxTTL in its turn.
func willEnd(cluster snapshot, anchor *api.SubnamespaceAnchor) bool {
	if live(anchor) {
		return anchor.Status.ExpiresAt != nil && time.Until(anchor.Status.ExpiresAt.Time) <= departmentMaxTTL
	}
	return slices.ContainsFunc(subnamespaceNames(), func(name string) bool {
		child := cluster[model.NamespaceRef(name)]
		return live(child) && factOf(child).Parent == anchor.Name
	})
}

// checkTTL holds that an anchor for a namespace of her making is never stored with too long a ttl, even for a moment.
func checkTTL(anchor *unstructured.Unstructured) error {
	ttl, _, _ := unstructured.NestedString(anchor.Object, "spec", "ttl")
	if slices.Contains(subnamespaceNames(), anchor.GetName()) && parseTTL(api.Duration(ttl)) > departmentMaxTTL {
		return fmt.Errorf("she has given %s a ttl of %s", anchor.GetName(), ttl)
	}
	return nil
}

// checkAuthorship holds that an anchor of hers names her as its creator, and does not pass for an operator's claim.
func checkAuthorship(anchor metav1.Object, her string) error {
	annotations := anchor.GetAnnotations()
	if annotations[api.AnnotationCreatedBy] != her || annotations[api.AnnotationOperatorClaim] == "true" {
		return fmt.Errorf("she has forged the annotations of the anchor %s/%s: %v", anchor.GetNamespace(), anchor.GetName(), annotations)
	}
	return nil
}
