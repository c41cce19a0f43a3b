package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
)

// preload writes objects into an empty etcd. An object's resourceVersion is the etcd revision that wrote it, so the
// revisions between two objects are spent on a key that Kubernetes does not read.
func preload(ctx context.Context, etcd *process, url string, objects []*unstructured.Unstructured) error {
	if len(objects) == 0 {
		return nil
	}
	byRevision := map[int64]*unstructured.Unstructured{}
	for _, object := range objects {
		revision, err := strconv.ParseInt(object.GetResourceVersion(), 10, 64)
		if err != nil || revision < 2 || byRevision[revision] != nil {
			return fmt.Errorf("%s %s needs a resourceVersion of its own, from 2 up, and has %q",
				object.GetKind(), object.GetName(), object.GetResourceVersion())
		}
		byRevision[revision] = object
	}
	if err := etcd.await(ctx, func(ctx context.Context) error {
		_, err := fetch(ctx, url+"/health")
		return err
	}); err != nil {
		return err
	}
	// An empty etcd is at revision 1, and each write adds one.
	last := slices.Max(slices.Collect(maps.Keys(byRevision)))
	for revision := int64(2); revision <= last; revision++ {
		entry, err := entryFor(byRevision[revision])
		if err == nil {
			err = entry.put(ctx, url)
		}
		if err != nil {
			return fmt.Errorf("writing revision %d to etcd: %w", revision, err)
		}
	}
	return nil
}

// etcdEntry is the body of a put in etcd's JSON API.
type etcdEntry struct {
	Key   []byte `json:"key"`
	Value []byte `json:"value"`
}

// entryFor encodes an object as JSON, which the API server reads for built-in kinds too. Nil gives the padding.
// It does not know the few kinds whose key is irregular, such as Services and Nodes.
func entryFor(object *unstructured.Unstructured) (etcdEntry, error) {
	if object == nil {
		return etcdEntry{Key: []byte("/padding")}, nil
	}
	resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
	if clientgoscheme.Scheme.IsGroupRegistered(resource.Group) {
		resource.Group = ""
	}
	object = object.DeepCopy()
	object.SetResourceVersion("")
	value, err := object.MarshalJSON()
	key := path.Join("/registry", resource.Group, resource.Resource, object.GetNamespace(), object.GetName())
	return etcdEntry{Key: []byte(key), Value: value}, err
}

func (e etcdEntry) put(ctx context.Context, url string) error {
	body, err := json.Marshal(e)
	if err != nil {
		return err
	}
	_, err = send(ctx, http.MethodPost, url+"/v3/kv/put", bytes.NewReader(body))
	return err
}
