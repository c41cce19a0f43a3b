package get

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"

	"github.com/espalier-k8s/espalier/internal/cli/snapshot"
	"github.com/espalier-k8s/espalier/internal/propagate"
)

// item is a listed object. For a table, it has only the object's metadata and the cells of its row.
type item struct {
	Object *unstructured.Unstructured
	Cells  []string
}

// lister lists and watches one kind. It is safe for concurrent use.
type lister struct {
	Client  rest.Interface
	Kind    propagate.Kind
	Options metav1.ListOptions
	// Table requests the server's table rows instead of whole objects.
	Table bool

	columns atomic.Pointer[[]metav1.TableColumnDefinition]
}

// newClient returns a client for a lister. The discovery client cannot be used, since it times out after 32 s.
func newClient(config *rest.Config) (rest.Interface, error) {
	config = rest.CopyConfig(config)
	config.NegotiatedSerializer = scheme.Codecs.WithoutConversion()
	return rest.UnversionedRESTClientFor(config)
}

// Columns returns the columns of the last table that was read.
func (s *lister) Columns() []metav1.TableColumnDefinition {
	return ptr.Deref(s.columns.Load(), nil)
}

func (s *lister) request(namespace string, options metav1.ListOptions) *rest.Request {
	prefix := path.Join("/apis", s.Kind.Group, s.Kind.Version)
	if s.Kind.Group == "" {
		prefix = path.Join("/api", s.Kind.Version)
	}
	accept := "application/json"
	if s.Table {
		accept += ";as=Table;v=v1;g=meta.k8s.io"
	}
	return s.Client.Get().AbsPath(prefix).NamespaceIfScoped(namespace, namespace != metav1.NamespaceAll).Resource(s.Kind.Resource).
		SetHeader("Accept", accept).SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion)
}

// List reads every page, and returns the resourceVersion to watch from.
func (s *lister) List(ctx context.Context, namespace string) (items []item, version string, err error) {
	options := s.Options
	options.Limit = snapshot.PageSize
	for {
		answer := s.request(namespace, options).Do(ctx)
		if err := answer.Error(); err != nil {
			return nil, "", err
		}
		body, _ := answer.Raw()
		page, list, err := s.decode(body)
		if err != nil {
			return nil, "", err
		}
		items = append(items, page...)
		if options.Continue = list.Continue; options.Continue == "" {
			return items, list.ResourceVersion, nil
		}
	}
}

// Watch calls changed for each change after version. It reconnects when the server closes the watch.
func (s *lister) Watch(ctx context.Context, namespace, version string, changed func(item) error) error {
	options := s.Options
	options.Watch, options.AllowWatchBookmarks, options.ResourceVersion = true, true, version
	return wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		stream, err := s.request(namespace, options).Stream(ctx)
		if err != nil {
			return false, err
		}
		defer stream.Close()
		for events := json.NewDecoder(stream); ; {
			var event metav1.WatchEvent
			if ended := events.Decode(&event) != nil; ended {
				return false, nil
			}
			if options.ResourceVersion, err = s.deliver(event, changed); err != nil {
				return false, err
			}
		}
	})
}

func (s *lister) deliver(event metav1.WatchEvent, changed func(item) error) (version string, err error) {
	if watch.EventType(event.Type) == watch.Error {
		var status metav1.Status
		if err := json.Unmarshal(event.Object.Raw, &status); err != nil {
			return "", err
		}
		return "", fmt.Errorf("the watch cannot go on; run it again: %w", apierrors.FromObject(&status))
	}
	items, list, err := s.decode(event.Object.Raw)
	if err != nil || watch.EventType(event.Type) == watch.Bookmark {
		return list.ResourceVersion, err
	}
	for _, item := range items {
		if err := changed(item); err != nil {
			return "", err
		}
	}
	return list.ResourceVersion, nil
}

// decode decodes a table, a list or one object.
func (s *lister) decode(body []byte) ([]item, metav1.ListMeta, error) {
	if s.Table {
		return s.decodeTable(body)
	}
	decoded, _, err := unstructured.UnstructuredJSONScheme.Decode(body, nil, nil)
	var items []item
	switch found := decoded.(type) {
	case *unstructured.UnstructuredList:
		for i := range found.Items {
			items = append(items, item{Object: &found.Items[i]})
		}
		return items, metav1.ListMeta{ResourceVersion: found.GetResourceVersion(), Continue: found.GetContinue()}, err
	case *unstructured.Unstructured:
		return []item{{Object: found}}, metav1.ListMeta{ResourceVersion: found.GetResourceVersion()}, err
	}
	return nil, metav1.ListMeta{}, err
}

func (s *lister) decodeTable(body []byte) ([]item, metav1.ListMeta, error) {
	var table metav1.Table
	// Unlike encoding/json, this decoder does not turn integers into floats.
	if err := utiljson.Unmarshal(body, &table); err != nil {
		return nil, table.ListMeta, err
	}
	if len(table.ColumnDefinitions) > 0 {
		s.columns.Store(&table.ColumnDefinitions)
	}
	items := make([]item, len(table.Rows))
	for i, row := range table.Rows {
		items[i].Object = &unstructured.Unstructured{}
		if err := items[i].Object.UnmarshalJSON(row.Object.Raw); err != nil {
			return nil, table.ListMeta, err
		}
		for _, cell := range row.Cells {
			if cell == nil {
				cell = ""
			}
			items[i].Cells = append(items[i].Cells, fmt.Sprint(cell))
		}
	}
	return items, table.ListMeta, nil
}
