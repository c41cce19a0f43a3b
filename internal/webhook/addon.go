package webhook

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/addon"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// Addons is what admission knows of the add-ons in effect.
type Addons interface {
	Set() addon.Set
	// Writable reports whether the manager may write in a namespace.
	Writable(namespace string) bool
}

type addonAdmission struct {
	*Admission

	addons Addons
}

// ServeAddons serves the webhook for Addons. Call it before the server starts.
func (a *Admission) ServeAddons(addons Addons) {
	admission := addonAdmission{Admission: a, addons: addons}
	serve(a, "/validate-hnc-x-k8s-io-v1alpha2-addons", admission.validate)
	a.subtreeChecks = append(a.subtreeChecks, admission.checkMovedSubtree)
}

func (a addonAdmission) validate(ctx context.Context, r *request, before, after *api.Addon) error {
	if after == nil || before != nil && changesNothingOrDisables(before.Spec, after.Spec) {
		return nil
	}
	if before == nil {
		// It is the youngest, whatever a backup says of it.
		after.CreationTimestamp, after.Status = metav1.Now(), api.AddonStatus{}
	}
	proposed := addon.Compile(after)
	cluster := a.newAddonCluster(a.view)
	if len(proposed.Objects()) > 0 {
		cluster.catalog = a.kinds.Catalog()
	}
	// A fault that was there already, say because a CRD went, blocks no other edit.
	problems := staticProblems(proposed, cluster)
	if before != nil {
		old := staticProblems(addon.Compile(before), cluster)
		problems = slices.DeleteFunc(problems, func(problem *field.Error) bool {
			return slices.ContainsFunc(old, func(other *field.Error) bool { return other.Error() == problem.Error() })
		})
	}
	if err := invalid("Addon", after.Name, problems); err != nil {
		return err
	}
	if _, err := a.view.Refresh(ctx, proposed.HomeName(), slices.Concat(fewOf(after.Spec.Targets.Subtrees), fewOf(after.Spec.Targets.Exclude))...); err != nil {
		return err
	}
	// Before the trials, whose answers tell of objects that the writer may not be allowed to see.
	if err := a.checkWriter(ctx, r, proposed, cluster); err != nil {
		return err
	}
	targets := a.targetsOf(proposed)
	if err := a.tryObjects(ctx, r, before, proposed, cluster, targets); err != nil {
		return err
	}
	r.warnings = append(r.warnings, proposed.Warnings(a.view)...)
	if !proposed.On() {
		return nil
	}
	return a.checkEffect(ctx, r, before, proposed, cluster, targets)
}

func fewOf(names []string) []string { return names[:min(len(names), liveNamespaces)] }

// changesNothingOrDisables needs no judging: switching an add-on off must always work.
func changesNothingOrDisables(before, after api.AddonSpec) bool {
	if !after.IsEnabled() {
		before.Enabled = after.Enabled
	}
	return equality.Semantic.DeepEqual(before, after)
}

func staticProblems(proposed *addon.Addon, cluster addon.Cluster) field.ErrorList {
	problems := slices.Clone(proposed.Problems)
	for _, object := range proposed.Objects() {
		if _, err := cluster.Kind(object.Kind.GroupKind()); err != nil {
			problems = append(problems, field.Invalid(object.Path.Child("kind"), object.Kind.Kind, err.Error()))
		} else if _, err := addon.Resolve(cluster, object.Kind); err != nil {
			problems = append(problems, field.Invalid(object.Path.Child("apiVersion"), object.Kind.GroupVersion().String(), err.Error()))
		}
	}
	return problems
}

func (a addonAdmission) targetsOf(proposed *addon.Addon) (targets []tree.Lineage) {
	for _, name := range a.view.Names() {
		if lineage := a.view.Trace(name); lineage.Self().Active() && proposed.Targets(addon.Consider(lineage)) {
			targets = append(targets, lineage)
		}
	}
	return targets
}

// tryObjects has the API server judge each new object, by a dry run in one namespace.
func (a addonAdmission) tryObjects(ctx context.Context, r *request, before *api.Addon, proposed *addon.Addon, cluster addon.Cluster, targets []tree.Lineage) error {
	objects := proposed.Objects()
	if before != nil {
		old := addon.Compile(before).Objects()
		objects = slices.DeleteFunc(objects, func(object *addon.Template) bool { return slices.ContainsFunc(old, object.Equal) })
	}
	if len(objects) == 0 {
		return nil
	}
	ground, found := a.trialGround(targets)
	if !found {
		r.warn("there is no namespace yet in which to try spec.objects, so they were not checked")
		return nil
	}
	answers := make([]error, len(objects))
	var trials errgroup.Group
	trials.SetLimit(liveNamespaces)
	for i, object := range objects {
		trials.Go(func() error {
			body := propagate.InNamespace(object.Render(proposed.VariablesIn(ground)), ground.Self().Name)
			answers[i] = a.client.Create(ctx, body, client.DryRunAll, client.FieldValidation(metav1.FieldValidationStrict))
			return ctx.Err()
		})
	}
	if err := trials.Wait(); err != nil {
		return err
	}
	var problems field.ErrorList
	for i, object := range objects {
		switch answer := answers[i]; {
		case client.IgnoreAlreadyExists(answer) == nil:
		case malformed(answer):
			problems = append(problems, problemsOf(object.Path, answer)...)
		case apierrors.IsForbidden(answer) && strings.Contains(answer.Error(), "cannot create resource"):
			kind, _ := cluster.Kind(object.Kind.GroupKind())
			r.warn("%s was not checked, and is not placed until the manager may write %s. To grant it, run: %s", object.Path, kind, kind.GrantCommand())
		default:
			r.warn("%s could not be created in %q in a dry run: %v", object.Path, ground.Self().Name, answer)
		}
	}
	return invalid("Addon", proposed.Name, problems)
}

// trialGround prefers a target, and of those the shortest name, with which the fewest values come out too long.
func (a addonAdmission) trialGround(targets []tree.Lineage) (tree.Lineage, bool) {
	if len(targets) > 0 {
		return slices.MinFunc(targets, func(x, y tree.Lineage) int { return len(x.Self().Name) - len(y.Self().Name) }), true
	}
	for _, name := range slices.Insert(a.view.Names(), 0, metav1.NamespaceDefault) {
		if a.addons.Writable(name) && a.view.Node(name).Active() {
			return a.view.Trace(name), true
		}
	}
	return tree.Lineage{}, false
}

// malformed tells the server's own verdict on an object from that of a policy, which may hold in one namespace only.
func malformed(answer error) bool {
	text := answer.Error()
	if strings.Contains(text, "ValidatingAdmissionPolicy") || strings.Contains(text, "admission webhook") {
		return false
	}
	return apierrors.IsInvalid(answer) || apierrors.IsBadRequest(answer)
}

func problemsOf(path *field.Path, answer error) (problems field.ErrorList) {
	if status := apierrors.APIStatus(nil); errors.As(answer, &status) && status.Status().Details != nil {
		for _, cause := range status.Status().Details.Causes {
			problems = append(problems, &field.Error{
				Type: field.ErrorTypeInvalid, Field: fmt.Sprintf("%s.%s", path, cause.Field), BadValue: field.OmitValueType{},
				Detail: strings.TrimPrefix(cause.Message, field.ErrorTypeInvalid.String()+": "),
			})
		}
	}
	if len(problems) == 0 {
		problems = append(problems, field.Invalid(path, field.OmitValueType{}, answer.Error()))
	}
	return problems
}
