package v1alpha2

// Labels and annotations on namespaces.
const (
	// LabelTreeDepthSuffix follows an ancestor's name; the value is the distance to that ancestor.
	LabelTreeDepthSuffix = ".tree.hnc.x-k8s.io/depth"
	// LabelIncludedNamespace is "true" on every managed namespace.
	LabelIncludedNamespace = "hnc.x-k8s.io/included-namespace"
	// AnnotationSubnamespaceOf names a subnamespace's parent, and outranks its HierarchyConfiguration.
	AnnotationSubnamespaceOf = "hnc.x-k8s.io/subnamespace-of"
	// AnnotationManagedBy makes a namespace external when it names anything but Group.
	AnnotationManagedBy = "hnc.x-k8s.io/managed-by"
	// AnnotationManagedLabels lists the label keys that Espalier set, sorted and joined by commas.
	AnnotationManagedLabels = "hnc.x-k8s.io/managed-labels"
	// AnnotationHalted is "true" on a halted namespace, so that admission policies can see it.
	AnnotationHalted = "hnc.x-k8s.io/halted"
	// AnnotationClaims counts the claims that a namespace has followed, as in "east>west=1,west>east=1".
	AnnotationClaims = "hnc.x-k8s.io/claims"
	// AnnotationCascade records that a subnamespace is being deleted with all below it. Its value is the UID of the deleted anchor.
	AnnotationCascade = "hnc.x-k8s.io/cascading-deletion"
	// AnnotationMaxTTL is the maxTTL that applied when a subnamespace was created. It is on the namespace, so that it
	// holds whatever becomes of the anchor. Only an operator may change it.
	AnnotationMaxTTL = "hnc.x-k8s.io/max-ttl"
)

// Annotations on anchors. Only an operator may change them.
const (
	// AnnotationCreatedBy names the user who created the anchor. Admission writes it.
	AnnotationCreatedBy = "hnc.x-k8s.io/created-by"
	// AnnotationAdoptOrphans lets an anchor create a namespace that orphans still name as their parent.
	AnnotationAdoptOrphans = "hnc.x-k8s.io/adopt-orphans"
	// AnnotationClaimLapsed marks a claim that stopped matching, so that it cannot come alive later.
	AnnotationClaimLapsed = "hnc.x-k8s.io/claim-lapsed"
	// AnnotationOperatorClaim marks a claim that an operator made, which the rules on names do not bind. Admission writes it.
	AnnotationOperatorClaim = "hnc.x-k8s.io/operator-claim"
)

// AnnotationRenew on an anchor starts its lifetime again, each time that it gets a new value.
const AnnotationRenew = "hnc.x-k8s.io/renew"

// Labels on the objects that Espalier places.
const (
	// LabelInheritedFrom makes an object a copy, and names its source's namespace.
	LabelInheritedFrom = "hnc.x-k8s.io/inherited-from"
	// LabelAddon names the Addon that placed an object.
	LabelAddon = "hnc.x-k8s.io/addon"
	// LabelQuota is "true" on a ResourceQuota that backs hierarchical quotas.
	LabelQuota = "hnc.x-k8s.io/hrq"
	// LabelManagedBy is set to Group on copies.
	LabelManagedBy = "app.kubernetes.io/managed-by"
)

// LabelDerivedFrom takes the place of LabelInheritedFrom or LabelAddon on an object that another controller has made from
// one of Espalier's, and to which it has handed on the labels. Such an object never propagates.
const LabelDerivedFrom = "hnc.x-k8s.io/derived-from"

// Annotations that choose where a source goes.
const (
	AnnotationSelect     = "propagate.hnc.x-k8s.io/select"
	AnnotationTreeSelect = "propagate.hnc.x-k8s.io/treeSelect"
	AnnotationNone       = "propagate.hnc.x-k8s.io/none"
	AnnotationAll        = "propagate.hnc.x-k8s.io/all"
)

// AnnotationOverwrite is "true" on a source, or an Addon's object, of a policy kind. The object then displaces
// a namespace's own object of the same name, where admission would otherwise refuse the collision.
const AnnotationOverwrite = "propagate.hnc.x-k8s.io/overwrite"

// Finalizers.
const (
	// FinalizerAnchor holds an anchor until its namespace is dealt with.
	FinalizerAnchor = "hnc.x-k8s.io"
	// FinalizerSubnamespace does the same. Admission adds this one, because the API server warns a client about a name with no slash.
	FinalizerSubnamespace = "hnc.x-k8s.io/subnamespace"
	// FinalizerHasSubnamespace keeps allowCascadingDeletion readable during a cascade.
	FinalizerHasSubnamespace = "hnc.x-k8s.io/hasSubnamespace"
)

// Names of the singletons.
const (
	HierarchyName     = "hierarchy"
	ConfigurationName = "config"
)

// Limits that admission enforces.
const (
	// MaxDepth is the most levels that a tree has below its root.
	MaxDepth = 100
	// MaxManagedEntries is the most labels, and the most annotations, in one spec.
	MaxManagedEntries = 256
	// MaxManagedAnnotationBytes is the most that a namespace inherits in annotations, keys included.
	// It leaves a quarter of what Kubernetes allows to the namespace's others.
	MaxManagedAnnotationBytes = 192 << 10
	// MaxSelectorBytes and MaxSelectorItems bound a selector annotation, whose items are separated by commas.
	MaxSelectorBytes = 4 << 10
	MaxSelectorItems = 128
	// MaxSourceLabels is the most labels on a source.
	MaxSourceLabels = 256
	// MaxMetadataBytes bounds a source's labels. It also bounds the labels, finalizers, owners and hnc.x-k8s.io annotations
	// of an anchor, a HierarchyConfiguration or a hierarchical quota, taken together, where each entry counts 64 bytes more.
	MaxMetadataBytes = 8 << 10
	// OrdinaryNamespaceBytes and OrdinarySourceBytes are the memory that a namespace and a source may take in a replica
	// without counting against MaxTreeExcessBytes. That bounds what all those in one tree take beyond it.
	OrdinaryNamespaceBytes = 16 << 10
	OrdinarySourceBytes    = 2 << 10
	MaxTreeExcessBytes     = 8 << 20
	// MaxPatternSteps bounds a namePattern once its repetitions are written out. "[a-z]{1,63}" has 126 steps.
	MaxPatternSteps = 2000
)

// Names that the manager and the install manifest agree on.
const (
	ValidatingWebhooksName = "hnc-validating-webhook-configuration"
	MutatingWebhooksName   = "hnc-mutating-webhook-configuration"
	// LabelAggregateToManager is "true" on a ClusterRole whose rules the manager should hold.
	LabelAggregateToManager = "hnc.x-k8s.io/aggregate-to-manager"
	// MovesRecordName is the ConfigMap, in the manager's namespace, that holds the changes of parent and the deletions in flight.
	MovesRecordName = "hnc-pending-moves"
	// FieldManager is the manager's name in managedFields.
	FieldManager = "espalier"
)

// TreeLabel is the key that marks a namespace as being ancestor or lying below it.
func TreeLabel(ancestor string) string { return ancestor + LabelTreeDepthSuffix }
