package chart

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/espalier-k8s/espalier/internal/admission"
	"github.com/espalier-k8s/espalier/internal/kinds"
	"github.com/espalier-k8s/espalier/internal/propagate"
)

// facts returns what admission's rule for Addons needs from the caches. The manager's writes skip the webhook, so it asks the rule itself.
func (c *Controller) facts() admission.Facts {
	f := admission.Facts{
		Graph: c.View, Names: c.View.Names, Settings: c.View.Settings(), Addons: c.addons, Copier: c.Kinds.Copier, Now: metav1.NewTime(c.Clock.Now()),
	}
	for _, watched := range c.Kinds.Current().Watched {
		f.Watched = append(f.Watched, admission.WatchedKind{Rule: watched.Rule, Cache: watched.Objects})
	}
	return f
}

// gather makes the reads that the rule calls for.
func (c *Controller) gather(ctx context.Context) admission.Gather {
	var catalog propagate.Catalog
	return func(reads admission.Reads) (admission.Facts, error) {
		if _, err := c.View.Refresh(ctx, "", reads.Ancestry...); err != nil {
			return admission.Facts{}, err
		}
		for _, key := range reads.Objects {
			if watched, found := c.Kinds.Current().Find(key.Kind.GroupResource()); found {
				if err := watched.Refresh(ctx, key.Namespace, key.Name); err != nil {
					return admission.Facts{}, err
				}
			}
		}
		if reads.Catalog {
			catalog = c.Kinds.Catalog()
		}
		f := c.facts()
		f.Catalog = catalog
		// Whoever may write in the manager's namespace can act as the manager, and so has no rights to prove.
		f.Rights = slices.Repeat([]bool{true}, len(reads.Rights))
		for _, key := range reads.Lists {
			f.Lists = append(f.Lists, c.list(ctx, key))
		}
		for _, object := range reads.DryRuns {
			f.DryRuns = append(f.DryRuns, c.Write.Client.Create(ctx, object, client.DryRunAll, client.FieldValidation(metav1.FieldValidationStrict)))
		}
		return f, ctx.Err()
	}
}

func (c *Controller) list(ctx context.Context, key admission.ObjectKey) admission.Listing {
	objects, err := c.Kinds.Open(key.Kind)
	var listed []*propagate.Object
	if err == nil {
		listed, _, err = objects.List(ctx, client.InNamespace(key.Namespace), kinds.OwnObjects())
	}
	listing := admission.Listing{Kind: key.Kind, Objects: propagate.Objects{}, Err: err}
	for _, object := range listed {
		listing.Objects.Add(object)
	}
	return listing
}
