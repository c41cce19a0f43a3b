package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// floorClients is how many clients write at once for a floor.
const floorClients = 16

// floors are the milliseconds that direct clients need to create some objects, and to delete them, where Espalier is not installed.
type floors struct{ create, delete float64 }

// floor measures them on a second control plane. Call it just before the figure that it is compared with,
// because a machine's speed drifts. Each of count namespaces would get one object like each example.
func (l *lab) floor(count int, examples ...client.Object) (f floors, err error) {
	if l.bare == nil {
		l.bare = &lab{}
		if err := l.bare.start(l.ctx, cluster.Options{NoInstall: true}); err != nil {
			return f, err
		}
		// A new API server is slow at first, which would flatter the figure.
		if _, err := l.floor(500, examples[0]); err != nil {
			return f, err
		}
	}
	prefix, total := e2e.Name("floor"), count*len(examples)
	paths := make([]string, len(examples))
	for i, example := range examples {
		kind, err := l.bare.Admin.GroupVersionKindFor(example)
		if err != nil {
			return f, err
		}
		resource, _ := meta.UnsafeGuessKindToResource(kind)
		paths[i] = path.Join("/apis", kind.GroupVersion().String(), "namespaces/default", resource.Resource)
	}
	// The clients send JSON and do not decode the answers, so that they add as little as they can.
	server := l.bare.Admin.Clientset.Discovery().RESTClient()
	f.create, err = milliseconds(func() error {
		return eachOn(floorClients, 0, total, func(i int) error {
			object := e2e.In("default", examples[i%len(examples)])
			object.SetName(fmt.Sprint(prefix, "-", i))
			body, err := json.Marshal(object)
			return cmp.Or(err, server.Post().AbsPath(paths[i%len(examples)]).Body(body).Do(l.ctx).Error())
		})
	})
	var errDelete error
	f.delete, errDelete = milliseconds(func() error {
		return eachOn(floorClients, 0, total, func(i int) error {
			return server.Delete().AbsPath(paths[i%len(examples)], fmt.Sprint(prefix, "-", i)).Do(l.ctx).Error()
		})
	})
	return f, cmp.Or(err, errDelete)
}
