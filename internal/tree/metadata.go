package tree

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

// Metadata is all of a namespace's labels and annotations, including those that users set.
type Metadata struct {
	Labels      map[string]string
	Annotations map[string]string
}

// CurrentOn reports whether the namespace has exactly this metadata.
func (m Metadata) CurrentOn(namespace *corev1.Namespace) bool {
	return maps.Equal(m.Labels, namespace.Labels) && maps.Equal(m.Annotations, namespace.Annotations)
}

// Metadata returns the labels and annotations that the namespace should have. The namespace must exist.
func (l Lineage) Metadata() Metadata {
	self := l.Self()
	m := Metadata{Labels: labels.Merge(self.Namespace.Labels, nil), Annotations: labels.Merge(self.Namespace.Annotations, nil)}
	if l.HaltedFor(api.ReasonDeletingCRD) {
		return m
	}
	delete(m.Labels, api.LabelIncludedNamespace)
	delete(m.Annotations, api.AnnotationHalted)
	delete(m.Annotations, api.AnnotationManagedLabels)
	if !l.Halted() {
		delete(m.Annotations, api.AnnotationInheritedValues)
	}
	if !l.Managed {
		return m
	}

	m.Labels[api.LabelIncludedNamespace] = "true"
	if !self.External() {
		maps.DeleteFunc(m.Labels, func(key, _ string) bool { return IsTreeLabel(key) })
	}
	maps.Copy(m.Labels, l.TreeLabels())
	if l.Halted() {
		m.Annotations[api.AnnotationHalted] = "true"
	}
	if !self.External() {
		l.applyDeclared(m.Annotations, l.ManagedAnnotations(), l.settings.Annotations.Cover)
	}
	recorded, taken := l.setLabels(m.Labels)
	if len(recorded) > 0 {
		m.Annotations[api.AnnotationManagedLabels] = strings.Join(recorded, ",")
	}
	if record := l.record(taken); record != "" && !l.Halted() {
		m.Annotations[api.AnnotationInheritedValues] = record
	}
	return m
}

// setLabels sets the managed labels and those from the LabelSource. It returns the keys that Espalier now owns,
// and the managed keys among them that the LabelSource has set.
func (l Lineage) setLabels(labels map[string]string) (recorded, taken []string) {
	self := l.Self()
	previous := self.RecordedLabels()
	ours := func(key string) bool {
		return l.settings.Labels.Cover(key) || !ReservedKey(key) && slices.Contains(previous, key)
	}
	l.applyDeclared(labels, l.ManagedLabels(), ours)

	// An external namespace's managed labels belong to its own manager, which must stay free to edit them.
	if !self.External() {
		for key := range labels {
			if ours(key) {
				recorded = append(recorded, key)
			}
		}
	}
	if l.settings.LabelSource != nil && !l.Halted() {
		for key, value := range l.settings.LabelSource.LabelsFor(l, labels) {
			labels[key] = value
			if recorded = append(recorded, key); l.settings.Labels.Cover(key) {
				taken = append(taken, key)
			}
		}
	}
	slices.Sort(recorded)
	slices.Sort(taken)
	return slices.Compact(recorded), taken
}

// applyDeclared replaces the keys that Espalier owns with the declared ones. A halted namespace keeps what it has, because we
// cannot see the ancestors that declared it.
func (l Lineage) applyDeclared(current map[string]string, declared Values, ours func(key string) bool) {
	if !l.Halted() {
		maps.DeleteFunc(current, func(key, _ string) bool { return ours(key) })
	}
	for key, inherited := range declared {
		if _, kept := current[key]; !kept {
			current[key] = inherited.Value
		}
	}
}

// TreeLabels returns a label with the distance to each ancestor. That includes the ancestors in an external root's own labels.
func (l Lineage) TreeLabels() map[string]string {
	labels := make(map[string]string, len(l.Nodes))
	if root := l.Root(); root.External() {
		for key, value := range root.Namespace.Labels {
			if distance, err := strconv.ParseInt(value, 10, 32); err == nil && IsTreeLabel(key) {
				labels[key] = strconv.Itoa(int(distance) + l.Depth())
			}
		}
	}
	for distance, node := range l.Nodes {
		labels[api.TreeLabel(node.Name)] = strconv.Itoa(distance)
	}
	return labels
}

// ManagedLabels returns the declared labels that hold in the namespace. The enforced value nearest the root wins. Without
// one, the namespace's own value does, and then that of the nearest ancestor that hands one down.
func (l Lineage) ManagedLabels() Values {
	labels, _ := resolve(l.Nodes, l.settings.ownLabels)
	return labels
}

// ManagedAnnotations is ManagedLabels for annotations.
func (l Lineage) ManagedAnnotations() Values {
	fitting, _ := l.fitAnnotations()
	return fitting
}

// fitAnnotations skips annotations that exceed the size limit, keeping those nearest the root. The API server would refuse a
// namespace with too many, and it would then get no labels either.
func (l Lineage) fitAnnotations() (fitting Values, skipped []string) {
	fitting, _ = resolve(l.Nodes, l.settings.ownAnnotations)
	room := api.MaxManagedAnnotationBytes
	for _, key := range slices.SortedFunc(maps.Keys(fitting), func(a, b string) int {
		return cmp.Or(l.Distance(fitting[b].From)-l.Distance(fitting[a].From), strings.Compare(a, b))
	}) {
		if size := len(key) + len(fitting[key].Value); size <= room {
			room -= size
		} else {
			delete(fitting, key)
			skipped = append(skipped, key)
		}
	}
	return fitting, skipped
}

// usableLabel also rejects an entry that the API server would refuse, because it would block all the other labels.
func (s Settings) usableLabel(entry api.MetaKVP) bool {
	return s.Labels.Cover(entry.Key) && len(validation.IsQualifiedName(entry.Key))+len(CheckLabelValue(entry)) == 0
}

// PodSecurityPrefix starts the labels that Pod Security admission reads from a namespace.
const PodSecurityPrefix = "pod-security.kubernetes.io/"

// CheckLabelValue returns why the API server would refuse a namespace that has this label. That includes its Pod Security admission.
func CheckLabelValue(label api.MetaKVP) []string {
	setting, found := strings.CutPrefix(label.Key, PodSecurityPrefix)
	mode, isVersion := strings.CutSuffix(setting, "-version")
	switch minor, err := strconv.ParseUint(strings.TrimPrefix(label.Value, "v1."), 10, 31); {
	case !found:
		return validation.IsValidLabelValue(label.Value)
	case !slices.Contains([]string{"enforce", "audit", "warn"}, mode):
		return []string{"Pod Security knows only the keys enforce, audit and warn, each also with -version"}
	case isVersion && label.Value != "latest" && (err != nil || label.Value != fmt.Sprint("v1.", minor)):
		return []string{"Pod Security takes latest, or a version such as v1.30"}
	case !isVersion && !slices.Contains([]string{"privileged", "baseline", "restricted"}, label.Value):
		return []string{"Pod Security takes privileged, baseline or restricted, in small letters"}
	}
	return nil
}

func (s Settings) usableAnnotation(entry api.MetaKVP) bool {
	return s.Annotations.Cover(entry.Key) && len(validation.IsQualifiedName(entry.Key)) == 0
}
