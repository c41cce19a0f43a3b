package propagation

import (
	"context"
	"time"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/work"
)

// metadataLosesKeys reports whether the namespace is about to lose a label or an annotation, or to halt.
func (p *pass) metadataLosesKeys() bool {
	self := p.to.Self()
	if !self.Active() {
		return false
	}
	wanted := p.to.Metadata()
	loses := func(current, next map[string]string) bool {
		for key := range current {
			if _, kept := next[key]; !kept {
				return true
			}
		}
		return false
	}
	return loses(self.Namespace.Labels, wanted.Labels) || loses(self.Namespace.Annotations, wanted.Annotations) ||
		wanted.Annotations[api.AnnotationHalted] != self.Namespace.Annotations[api.AnnotationHalted]
}

// writeMetadata gives the namespace its labels and annotations. They are policy too: other tools act on them.
func (p *pass) writeMetadata(ctx context.Context) {
	self, itself := p.to.Self(), target{}
	wanted := p.to.Metadata()
	if !self.Active() || wanted.CurrentOn(self.Namespace) {
		delete(p.memory.failures, itself)
		return
	}
	if f := p.memory.failures[itself]; f == nil || !time.Now().Before(f.retryAt) {
		err := p.Write.Metadata(ctx, p.View.Namespaces, self.Namespace, wanted)
		switch {
		case err == nil:
			delete(p.memory.failures, itself)
			return
		case work.Stale(err):
			p.unfinished, p.stale = true, true
			return
		}
		p.memory.fail(itself, propagate.Digest{}, propagate.PhasePolicy, err)
	}
	p.noteFailure(itself, "set the namespace's labels and annotations", propagate.Origin{})
}
