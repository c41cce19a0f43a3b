// Package listing lists, watches and prints objects of any kind, whole or as the server's own table rows.
package listing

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

	"github.com/espalier-k8s/espalier/internal/cli/survey"
	"github.com/espalier-k8s/espalier/internal/propagate"
)

// Item is an object. In a table it has only its metadata, and the cells of its row.
type Item struct {
	Object *unstructured.Unstructured
	Cells  []string
}

// Source reads one kind. It is safe for concurrent use.
type Source struct {
	Client  rest.Interface
	Kind    propagate.Kind
	Options metav1.ListOptions
	// Table asks for the server's rows in place of whole objects.
	Table bool

	columns atomic.Pointer[[]metav1.TableColumnDefinition]
}

// NewClient returns a client for a Source. Discovery's own will not do: it ends every request after 32 s.
func NewClient(config *rest.Config) (rest.Interface, error) {
	config = rest.CopyConfig(config)
	config.NegotiatedSerializer = scheme.Codecs.WithoutConversion()
	return rest.UnversionedRESTClientFor(config)
}

// Columns are those of the tables read so far.
func (s *Source) Columns() []metav1.TableColumnDefinition {
	if columns := s.columns.Load(); columns != nil {
		return *columns
	}
	return nil
}

func (s *Source) request(namespace string, options metav1.ListOptions) *rest.Request {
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

// List reads every page, and returns the resourceVersion from which a watch goes on.
func (s *Source) List(ctx context.Context, namespace string) (items []Item, version string, err error) {
	options := s.Options
	options.Limit = survey.PageSize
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

// Watch reports each change after version. When the server ends the watch, as it does now and then, it resumes.
func (s *Source) Watch(ctx context.Context, namespace, version string, changed func(Item) error) error {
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

func (s *Source) deliver(event metav1.WatchEvent, changed func(Item) error) (version string, err error) {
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

// decode takes a table, a list or one object.
func (s *Source) decode(body []byte) ([]Item, metav1.ListMeta, error) {
	if s.Table {
		return s.decodeTable(body)
	}
	decoded, _, err := unstructured.UnstructuredJSONScheme.Decode(body, nil, nil)
	var items []Item
	switch found := decoded.(type) {
	case *unstructured.UnstructuredList:
		for i := range found.Items {
			items = append(items, Item{Object: &found.Items[i]})
		}
		return items, metav1.ListMeta{ResourceVersion: found.GetResourceVersion(), Continue: found.GetContinue()}, err
	case *unstructured.Unstructured:
		return []Item{{Object: found}}, metav1.ListMeta{ResourceVersion: found.GetResourceVersion()}, err
	}
	return nil, metav1.ListMeta{}, err
}

func (s *Source) decodeTable(body []byte) ([]Item, metav1.ListMeta, error) {
	var table metav1.Table
	// This decoder keeps whole numbers whole.
	if err := utiljson.Unmarshal(body, &table); err != nil {
		return nil, table.ListMeta, err
	}
	if len(table.ColumnDefinitions) > 0 {
		s.columns.Store(&table.ColumnDefinitions)
	}
	items := make([]Item, len(table.Rows))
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
