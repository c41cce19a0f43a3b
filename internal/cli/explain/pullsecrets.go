package explain

import (
	"context"
	"fmt"
	"slices"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/preview"
	"github.com/espalier-k8s/espalier/internal/cli/snapshot"
	"github.com/espalier-k8s/espalier/internal/propagate"
)

const podNote = "A pod that names imagePullSecrets of its own gets none of these, and a pod keeps those that it was created with."

// PullSecret says why ServiceAccounts name a Secret in imagePullSecrets, or why they do not.
type PullSecret struct {
	Name   string `json:"name"`
	Detail string `json:"detail"`
}

// pullSecrets are those of one namespace.
type pullSecrets struct {
	managed, hidden bool
	secrets         []*propagate.Object
	chosen, leftOut []string
}

func readPullSecrets(ctx context.Context, snap *snapshot.Snapshot, to *propagate.Destination) (p pullSecrets, err error) {
	p.managed = to.Managed
	p.secrets, p.hidden, err = snap.ListPullSecrets(ctx, to.Self().Name)
	p.chosen, p.leftOut = propagate.ChoosePullSecrets(to.Lineage, p.secrets)
	return p, err
}

// why says what makes a Secret a pull secret of the namespace.
func (p pullSecrets) why(name string) string {
	secret := p.secrets[slices.IndexFunc(p.secrets, func(secret *propagate.Object) bool { return secret.Name == name })]
	if secret.Origin == (propagate.Origin{}) {
		return "the namespace's own Secret is annotated " + api.AnnotationImagePullSecret
	}
	return fmt.Sprintf("the Secret from %s is annotated %s", preview.Source(secret.Origin), api.AnnotationImagePullSecret)
}

// ofNamespace explains each pull secret.
func (p pullSecrets) ofNamespace() (all []PullSecret) {
	for _, name := range p.chosen {
		all = append(all, PullSecret{name, "every ServiceAccount gets it, because " + p.why(name)})
	}
	for _, name := range p.leftOut {
		all = append(all, PullSecret{name, fmt.Sprintf("no ServiceAccount gets it, because the namespace has more than %d pull secrets", api.MaxPullSecrets)})
	}
	return all
}

// ofAccount explains the entries that Espalier has added to an account, or should have.
func (p pullSecrets) ofAccount(account propagate.Account) (all []PullSecret) {
	for _, name := range p.chosen {
		detail := "the manager has yet to add it; " + p.why(name)
		switch {
		case account.Crowded:
			detail = fmt.Sprintf("it is not added, because the account has more than %d entries of its own", api.MaxOwnPullSecrets)
		case slices.Contains(account.Own, name):
			detail = "the account names it itself, so it stays whatever happens to the Secret"
		case slices.Contains(account.Added, name):
			detail = "Espalier added it, because " + p.why(name)
		}
		all = append(all, PullSecret{name, detail})
	}
	gone := "Espalier added it, but it is no longer a pull secret here; the manager has yet to take it out"
	switch {
	case !p.managed:
		gone = "Espalier added it, but the namespace is no longer managed"
	case p.hidden:
		gone = "Espalier added it for a Secret that is annotated " + api.AnnotationImagePullSecret + "; you may not list the Secrets here"
	}
	for _, name := range account.Added {
		if !slices.Contains(p.chosen, name) {
			all = append(all, PullSecret{name, gone})
		}
	}
	return all
}

// explainPullSecrets returns what concerns one object, which may be nil.
func explainPullSecrets(ctx context.Context, snap *snapshot.Snapshot, to *propagate.Destination, kind propagate.Kind, object *propagate.Object) ([]PullSecret, error) {
	if object == nil || kind != propagate.ServiceAccounts() && !object.PullSecret {
		return nil, nil
	}
	secrets, err := readPullSecrets(ctx, snap, to)
	if object.PullSecret {
		return slices.DeleteFunc(secrets.ofNamespace(), func(secret PullSecret) bool { return secret.Name != object.Name }), err
	}
	return secrets.ofAccount(object.Entries()), err
}

func pullSecretLines(secrets []PullSecret) (lines []string) {
	for _, secret := range secrets {
		lines = append(lines, secret.Name+": "+secret.Detail)
	}
	if len(lines) > 0 {
		lines = append(lines, podNote)
	}
	return lines
}
