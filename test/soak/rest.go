package soak

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/soak/model"
)

// await polls the cluster until it passes a check, and keeps the replicas running meanwhile.
func (r *run) await(ctx context.Context, what string, check func() error) error {
	var failure error
	err := wait.PollUntilContextTimeout(ctx, 250*time.Millisecond, patience, true, func(context.Context) (bool, error) {
		if err := errors.Join(r.look(ctx), r.revive(ctx)); err != nil {
			return false, err
		}
		failure = check()
		return failure == nil, nil
	})
	if wait.Interrupted(err) {
		return fmt.Errorf("waited %s for %s: %w", patience, what, failure)
	}
	return err
}

// rest waits until the cluster equals the model, and then until the manager has written nothing for so long.
func (r *run) rest(ctx context.Context, silence time.Duration) error {
	if err := r.rescueAll(ctx); err != nil {
		return err
	}
	if err := r.await(ctx, "the cluster to equal the model", r.compare); err != nil {
		return err
	}
	r.journal.note(fmt.Sprintf("the cluster equals the model: %d namespaces, %d objects", len(r.world.Namespaces), len(r.facts())))
	for _, name := range r.world.Where(r.world.ShortLived) {
		r.journal.end(name, "was stopped by "+string(r.world.Obstacle(name)))
	}
	// A status can lag behind what it reports, and the reservations of a killed replica take a while to expire.
	for deadline := time.Now().Add(patience); ; {
		writes, err := r.writesDuring(ctx, silence)
		switch {
		case err != nil:
			return err
		case len(writes) == 0 && r.compare() == nil:
			r.witness.rest(r.world)
			return nil
		case time.Now().After(deadline):
			return errors.Join(fmt.Errorf("for %s the manager has not come to rest; it last wrote %v", patience, writes), r.compare())
		}
	}
}

func (r *run) rescueAll(ctx context.Context) error {
	if err := r.await(ctx, "moves, deletions and expiries to finish", func() error {
		r.followExpiries()
		if expiring := r.world.Expiring(); len(expiring) > 0 {
			return fmt.Errorf("%q should have expired", expiring)
		}
		if len(r.holds) > 0 {
			return fmt.Errorf("some are still under way at %q", r.holds[0].namespaces)
		}
		return nil
	}); err != nil {
		return errors.Join(err, r.compare())
	}
	// Becoming a root cannot be refused for a collision.
	for _, orphan := range r.world.Where(func(name string) bool { return r.world.Namespaces[name].Orphan }) {
		if err := r.insist(ctx, "rescue orphan", setParent(operator, orphan, "")); err != nil {
			return err
		}
	}
	return nil
}

// writesDuring lets a period pass, and returns what the manager sent in it, certificates apart.
func (r *run) writesDuring(ctx context.Context, period time.Duration) ([]cluster.Write, error) {
	start := time.Now()
	if err := r.await(ctx, "the time to pass", func() error {
		if left := period - time.Since(start); left > 0 {
			return fmt.Errorf("%s are left", left)
		}
		return nil
	}); err != nil {
		return nil, err
	}
	return r.writesSince(start)
}

func (r *run) writesSince(start time.Time) ([]cluster.Write, error) {
	writes, err := r.local.ManagerWrites()
	return slices.DeleteFunc(writes, func(w cluster.Write) bool {
		return w.Time.Before(start) || w.Name == certificateSecret || strings.HasSuffix(w.Resource, "webhookconfigurations")
	}), err
}

// compare returns each difference between the cluster and the model's facts.
func (r *run) compare() error {
	want, got := r.world.Facts(r.leftovers()), r.facts()
	all := maps.Clone(got)
	maps.Copy(all, want)
	var differences []error
	for _, ref := range model.Sorted(all) {
		wanted, isWanted := want[ref]
		found, isFound := got[ref]
		switch {
		case !isFound:
			differences = append(differences, fmt.Errorf("%s is missing: %s", ref, wanted))
		case !isWanted:
			differences = append(differences, fmt.Errorf("%s should not be there: %s", ref, found))
		case wanted.String() != found.String():
			differences = append(differences, fmt.Errorf("%s differs:\n  model:   %s\n  cluster: %s", ref, wanted, found))
		}
	}
	return errors.Join(differences...)
}

// facts describes the cluster in the model's terms. It leaves out what the cluster began with, what Kubernetes puts
// in every namespace, and the copies of ignored kinds.
func (r *run) facts() map[model.Ref]model.Fact {
	facts := map[model.Ref]model.Fact{}
	for name := range r.world.Namespaces {
		facts[model.HierarchyRef(name)] = model.Fact{}
	}
	for ref, object := range r.cluster {
		namespace := ref.Namespace
		if ref.Resource == model.Namespaces {
			namespace = ref.Name
		}
		if r.ignored(ref) || ref.Name == "kube-root-ca.crt" || slices.Contains(r.bystanders, namespace) && ref.Resource != model.Addons {
			continue
		}
		if addon := object.GetLabels()[api.LabelAddon]; addon != "" && !model.IsHomeSource(ref.Name) {
			ref = model.PlacedRef(ref.Resource, namespace, addon)
		}
		facts[ref] = factOf(object)
	}
	return facts
}

func (r *run) ignored(ref model.Ref) bool {
	return originOf(r.cluster[ref]) != "" && r.world.Rules[ref.Resource].Mode == model.Ignore
}

// leftovers are the stored copies that need not follow a source: those of an ignored kind, and those from a home.
func (r *run) leftovers() map[model.Ref]model.Source {
	copies := map[model.Ref]model.Source{}
	for ref, object := range r.cluster {
		if r.ignored(ref) || model.IsHomeSource(ref.Name) {
			copies[ref] = model.Source{Value: valueOf(object), Pull: object.GetAnnotations()[model.PullAnnotation] != ""}
		}
	}
	return copies
}

// restartAtRest replaces every replica, and holds that the new ones write nothing at all.
func (r *run) restartAtRest(ctx context.Context, silence time.Duration) error {
	start := time.Now()
	r.journal.fault("kill -9 every replica at rest")
	r.local.KillAll()
	if err := r.revive(ctx); err != nil {
		return err
	}
	if _, err := r.local.Leader(ctx); err != nil {
		return err
	}
	if _, err := r.writesDuring(ctx, silence); err != nil {
		return err
	}
	writes, err := r.writesSince(start)
	if len(writes) > 0 {
		return fmt.Errorf("after a restart at rest the manager wrote %v", writes)
	}
	return errors.Join(err, r.compare())
}
