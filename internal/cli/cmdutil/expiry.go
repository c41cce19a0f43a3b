package cmdutil

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/snapshot"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// TTLFlag returns a flag value for a ttl. An empty one is refused unless the flag can remove a ttl,
// because an unset shell variable must not make a namespace that never expires.
func TTLFlag(ttl *api.Duration, mayBeEmpty bool) pflag.Value {
	return FuncFlag("duration", func(text string) error {
		if *ttl = api.Duration(text); text == "" && mayBeEmpty {
			return nil
		}
		_, err := policy.ParseTTL(*ttl)
		return err
	})
}

// TimeLeft describes an expiresAt, as in "in 2d3h" or "5m ago".
func TimeLeft(expiresAt *metav1.Time, now time.Time) string {
	switch {
	case expiresAt == nil:
		return "<none>"
	case expiresAt.Time.Before(now):
		return duration.HumanDuration(now.Sub(expiresAt.Time)) + " ago"
	}
	return "in " + duration.HumanDuration(expiresAt.Sub(now))
}

// Expiries returns when these namespaces expire, by name. It reads the anchors that the nodes lack,
// and asks the manager about those that the user may not read.
func (s *Session) Expiries(ctx context.Context, nodes ...tree.Node) (map[string]*metav1.Time, error) {
	expiries, parents := map[string]*metav1.Time{}, sets.New[string]()
	var lackAnchor []tree.Node
	for _, node := range nodes {
		expiries[node.Name] = node.ExpiresAt()
		if parent := node.SubnamespaceOf(); parent != "" && node.Anchor == nil {
			lackAnchor = append(lackAnchor, node)
			parents.Insert(parent)
		}
	}

	var mu sync.Mutex
	forbidden, ofAnchors := &snapshot.Forbidden{}, map[types.NamespacedName]*metav1.Time{}
	err := forbidden.ForEachNamespace(ctx, api.ResourceAnchors, sets.List(parents), func(ctx context.Context, parent string) error {
		var anchors api.SubnamespaceAnchorList
		err := s.Client.List(ctx, &anchors, client.InNamespace(parent))
		mu.Lock()
		defer mu.Unlock()
		for _, anchor := range anchors.Items {
			ofAnchors[client.ObjectKeyFromObject(&anchor)] = anchor.Status.ExpiresAt
		}
		return err
	})
	var hidden []string
	for _, node := range lackAnchor {
		expiries[node.Name] = ofAnchors[types.NamespacedName{Namespace: node.SubnamespaceOf(), Name: node.Name}]
		if forbidden.Has(api.ResourceAnchors, node.SubnamespaceOf()) {
			hidden = append(hidden, node.Name)
		}
	}
	for names := range slices.Chunk(hidden, api.MaxReviewNamespaces) {
		answer, err := s.Review(ctx, api.SelfNamespaceReviewSpec{Names: names})
		if err != nil {
			s.Warnf("it is not known whether %s expires: %v", FirstFew(hidden), err)
			break
		}
		for _, namespace := range answer.Namespaces {
			expiries[namespace.Name] = namespace.ExpiresAt
		}
	}
	return expiries, err
}
