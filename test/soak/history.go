package soak

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/soak/model"
)

// history reads the local cluster's etcd. Watches on the API server would have no order between kinds, and
// a gap at each of its restarts, which is just when the promises are most at risk.
type history struct {
	url     string
	decoder runtime.Decoder
}

// change is one write to etcd. Its ref is empty for a kind that the model does not know, and after is nil for a removal.
type change struct {
	revision int64
	ref      model.Ref
	after    client.Object
}

// follow hands over every change since the cluster began, in order, until ctx ends.
func (h history) follow(ctx context.Context, take func(change)) error {
	// The range from one zero byte to one zero byte is every key, so no revision goes by unseen.
	response, err := h.post(ctx, "/v3/watch", `{"create_request": {"key": "AA==", "range_end": "AA==", "start_revision": 1}}`)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	for stream := json.NewDecoder(response.Body); ; {
		var message struct {
			Result struct {
				Canceled bool
				Events   []struct {
					Type string
					KV   struct {
						Key, Value []byte
						Revision   int64 `json:"mod_revision,string"`
					}
				}
			}
		}
		if err := stream.Decode(&message); err != nil {
			return err
		}
		if message.Result.Canceled {
			return fmt.Errorf("etcd at %s ended the watch", h.url)
		}
		for _, event := range message.Result.Events {
			c := change{revision: event.KV.Revision, ref: refOf(string(event.KV.Key))}
			if c.ref.Resource != "" && event.Type != "DELETE" {
				object, err := runtime.Decode(h.decoder, event.KV.Value)
				if err != nil {
					return fmt.Errorf("decoding %s: %w", c.ref, err)
				}
				c.after = object.(client.Object)
			}
			take(c)
		}
	}
}

// revision is that of the latest write.
func (h history) revision(ctx context.Context) (int64, error) {
	response, err := h.post(ctx, "/v3/kv/range", `{"key": "AA=="}`)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	var answer struct {
		Header struct {
			Revision int64 `json:",string"`
		}
	}
	err = json.NewDecoder(response.Body).Decode(&answer)
	return answer.Header.Revision, err
}

func (h history) post(ctx context.Context, path, body string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, h.url+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err == nil && response.StatusCode != http.StatusOK {
		response.Body.Close()
		return nil, fmt.Errorf("POST %s: %s", request.URL, response.Status)
	}
	return response, err
}

func refOf(key string) model.Ref {
	parts := strings.Split(strings.TrimPrefix(strings.TrimPrefix(key, "/registry/"), api.Group+"/"), "/")
	resource := model.Resource(parts[0])
	switch {
	case blank(resource) == nil:
		return model.Ref{}
	case len(parts) == 2:
		return model.Ref{Resource: resource, Name: parts[1]}
	}
	return model.Ref{Resource: resource, Namespace: parts[1], Name: parts[2]}
}
