package v1alpha2

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// A webhook that refuses a request names the rule in status.details.causes. Clients test for one with
// apierrors.HasStatusCause, and need not read the message. An Invalid answer has field causes instead.
const (
	// RefusalUnmanaged means that the request involves a namespace that Espalier does not manage.
	RefusalUnmanaged metav1.CauseType = "hnc.x-k8s.io/Unmanaged"
	// RefusalHalted means that the namespace or its new parent is halted.
	RefusalHalted metav1.CauseType = "hnc.x-k8s.io/Halted"
	// RefusalNameTaken means that a namespace, or an ancestor of an external namespace, has the name already.
	RefusalNameTaken metav1.CauseType = "hnc.x-k8s.io/NameTaken"
	// RefusalOrphansWaiting means that orphans still name the new namespace as their parent.
	RefusalOrphansWaiting metav1.CauseType = "hnc.x-k8s.io/OrphansWaiting"
	// RefusalPlacement means that a namespace would break a namePattern or a limit on depth.
	RefusalPlacement metav1.CauseType = "hnc.x-k8s.io/Placement"
	// RefusalIllegalParent means that the parent would close a cycle, or that the namespace cannot have this parent.
	RefusalIllegalParent metav1.CauseType = "hnc.x-k8s.io/IllegalParent"
	// RefusalRacingMove means that a change of parent or a deletion must wait for another one that is under way.
	RefusalRacingMove metav1.CauseType = "hnc.x-k8s.io/RacingMove"
	// RefusalParentMissing means that the new parent does not exist, or is being deleted.
	RefusalParentMissing metav1.CauseType = "hnc.x-k8s.io/ParentMissing"
	// RefusalNotAdmin means that the requester is not an admin of a namespace that must agree to a move.
	RefusalNotAdmin metav1.CauseType = "hnc.x-k8s.io/NotAdmin"
	// RefusalClaimMismatch means that an anchor's claim does not describe the namespace as it is now.
	RefusalClaimMismatch metav1.CauseType = "hnc.x-k8s.io/ClaimMismatch"
	// RefusalClaimPending means that an anchor cannot be deleted, nor lose its claim, while that is about to act.
	RefusalClaimPending metav1.CauseType = "hnc.x-k8s.io/ClaimPending"
	// RefusalFullNamespace means that the request can turn a subnamespace into a full namespace.
	RefusalFullNamespace metav1.CauseType = "hnc.x-k8s.io/FullNamespace"
	// RefusalCascadeNotAllowed means that a namespace has children, and allowCascadingDeletion is not set.
	RefusalCascadeNotAllowed metav1.CauseType = "hnc.x-k8s.io/CascadeNotAllowed"
	// RefusalCascadeInProgress means that allowCascadingDeletion must stay set until a deletion has ended.
	RefusalCascadeInProgress metav1.CauseType = "hnc.x-k8s.io/CascadeInProgress"
	// RefusalWouldOrphan means that a deletion would leave namespaces without their parent.
	RefusalWouldOrphan metav1.CauseType = "hnc.x-k8s.io/WouldOrphan"
	// RefusalUndeletable means that the object is the HNCConfiguration, or a subnamespace that still has its anchor.
	RefusalUndeletable metav1.CauseType = "hnc.x-k8s.io/Undeletable"
	// RefusalProtected means that the deletion would reach a namespace that has deletionProtection.
	RefusalProtected metav1.CauseType = "hnc.x-k8s.io/Protected"
	// RefusalMaxTTL means that a subnamespace would live longer than a maxTTL allows.
	RefusalMaxTTL metav1.CauseType = "hnc.x-k8s.io/MaxTTL"
	// RefusalCannotDelete means that the request would have an anchor expire which the requester may not delete.
	RefusalCannotDelete metav1.CauseType = "hnc.x-k8s.io/CannotDelete"
	// RefusalAlreadyDeleted means that a renewal, or deletionProtection, comes after the deletion has begun.
	RefusalAlreadyDeleted metav1.CauseType = "hnc.x-k8s.io/AlreadyDeleted"
	// RefusalCreatorMissing means that the mutating webhook did not record a new anchor's creator. The request can be repeated.
	RefusalCreatorMissing metav1.CauseType = "hnc.x-k8s.io/CreatorMissing"
	// RefusalGuardedKey means that the request changes a namespace's label or annotation that only Espalier writes.
	RefusalGuardedKey metav1.CauseType = "hnc.x-k8s.io/GuardedKey"
	// RefusalOperatorOnly means that only an operator may change this annotation or finalizer.
	RefusalOperatorOnly metav1.CauseType = "hnc.x-k8s.io/OperatorOnly"
	// RefusalBadSelector means that a source's selector annotations are not valid.
	RefusalBadSelector metav1.CauseType = "hnc.x-k8s.io/BadSelector"
	// RefusalCollision means that a source or an add-on would overwrite a user's own object.
	RefusalCollision metav1.CauseType = "hnc.x-k8s.io/Collision"
	// RefusalEscalation means that an Addon needs rights that its writer is not known to hold.
	RefusalEscalation metav1.CauseType = "hnc.x-k8s.io/Escalation"
	// RefusalQuotaGuarded means that the request would give the requester control of a hierarchical quota that others set.
	RefusalQuotaGuarded metav1.CauseType = "hnc.x-k8s.io/QuotaGuarded"
	// RefusalPlacedObject means that the request would scale a copy, or an object of an add-on.
	RefusalPlacedObject metav1.CauseType = "hnc.x-k8s.io/PlacedObject"
	// RefusalTooLarge means that the request passes a limit on size or number.
	RefusalTooLarge metav1.CauseType = "hnc.x-k8s.io/TooLarge"
	// RefusalQuotaExceeded means that a hierarchical quota has no room for the request.
	RefusalQuotaExceeded metav1.CauseType = "hnc.x-k8s.io/QuotaExceeded"
	// RefusalQuotaOutdated means that the API server charged an old version of a backing quota. It tries again.
	RefusalQuotaOutdated metav1.CauseType = "hnc.x-k8s.io/QuotaOutdated"
)
