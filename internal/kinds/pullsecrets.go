package kinds

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/store"
	"github.com/espalier-k8s/espalier/internal/work"
)

// PullSecrets knows the pull secrets of each namespace, whether or not Secrets are a watched kind. Every replica runs one.
// It watches the metadata of registry logins, and keeps only the annotated ones. Until there is one, it watches no account.
type PullSecrets struct {
	// Changes names a namespace that has gained or lost a pull secret.
	Changes work.Topic[string]

	watcher *Watcher
	client  client.WithWatch
	// byType has a store for each type of Secret, because a field selector cannot match either of two.
	byType map[string]*store.Store[*propagate.Object]
	inUse  atomic.Bool
}

// NewPullSecrets returns an empty cache, to be started. The client must read from the API server.
func NewPullSecrets(watcher *Watcher, live client.WithWatch) *PullSecrets {
	p := &PullSecrets{watcher: watcher, client: live, byType: map[string]*store.Store[*propagate.Object]{}}
	for _, secretType := range propagate.PullSecretTypes() {
		feed := metadataFeed(propagate.Secrets(), annotatedOnly{live})
		feed.Only, feed.Changed = []client.ListOption{client.MatchingFields{"type": secretType}}, p.changed
		feed.Summarize = func(secret client.Object) *propagate.Object { return propagate.SummarizePullSecret(secret) }
		feed.StateChanged = func() { watcher.wake(false) }
		p.byType[secretType] = store.New(feed)
	}
	return p
}

func metadataFeed(kind propagate.Kind, live client.WithWatch) store.Feed[*propagate.Object] {
	const pageSize = 500
	object, list := &metav1.PartialObjectMetadata{}, &metav1.PartialObjectMetadataList{}
	object.SetGroupVersionKind(kind.GroupVersionKind())
	list.SetGroupVersionKind(kind.GroupVersionKind().GroupVersion().WithKind(kind.Name + "List"))
	return store.Feed[*propagate.Object]{Name: kind.String(), Client: live, Object: object, List: list, PageSize: pageSize}
}

// Start runs the watches until ctx ends.
func (p *PullSecrets) Start(ctx context.Context) error {
	var running sync.WaitGroup
	defer running.Wait()
	for _, secrets := range p.byType {
		running.Go(func() { secrets.Run(ctx) })
	}
	// The last pull secret may have gone while no replica ran, so look once for the entries that it left.
	accounts := store.New(metadataFeed(propagate.ServiceAccounts(), p.client))
	_ = wait.PollUntilContextCancel(ctx, 5*time.Second, true, func(ctx context.Context) (bool, error) {
		_, err := accounts.ForEachLive(ctx, nil, func(account client.Object) {
			if _, found := account.GetAnnotations()[api.AnnotationAddedPullSecrets]; found {
				p.watchAccounts()
			}
		})
		return err == nil || p.InUse(), nil
	})
	return nil
}

func (p *PullSecrets) changed(before, after *propagate.Object) {
	if before == nil {
		p.watchAccounts()
		p.Changes.Publish(after.Namespace)
	} else if after == nil || before.Terminating != after.Terminating || before.Origin != after.Origin {
		p.Changes.Publish(before.Namespace)
	}
}

// watchAccounts is never undone, or a tenant could have every account listed again by switching an annotation off and on.
func (p *PullSecrets) watchAccounts() {
	p.inUse.Store(true)
	p.watcher.Require(propagate.MarkPullSecret, propagate.ServiceAccounts().GroupKind())
}

// InUse reports whether this replica has seen a pull secret, or an entry for one.
func (p *PullSecrets) InUse() bool { return p.inUse.Load() }

// State reports whether the pull secrets have been listed, and if not, whether the first attempt is still running.
// Until they are listed, the absence of one means nothing.
func (p *PullSecrets) State() (listed, loading bool) {
	listed = true
	for _, secrets := range p.byType {
		listed, loading = listed && secrets.Synced(), loading || secrets.Loading()
	}
	return listed, loading
}

// In returns the pull secrets of a namespace. It includes those that this replica has only just written.
func (p *PullSecrets) In(namespace string) (found []*propagate.Object) {
	var byName map[string]bool
	collect := func(secrets propagate.Inventory) {
		for secret := range secrets.In(namespace) {
			if secret.PullSecret && !byName[secret.Name] {
				if byName == nil {
					byName = map[string]bool{}
				}
				byName[secret.Name], found = true, append(found, secret)
			}
		}
	}
	if watched, isWatched := p.watcher.Current().Find(propagate.Secrets().GroupResource()); isWatched {
		collect(watched)
	}
	for _, secrets := range p.byType {
		collect(secrets)
	}
	return found
}

// Refresh lists a namespace's pull secrets live, so that In misses none.
func (p *PullSecrets) Refresh(ctx context.Context, namespace string) (err error) {
	for secretType, secrets := range p.byType {
		err = errors.Join(err, secrets.RefreshAll(ctx, client.InNamespace(namespace), client.MatchingFields{"type": secretType}))
	}
	return err
}

// annotatedOnly selects Secrets by the annotation, which the API server cannot do. OpenShift has a registry login for
// every account, and those must take no memory.
type annotatedOnly struct{ client.WithWatch }

func (c annotatedOnly) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	err := c.WithWatch.List(ctx, list, options...)
	if page, ok := list.(*metav1.PartialObjectMetadataList); ok {
		page.Items = slices.DeleteFunc(page.Items, func(secret metav1.PartialObjectMetadata) bool { return !propagate.AsksToPull(&secret) })
	}
	return err
}

func (c annotatedOnly) Watch(ctx context.Context, list client.ObjectList, options ...client.ListOption) (apiwatch.Interface, error) {
	all, err := c.WithWatch.Watch(ctx, list, options...)
	if err != nil {
		return nil, err
	}
	return apiwatch.Filter(all, func(event apiwatch.Event) (apiwatch.Event, bool) {
		if secret, ok := event.Object.(metav1.Object); ok && event.Type != apiwatch.Bookmark && !propagate.AsksToPull(secret) {
			event.Type = apiwatch.Deleted
		}
		return event, true
	}), nil
}
