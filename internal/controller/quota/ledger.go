package quota

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/singleflight"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/quota"
	"github.com/espalier-k8s/espalier/internal/store"
)

const recordKey = "ledger.json"

// ledgerClient watches and writes the ConfigMap that holds the ledger.
type ledgerClient struct {
	client client.Client
	key    client.ObjectKey
	cached *store.Store[*storedLedger]
	making singleflight.Group
}

// storedLedger is one version of the ConfigMap.
type storedLedger struct {
	quota.Ledger
	metav1.ObjectMeta

	// damage says why the ConfigMap holds no ledger that can be read.
	damage error
}

// newLedgerClient calls changed with each new version of the ledger.
func newLedgerClient(c client.WithWatch, namespace string, changed func(quota.Ledger)) *ledgerClient {
	return &ledgerClient{client: c, key: client.ObjectKey{Namespace: namespace, Name: api.QuotaLedgerName}, cached: store.New(store.Feed[*storedLedger]{
		Name: "the quota ledger", Client: c, Object: &corev1.ConfigMap{}, List: &corev1.ConfigMapList{}, Summarize: decodeLedger,
		Only:    []client.ListOption{client.InNamespace(namespace), client.MatchingFields{metav1.ObjectNameField: api.QuotaLedgerName}},
		Changed: func(_, after *storedLedger) { changed(cmp.Or(after, &storedLedger{}).Ledger) },
	})}
}

func decodeLedger(object client.Object) *storedLedger {
	stored, _ := object.(*corev1.ConfigMap)
	ledger, err := quota.DecodeLedger(stored.Data[recordKey], stored.UID)
	if err != nil {
		err = fmt.Errorf("%w; an operator can delete the ConfigMap, which is then made again", err)
	}
	return &storedLedger{Ledger: ledger, ObjectMeta: stored.ObjectMeta, damage: err}
}

// last returns the ledger as it was last seen, or nil if that cannot be used.
func (c *ledgerClient) last() *storedLedger {
	if stored := c.cached.Get(c.key.Namespace, c.key.Name); stored != nil && stored.damage == nil {
		return stored
	}
	return nil
}

// read reads the ledger live.
func (c *ledgerClient) read(ctx context.Context) (*storedLedger, error) {
	object := &corev1.ConfigMap{}
	if err := c.client.Get(ctx, c.key, object); err != nil {
		return nil, err
	}
	stored := decodeLedger(object)
	return stored, stored.damage
}

// replace stores next, unless the ledger has changed since previous was read.
func (c *ledgerClient) replace(ctx context.Context, previous *storedLedger, next quota.Ledger) error {
	text, err := next.Encode(previous.UID)
	if err != nil {
		return err
	}
	stored := &corev1.ConfigMap{ObjectMeta: *previous.DeepCopy(), Data: map[string]string{recordKey: text}}
	// An empty entry turns field tracking off, which would cost the API server more than the write itself.
	stored.ManagedFields = []metav1.ManagedFieldsEntry{{}}
	if err := c.client.Update(ctx, stored); err != nil {
		return err
	}
	c.cached.Observe(stored)
	return nil
}

// readOrRemake reads the ledger, and creates it again if somebody has deleted it. It waits only briefly for that: a create needs
// one of the API server's five quota workers, and all five may be waiting for this batch.
func (c *ledgerClient) readOrRemake(ctx context.Context) (*storedLedger, error) {
	const patience = 200 * time.Millisecond
	if ledger, err := c.read(ctx); !apierrors.IsNotFound(err) {
		return ledger, err
	}
	select {
	case made := <-c.making.DoChan("", func() (any, error) { return nil, c.ensure(context.WithoutCancel(ctx)) }):
		if made.Err != nil {
			return nil, made.Err
		}
		return c.read(ctx)
	case <-time.After(patience):
		return nil, errors.New("it was deleted, and is being made again; try again shortly")
	}
}

// ensure makes an empty ledger if there is none.
func (c *ledgerClient) ensure(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	stored := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: c.key.Namespace, Name: c.key.Name}}
	if err := c.client.Get(ctx, c.key, stored); !apierrors.IsNotFound(err) {
		return err
	}
	return client.IgnoreAlreadyExists(c.client.Create(ctx, stored))
}
