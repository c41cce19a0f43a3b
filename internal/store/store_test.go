package store

import (
	"fmt"
	"strconv"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/espalier-k8s/espalier/test/treetest"
)

// The watch, relists and the answers to our own requests arrive in any order. Once the watch has caught up,
// the store must hold what the server holds: no phantom, and nothing missing.
func TestAStoreEndsUpAsTheServerHasIt(t *testing.T) {
	type object = *metav1.PartialObjectMetadata
	type event struct {
		object  object
		deleted bool
	}
	treetest.Check(t, func(t *rapid.T) {
		store := New(Feed[object]{Summarize: func(o client.Object) object { typed, _ := o.(object); return typed }})
		var (
			stored  object
			version = 1
			watch   []event
			answers []func()
		)
		write := func(deleted bool) {
			version++
			uid := types.UID(fmt.Sprint("uid-", version))
			if stored != nil {
				uid = stored.UID
			}
			previous, next := stored, &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: "x", UID: uid, ResourceVersion: strconv.Itoa(version)}}
			watch, stored = append(watch, event{next, deleted}), next
			if deleted {
				stored = nil
				answers = append(answers, func() { store.Hide(previous) }, func() { store.Forget(previous) })
			} else {
				answers = append(answers, func() { store.Observe(next) })
			}
		}
		deliver := func() {
			store.watchEvent(watch[0].object, watch[0].deleted)
			watch = watch[1:]
		}
		for range rapid.IntRange(1, 40).Draw(t, "steps") {
			switch step := rapid.IntRange(0, 4).Draw(t, "step"); {
			case step == 0, step == 1 && stored != nil:
				write(step == 1)
			case step == 2 && len(watch) > 0:
				deliver()
			case step == 3 && len(answers) > 0:
				rapid.SampledFrom(answers).Draw(t, "answer")()
			case step == 4 && stored == nil:
				watch = nil
				store.replace(nil, strconv.Itoa(version))
			case step == 4:
				watch = nil
				store.replace([]object{stored}, strconv.Itoa(version))
			}
		}
		for len(watch) > 0 {
			deliver()
		}
		for _, late := range answers {
			late()
		}
		if got := store.Get("", "x"); got != stored {
			t.Fatalf("the store has %v, and the server %v", got, stored)
		}
	})
}
