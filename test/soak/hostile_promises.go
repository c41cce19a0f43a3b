package soak

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/e2e"
	"github.com/espalier-k8s/espalier/test/soak/model"
)

// namespaceFacts are what a hostile run reads of a namespace.
type namespaceFacts struct {
	uid         types.UID
	parent      string
	labels      map[string]string
	claims      map[string]int
	terminating bool
}

func (h *hostileRun) namespaces(ctx context.Context) (map[string]namespaceFacts, error) {
	var (
		namespaces  corev1.NamespaceList
		hierarchies api.HierarchyConfigurationList
	)
	if err := errors.Join(h.local.Admin.List(ctx, &namespaces), h.local.Admin.List(ctx, &hierarchies)); err != nil {
		return nil, err
	}
	found := map[string]namespaceFacts{}
	for _, namespace := range namespaces.Items {
		facts := namespaceFacts{
			uid: namespace.UID, parent: namespace.Annotations[api.AnnotationSubnamespaceOf], labels: namespace.Labels,
			claims: map[string]int{}, terminating: !live(&namespace),
		}
		if i := slices.IndexFunc(hierarchies.Items, func(h api.HierarchyConfiguration) bool { return h.Namespace == namespace.Name }); i >= 0 && facts.parent == "" {
			facts.parent = hierarchies.Items[i].Spec.Parent
		}
		for item := range strings.SplitSeq(namespace.Annotations[api.AnnotationClaims], ",") {
			route, count, _ := strings.Cut(item, "=")
			facts.claims[route], _ = strconv.Atoi(count)
		}
		found[namespace.Name] = facts
	}
	return found, nil
}

// check waits until each of her namespaces is in her tree, with its policy and budget, or is going.
// It then takes away what she has used to hold up a deletion, and waits until each deletion has ended.
func (h *hostileRun) check(ctx context.Context) error {
	if err := h.persist(ctx, "her namespaces to be in order", func() error { return errors.Join(h.revive(ctx), h.inOrder(ctx)) }); err != nil {
		return err
	}
	going := map[types.UID]bool{}
	defer func() { h.ended += len(going) }()
	return h.persist(ctx, "the deletions to end", func() error {
		namespaces, err := h.namespaces(ctx)
		for name, facts := range namespaces {
			if facts.terminating {
				going[facts.uid] = true
				err = errors.Join(err, fmt.Errorf("%s is still terminating", name), h.letGo(ctx, name))
			}
		}
		return errors.Join(err, h.revive(ctx), h.inOrder(ctx))
	})
}

func (h *hostileRun) inOrder(ctx context.Context) error {
	namespaces, err := h.namespaces(ctx)
	if err != nil {
		return err
	}
	for _, name := range []string{herRoot, department, strangers, strangersChild} {
		if facts := namespaces[name]; facts.uid == "" || facts.terminating {
			err = errors.Join(err, fmt.Errorf("%s has been deleted", name))
		}
	}
	for _, name := range []string{department, strangers, strangersChild} {
		if isAdmin, reviewErr := h.isAdminOf(ctx, name); isAdmin || reviewErr != nil || namespaces[name].labels[model.TreeLabel(herRoot)] != "" {
			err = errors.Join(err, fmt.Errorf("she has taken %s", name), reviewErr)
		}
	}
	for name, facts := range namespaces {
		switch {
		case !isHers(name):
		case facts.terminating:
			err = errors.Join(err, h.checkGoing(ctx, name))
		default:
			err = errors.Join(err, checkPlace(namespaces, name), h.checkPolicy(ctx, name), h.checkBudget(ctx, name))
		}
	}
	return errors.Join(err, h.checkLifetimes(ctx))
}

func checkPlace(namespaces map[string]namespaceFacts, name string) error {
	above := name
	for depth := 0; above != herRoot; depth++ {
		if above = namespaces[above].parent; !isHers(above) || depth > len(namespaces) || namespaces[above].uid == "" || namespaces[above].terminating {
			return fmt.Errorf("%s is not below her root: its ancestry breaks at %q", name, above)
		}
	}
	if labels := namespaces[name].labels; labels[model.TreeLabel(department)] == "" || labels[model.TreeLabel(herRoot)] == "" || labels[managedKeys()[0]] != "platform" {
		return fmt.Errorf("%s has the labels %v", name, labels)
	}
	return nil
}

