package chartaddons

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

const (
	// The manager's account may write only the Addons that have this label.
	labelChart = "app.kubernetes.io/name"
	chartName  = "espalier"
	// annotationOwned holds the Addon's own name, so that a copy under another name is not the chart's.
	annotationOwned = "hnc.x-k8s.io/chart-addon"

	annotationRelease          = "meta.helm.sh/release-name"
	annotationReleaseNamespace = "meta.helm.sh/release-namespace"
	annotationHookSpec         = "hnc.x-k8s.io/hook-spec"
)

// Owned reports whether an Addon follows the chart's values.
func Owned(a *api.Addon) bool {
	return a.Labels[labelChart] == chartName && a.Annotations[annotationOwned] == a.Name
}

// fromRelease1 reports whether release 1's chart made an Addon. If Helm installed the ConfigMap, the Addon must be of the same release.
func fromRelease1(source *corev1.ConfigMap, a *api.Addon) bool {
	if a.Labels[labelChart] != chartName || a.Labels[api.LabelManagedBy] != "Helm" || a.Annotations[annotationOwned] != "" {
		return false
	}
	if source.Annotations[annotationRelease] != "" {
		return sameRelease(source, a)
	}
	// Without Helm, only a hook names a release.
	return a.Annotations[annotationRelease] == "" || a.Annotations[annotationHookSpec] != ""
}

// leftoverHook reports whether an Addon is a hook of this release, which Helm never deletes.
func leftoverHook(source *corev1.ConfigMap, a *api.Addon) bool {
	return fromRelease1(source, a) && a.Annotations[annotationHookSpec] != "" && sameRelease(source, a)
}

func sameRelease(source *corev1.ConfigMap, a *api.Addon) bool {
	return a.Annotations[annotationRelease] == source.Annotations[annotationRelease] &&
		a.Annotations[annotationReleaseNamespace] == source.Annotations[annotationReleaseNamespace]
}

// mark makes an Addon the chart's, and keeps the tool that installed it from deleting it.
func mark(source *corev1.ConfigMap, a *api.Addon) {
	for _, key := range []string{
		"helm.sh/hook", "hnc.x-k8s.io/hook-revision", annotationHookSpec, corev1.LastAppliedConfigAnnotation, "argocd.argoproj.io/tracking-id",
		"app.kubernetes.io/instance", "kustomize.toolkit.fluxcd.io/name", "kustomize.toolkit.fluxcd.io/namespace",
	} {
		delete(a.Labels, key)
		delete(a.Annotations, key)
	}
	metav1.SetMetaDataLabel(&a.ObjectMeta, labelChart, chartName)
	metav1.SetMetaDataAnnotation(&a.ObjectMeta, annotationOwned, a.Name)
	if source.Annotations[annotationRelease] == "" {
		return
	}
	// After a rollback to release 1, Helm adopts only the Addons that name its release.
	metav1.SetMetaDataLabel(&a.ObjectMeta, api.LabelManagedBy, "Helm")
	metav1.SetMetaDataAnnotation(&a.ObjectMeta, "helm.sh/resource-policy", "keep")
	for _, key := range []string{annotationRelease, annotationReleaseNamespace} {
		metav1.SetMetaDataAnnotation(&a.ObjectMeta, key, source.Annotations[key])
	}
}
