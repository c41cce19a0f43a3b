// Package v1alpha2 holds the hnc.x-k8s.io API: its kinds, and the labels,
// annotations and reasons that users and their scripts rely on.
//
// +kubebuilder:object:generate=true
// +groupName=hnc.x-k8s.io
package v1alpha2

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The API's group and its only version.
const (
	Group   = "hnc.x-k8s.io"
	Version = "v1alpha2"
)

// Resource names, as RBAC and URLs spell them.
const (
	ResourceHierarchies    = "hierarchyconfigurations"
	ResourceAnchors        = "subnamespaceanchors"
	ResourceConfigurations = "hncconfigurations"
	ResourceQuotas         = "hierarchicalresourcequotas"
	ResourceAddons         = "addons"
	ResourceReviews        = "selfnamespacereviews"
)

// GroupVersion identifies this API.
func GroupVersion() schema.GroupVersion {
	return schema.GroupVersion{Group: Group, Version: Version}
}

// AddToScheme registers every kind of this API.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion(),
		&HierarchyConfiguration{}, &HierarchyConfigurationList{},
		&SubnamespaceAnchor{}, &SubnamespaceAnchorList{},
		&HNCConfiguration{}, &HNCConfigurationList{},
		&HierarchicalResourceQuota{}, &HierarchicalResourceQuotaList{},
		&Addon{}, &AddonList{},
		&SelfNamespaceReview{}, &SelfNamespaceReviewList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion())
	return nil
}
