package admission

import (
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
)

// The chart's policies guard the objects that Espalier places. These are the two rules about them that a policy cannot express.

// MutateDerived returns the metadata to store for an object that a controller makes from one of Espalier's, or nil for no change.
// Such a controller hands on the labels, and with them our mark, which the policies would refuse. Without the mark it is
// an ordinary object, so nobody gains a forged copy by this. before is nil on a create.
func MutateDerived(before, after *metav1.PartialObjectMetadata) *metav1.ObjectMeta {
	if len(after.OwnerReferences) == 0 || before != nil && (metav1.HasLabel(before.ObjectMeta, api.LabelInheritedFrom) || metav1.HasLabel(before.ObjectMeta, api.LabelAddon)) {
		return nil
	}
	meta := after.ObjectMeta.DeepCopy()
	for _, mark := range []string{api.LabelAddon, api.LabelInheritedFrom} {
		if origin, found := meta.Labels[mark]; found {
			delete(meta.Labels, mark)
			meta.Labels[api.LabelDerivedFrom] = origin
		}
	}
	return meta
}

// Scale refuses a new number of replicas for an object that Espalier placed, which the manager would undo.
// A Scale has no labels, so the policies cannot tell whose it is.
func Scale(f Facts, resource schema.GroupResource, before, after *autoscalingv1.Scale) Verdict {
	for _, kind := range f.Watched {
		if kind.Rule.Kind.GroupResource() != resource || before == nil || after == nil || before.Spec == after.Spec {
			continue
		}
		if cached := kind.Cache.Get(after.Namespace, after.Name); cached != nil && cached.UID == before.UID && cached.Source != nil {
			return nil
		}
		return Verdict{afterReading(Reads{Objects: []ObjectKey{{kind.Rule.Kind, after.Namespace, after.Name}}}, func(Facts) Verdict {
			switch object := kind.Cache.Get(after.Namespace, after.Name); {
			case object == nil:
			case object.Origin.Mark == propagate.MarkCopy && kind.Rule.Spec.Mode.Propagates():
				return Verdict{forbidden(api.RefusalPlacedObject, "cannot scale object propagated from namespace %q; scale its source in that namespace instead", object.Origin.Name)}
			case object.Origin.Mark == propagate.MarkAddon:
				return Verdict{forbidden(api.RefusalPlacedObject, "cannot scale object placed by add-on %q; ask an operator to change that Addon instead", object.Origin.Name)}
			}
			return nil
		})}
	}
	return nil
}
