package soak

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/espalier-k8s/espalier/test/soak/model"
)

// ownEntriesKey is where a user notes the imagePullSecrets that she gave an account, for the witness.
const ownEntriesKey = "soak.example/own-entries"

// someLogin picks from few names, so that namespaces and accounts often share one.
func (r *run) someLogin() string { return fmt.Sprint(model.LoginPrefix, r.dice.IntN(4)) }

// pulls annotates most logins as pull secrets.
func (r *run) pulls(ref model.Ref) bool {
	return strings.HasPrefix(ref.Name, model.LoginPrefix) && !r.chance(4)
}

func (r *run) newLogin() []request {
	name, found := r.namespace(func(name string) bool { return len(r.world.Children(name)) > 0 })
	if !found {
		return nil
	}
	return r.createSource(model.Ref{Resource: model.Secrets, Namespace: name, Name: r.someLogin()})
}

// setAccount makes a ServiceAccount, or replaces the entries of one. Only a new account lists a login that it did not have,
// because a patch cannot show whether it means an entry that the manager has added.
func (r *run) setAccount() []request {
	name, _ := r.namespace(anywhere)
	ref := model.Ref{Resource: model.Accounts, Namespace: name, Name: oneOf(r, "default", "app", "job")}
	own := []string{fmt.Sprint("own-", r.sent+1)}
	switch {
	case r.cluster[ref] != nil:
		own = append(own, r.world.Accounts[ref]...)
	case ref == model.DefaultAccount(name):
		return nil
	default:
		own = append(own, r.someLogin())
	}
	own = slices.DeleteFunc(own, func(string) bool { return r.chance(4) })
	return []request{{
		user: r.actor(name), ref: ref, detail: fmt.Sprint(own),
		write: edit(func(account *corev1.ServiceAccount) {
			metav1.SetMetaDataAnnotation(&account.ObjectMeta, ownEntriesKey, strings.Join(own, ","))
			account.ImagePullSecrets = nil
			for _, entry := range own {
				account.ImagePullSecrets = append(account.ImagePullSecrets, corev1.LocalObjectReference{Name: entry})
			}
		}),
		effect: func(w *model.World) { w.Accounts[ref] = own },
	}}
}
