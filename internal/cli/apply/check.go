package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
)

// forecast is what a dry run found out about one object.
type forecast struct {
	outcome outcome
	// caveat says why the server could not judge the object in full.
	caveat string
}

// checker tries a plan with dry runs.
type checker struct {
	*applyCommand

	plan *plan
	// defaultNamespace stands in for a new namespace that has no ancestor yet.
	defaultNamespace string
	// unready holds the namespaces that the input makes, and that cannot be used yet.
	unready sets.Set[string]
	// changing holds the objects so far that a real run would create or change.
	changing []*object
}

// check returns a forecast for each of the plan's objects, or every refusal that a real run is sure to meet.
func (c *checker) check(ctx context.Context) ([]forecast, error) {
	defer c.Progress(fmt.Sprintf("Checking %d objects", len(c.plan.objects)))()
	var forecasts []forecast
	var problems []error
	for _, o := range c.plan.objects {
		found, err := c.checkObject(ctx, o)
		if err == nil && o.is(kindAnchor) && found.outcome != created && found.outcome != applied {
			err = c.checkStoredAnchor(ctx, o)
		} else if o.is(kindAnchor) || o.is(kindNamespace) && found.outcome == created {
			c.unready.Insert(o.GetName())
		}
		if err != nil {
			problems = append(problems, o.errorf("%w", err))
		}
		if cmdutil.IsUnanswered(err) || ctx.Err() != nil {
			return nil, errors.Join(append(problems, ctx.Err())...)
		}
		if found.outcome != unchanged && found.outcome != skipped {
			c.changing = append(c.changing, o)
		}
		forecasts = append(forecasts, found)
	}
	return forecasts, errors.Join(problems...)
}

func (c *checker) checkObject(ctx context.Context, o *object) (forecast, error) {
	switch {
	case c.plan.redundant(o):
		return forecast{outcome: skipped}, nil
	case slices.Contains(c.changing, c.plan.crds[o.kind()]):
		return forecast{applied, "not checked, since its CRD comes first"}, nil
	case c.plan.rank(o) == rankSubnamespace:
		if allowed, err := c.mayApply(ctx, o, c.standIn(o)); err != nil || !allowed {
			return forecast{}, errors.Join(err, errors.New("you may not change Namespaces; put its labels and annotations in the anchor's spec.labels and spec.annotations"))
		}
	}
	if c.unready.Has(o.home()) {
		return c.checkElsewhere(ctx, o)
	}
	result, refusal := c.send(ctx, o, true)
	if !premature(refusal) {
		return forecast{outcome: result}, refusal
	}
	switch allowed, err := c.mayApply(ctx, o, o.home()); {
	case err != nil:
		return forecast{}, err
	case !allowed && o.is(kindNamespace):
		return forecast{}, fmt.Errorf("%w; for a subnamespace, put its anchor in the input", refusal)
	case !allowed && o.GetNamespace() != "":
		return forecast{}, fmt.Errorf("%w; if %s does not exist yet, add its anchor to the input, and otherwise ask its admin for the right", refusal, o.GetNamespace())
	case allowed && slices.ContainsFunc(c.changing, func(earlier *object) bool { return c.plan.mayEnable(earlier, o) }):
		return forecast{applied, "refused until earlier objects are stored, and perhaps then too: " + refusal.Error()}, nil
	}
	return forecast{}, refusal
}

func (c *checker) checkStoredAnchor(ctx context.Context, o *object) error {
	anchor, err := c.ReadAnchor(ctx, o.GetNamespace(), o.GetName())
	if pending, failure := cmdutil.AnchorReadiness(anchor); err != nil || pending != "" || failure != nil {
		c.unready.Insert(o.GetName())
	}
	if err != nil {
		return err
	}
	return cmdutil.CheckAnchorOwnsName(anchor)
}

// standIn returns the object's namespace if that can be used, or else its nearest ancestor that can.
func (c *checker) standIn(o *object) string {
	for _, name := range c.plan.lineage(o.home()) {
		if !c.unready.Has(name) {
			return name
		}
	}
	return c.defaultNamespace
}

// checkElsewhere checks an object whose namespace cannot be used yet, by a dry run in an ancestor.
func (c *checker) checkElsewhere(ctx context.Context, o *object) (forecast, error) {
	standIn := c.standIn(o)
	found := forecast{applied, fmt.Sprintf("checked in %s, since %s is not ready yet", standIn, o.home())}
	trial := o.DeepCopy()
	if !o.is(kindNamespace) {
		trial.SetNamespace(standIn)
	}
	// Create it, because an apply would merge it with any object of that name in the ancestor.
	err := c.Client.Create(cmdutil.WithoutWarnings(ctx), trial, client.DryRunAll, strict)
	newName := o.is(kindAnchor) && o.text("spec", "claim", "uid") == ""
	switch {
	case cmdutil.IsUnanswered(err), malformed(err), newName && apierrors.HasStatusCause(err, api.RefusalNameTaken) && !c.anchored(ctx, o):
		return found, err
	case newName && apierrors.IsAlreadyExists(err):
		return found, fmt.Errorf("%s has an anchor of this name already; choose another name, or use kubectl hns move", standIn)
	case apierrors.IsForbidden(err):
		// This is only a warning, because an add-on may give the right in the new namespace.
		if allowed, err := c.mayApply(ctx, o, standIn); err == nil && !allowed {
			c.Warnf("you may not write %s in %s, so %s is likely to be refused", o.resource, standIn, o.String())
		}
	}
	return found, nil
}

// anchored reports whether an anchor is stored already, as it can be below a namespace that is not Ready at the moment.
func (c *checker) anchored(ctx context.Context, o *object) bool {
	_, err := c.ReadAnchor(ctx, o.GetNamespace(), o.GetName())
	return err == nil
}

func (c *checker) mayApply(ctx context.Context, o *object, namespace string) (bool, error) {
	return c.CanI(ctx, authorizationv1.ResourceAttributes{Verb: "patch", Group: o.kind().Group, Resource: o.resource, Namespace: namespace, Name: o.GetName()})
}

// malformed reports whether the server refused an object for its own fields, and so would in any namespace.
func malformed(err error) bool {
	answer, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		return false
	}
	// A policy or a webhook can answer with the same HTTP codes, but gives no reason or names no field.
	status := answer.Status()
	return status.Reason == metav1.StatusReasonBadRequest || status.Reason == metav1.StatusReasonInvalid && status.Details != nil &&
		slices.ContainsFunc(status.Details.Causes, func(cause metav1.StatusCause) bool { return cause.Field != "" })
}

// premature reports whether a refusal may only mean that something the object needs is not in effect yet.
func premature(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsNotFound(err) ||
		apierrors.HasStatusCause(err, api.RefusalParentMissing) || apierrors.HasStatusCause(err, api.RefusalRacingMove)
}
