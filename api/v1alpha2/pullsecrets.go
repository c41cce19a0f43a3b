package v1alpha2

// Annotations for registry logins.
const (
	// AnnotationImagePullSecret is "true" on a Secret that holds a registry login. Every ServiceAccount in its
	// namespace then names it in imagePullSecrets. Its copies carry the annotation too.
	AnnotationImagePullSecret = "hnc.x-k8s.io/image-pull-secret"
	// AnnotationAddedPullSecrets on a ServiceAccount lists the imagePullSecrets that Espalier added, sorted and joined by commas.
	AnnotationAddedPullSecrets = "hnc.x-k8s.io/added-pull-secrets"
)

// Limits on registry logins.
const (
	// MaxPullSecrets is the most entries that Espalier adds to a ServiceAccount.
	MaxPullSecrets = 16
	// MaxOwnPullSecrets is the most entries of its own that a ServiceAccount can have, and still get Espalier's.
	MaxOwnPullSecrets = 64
)

// The manager's names when it writes to a ServiceAccount for its pull secrets.
const (
	// FieldManagerPullSecretsWebhook sends an empty patch, which the mutating webhook fills in.
	FieldManagerPullSecretsWebhook = "espalier-pull-secrets-webhook"
	// FieldManagerPullSecrets writes the entries when the webhook has not. It leaves managedFields again at once.
	FieldManagerPullSecrets = "espalier-pull-secrets"
)