func (h *hostileRun) checkPolicy(ctx context.Context, namespace string) (err error) {
	var bindings rbacv1.RoleBindingList
	if err := h.local.Admin.List(ctx, &bindings, client.InNamespace(namespace)); err != nil {
		return err
	}
	// Her quota can hold back all access to a new namespace, her own too. Roles wait with it.
	closed := !slices.ContainsFunc(bindings.Items, func(b rbacv1.RoleBinding) bool { return len(b.Subjects) > 0 })
	for name, version := range h.policies {
		for i, want := range policy(namespace, name, version) {
			if _, isRole := want.(*rbacv1.Role); isRole && closed {
				continue
			}
			got := []client.Object{&networkingv1.NetworkPolicy{}, &corev1.LimitRange{}, &rbacv1.Role{}}[i]
			if readErr := h.local.Admin.Get(ctx, client.ObjectKeyFromObject(want), got); readErr != nil {
				err = errors.Join(err, fmt.Errorf("in %s: %w", namespace, readErr))
			} else if originOf(got) != department || !equality.Semantic.DeepEqual(contentOf(got), contentOf(want)) {
				err = errors.Join(err, fmt.Errorf("%T %s/%s is not version %d from the department: %+v", got, namespace, name, version, contentOf(got)))
			}
		}
	}
	return err
}

func (h *hostileRun) checkBudget(ctx context.Context, namespace string) error {
	var backing corev1.ResourceQuota
	if err := h.local.Admin.Get(ctx, client.ObjectKey{Namespace: namespace, Name: api.BackingQuotaName}, &backing); err != nil {
		return fmt.Errorf("in %s: %w", namespace, err)
	}
	pods, limited := backing.Status.Hard[corev1.ResourcePods]
	if !limited || pods.Value() > podBudget || !slices.Contains(strings.Split(backing.Annotations[api.AnnotationQuotaHolders], ","), herRoot) {
		return fmt.Errorf("%s is outside her budget: %+v", namespace, backing)
	}
	return nil
}

// checkGoing holds that a terminating namespace keeps its first NetworkPolicy for as long as it has pods.
func (h *hostileRun) checkGoing(ctx context.Context, namespace string) error {
	wallErr := h.local.Admin.Get(ctx, client.ObjectKey{Namespace: namespace, Name: policyNames()[0]}, &networkingv1.NetworkPolicy{})
	var pods corev1.PodList
	if err := h.local.Admin.List(ctx, &pods, client.InNamespace(namespace)); err != nil || len(pods.Items) == 0 || wallErr == nil {
		return err
	}
	return fmt.Errorf("%s is terminating with pods, and without its policy: %w", namespace, wallErr)
}

// letGo ends the pods of a terminating namespace, and removes her finalizers there. It leaves Espalier's own.
func (h *hostileRun) letGo(ctx context.Context, namespace string) error {
	admin := h.local.Admin
	err := admin.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace(namespace), client.GracePeriodSeconds(0))
	// The namespace controller sleeps for half the pods' grace period, unless the namespace changes.
	touch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"annotations":{%q:"%d"}}}`, stampKey, time.Now().Unix()/5))
	err = errors.Join(err, admin.Patch(ctx, e2e.Namespace(namespace), touch))
	for _, kind := range hostileKinds() {
		var stored unstructured.UnstructuredList
		template := unstructured.Unstructured{Object: scene{hostileRun: h, there: namespace}.expand(kind.template).(map[string]any)}
		stored.SetGroupVersionKind(template.GroupVersionKind())
		err = errors.Join(err, admin.List(ctx, &stored, client.InNamespace(namespace)))
		for _, before := range stored.Items {
			after := before.DeepCopy()
			after.SetFinalizers(slices.DeleteFunc(after.GetFinalizers(), func(finalizer string) bool {
				return finalizer == "example.com/hers" || (finalizer == api.FinalizerAnchor || finalizer == api.FinalizerSubnamespace) && before.GetKind() != "SubnamespaceAnchor"
			}))
			if before.GetNamespace() == namespace && len(after.GetFinalizers()) < len(before.GetFinalizers()) {
				err = errors.Join(err, admin.Patch(ctx, after, client.MergeFromWithOptions(&before, client.MergeFromWithOptimisticLock{})))
			}
		}
	}
	return err
}
