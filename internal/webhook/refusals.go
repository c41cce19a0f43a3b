package webhook

import (
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// logRefusal writes the audit line for a request that this replica has refused.
func (r *request) logRefusal(refusal *metav1.Status) {
	log := r.hooks.Audit
	// A review changes nothing. A charge to a quota names no user, and the API server repeats it.
	if r.Resource.Resource == api.ResourceReviews || r.Resource.Resource == "resourcequotas" && r.SubResource == "status" {
		log = log.V(1)
	}
	switch r.Resource.Resource {
	case api.ResourceAnchors:
		log = log.WithValues("namespace", tree.Clip(r.Name), "parent", r.Namespace)
	case "namespaces":
		log = log.WithValues("namespace", tree.Clip(r.Name))
	default:
		log = log.WithValues("namespace", r.Namespace, "name", tree.Clip(r.Name))
	}
	reason, message := string(refusal.Reason), tree.Clip(refusal.Message)
	if refusal.Code != http.StatusUnprocessableEntity && refusal.Details != nil && len(refusal.Details.Causes) > 0 {
		reason = string(refusal.Details.Causes[0].Type)
	}
	// The refusal of an Addon can quote its objects, which may be Secrets.
	if r.Resource.Resource == api.ResourceAddons {
		message = ""
	}
	log.Info("Request refused", "action", "refuse", "user", r.UserInfo.Username, "operation", r.Operation, "resource", r.Resource.Resource,
		"dryRun", r.isDryRun(), "reason", reason, "message", message)
}
