package v1alpha2

// Condition types. They are untyped because metav1.Condition holds strings.
const (
	ConditionActivitiesHalted  = "ActivitiesHalted"
	ConditionBadConfiguration  = "BadConfiguration"
	ConditionPropagationFailed = "PropagationFailed"
	ConditionOutOfSync         = "OutOfSync"
	ConditionNamespace         = "NamespaceCondition"
	ConditionReady             = "Ready"
	ConditionExpiring          = "Expiring"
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

// Reasons for Expiring on an anchor. All but the first say what stops its deletion. It also takes WriteRefused.
const (
	ReasonExpiresSoon       = "ExpiresSoon"
	ReasonDeletionProtected = "DeletionProtected"
	ReasonCascadeNotAllowed = "CascadeNotAllowed"
	ReasonWouldOrphan       = "WouldOrphan"
)

// EventSource is the source.component of every event.
const EventSource = Group

// EventReason is the reason of an event.
type EventReason string

// Reasons of Warning events.
const (
	EventCannotPropagate     EventReason = "CannotPropagateObject"
	EventCannotUpdate        EventReason = "CannotUpdateObject"
	EventCannotParseSelector EventReason = "CannotParseSelector"
	EventCannotWriteQuota    EventReason = "CannotWriteResourceQuota"
	EventOverwritten         EventReason = "ObjectOverwritten"
	EventExpiresSoon         EventReason = "ExpiresSoon"
	EventExpiryStopped       EventReason = "ExpiryStopped"
	EventExpired             EventReason = "Expired"
)

// Reasons of the Normal events that record, in a parent, who changed a child.
const (
	EventCreated  EventReason = "NamespaceCreated"
	EventDeleted  EventReason = "NamespaceDeleted"
	EventMoved    EventReason = "NamespaceMoved"
	EventAdopted  EventReason = "NamespaceAdopted"
	EventReleased EventReason = "NamespaceReleased"
)
