package v1alpha2

// Condition types. They are untyped because metav1.Condition holds strings.
const (
	ConditionActivitiesHalted  = "ActivitiesHalted"
	ConditionBadConfiguration  = "BadConfiguration"
	ConditionPropagationFailed = "PropagationFailed"
	ConditionOutOfSync         = "OutOfSync"
	ConditionNamespace         = "NamespaceCondition"
	ConditionReady             = "Ready"
)

// Reasons for ActivitiesHalted.
const (
	ReasonDeletingCRD    = "DeletingCRD"
	ReasonIllegalParent  = "IllegalParent"
	ReasonParentMissing  = "ParentMissing"
	ReasonInCycle        = "InCycle"
	ReasonAncestorHalted = "AncestorHaltActivities"
)

// Reasons for BadConfiguration on a HierarchyConfiguration.
const (
	ReasonAnchorMissing            = "SubnamespaceAnchorMissing"
	ReasonIllegalManagedLabel      = "IllegalManagedLabel"
	ReasonIllegalManagedAnnotation = "IllegalManagedAnnotation"
	ReasonOverriddenByAncestor     = "OverriddenByAncestor"
	ReasonIllegalNamePattern       = "IllegalNamePattern"
	ReasonTooLarge                 = "TooLarge"
)

// Reasons for PropagationFailed.
const (
	ReasonCollision    = "Collision"
	ReasonWriteRefused = "WriteRefused"
)

// Reasons for BadConfiguration and OutOfSync on the HNCConfiguration.
const (
	ReasonResourceNotFound       = "ResourceNotFound"
	ReasonResourceNotNamespaced  = "ResourceNotNamespaced"
	ReasonMultipleConfigurations = "MultipleConfigurationsForType"
	ReasonIllegalResource        = "IllegalResource"
	ReasonMissingGrant           = "MissingGrant"
	ReasonUnknown                = "Unknown"
)

// Reasons for Ready on an anchor. It also takes ActivitiesHalted and PropagationFailed as reasons.
const (
	ReasonReady            = "Ready"
	ReasonProgressing      = "Progressing"
	ReasonDeleting         = "Deleting"
	ReasonNamespaceRefused = "NamespaceRefused"
	ReasonNameTaken        = "NameTaken"
	ReasonUnmanaged        = "Unmanaged"
	ReasonClaimLapsed      = "ClaimLapsed"
	ReasonDetached         = "Detached"
	ReasonOrphansWaiting   = "OrphansWaiting"
)

// EventSource is the source.component of every event.
const EventSource = Group

// EventReason is the reason of a Warning event.
type EventReason string

// Reasons of events.
const (
	EventCannotPropagate     EventReason = "CannotPropagateObject"
	EventCannotUpdate        EventReason = "CannotUpdateObject"
	EventCannotParseSelector EventReason = "CannotParseSelector"
	EventCannotWriteQuota    EventReason = "CannotWriteResourceQuota"
	EventOverwritten         EventReason = "ObjectOverwritten"
)
