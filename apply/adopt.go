package apply

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/internal/deletion"
	"github.com/nave-gitops/nave/apply/internal/fields"
)

// adoptionTime returns since when an object counts as adopted from kubectl or from
// nobody. It is zero for one that a delivery tool had, since some Git has given that.
func (p policy) adoptionTime(it *item, live *unstructured.Unstructured) time.Time {
	if inherited, err := time.Parse(time.RFC3339, live.GetAnnotations()[v1alpha1.AdoptedAnnotation]); err == nil {
		return inherited.UTC()
	}
	switch owned := fields.Read(live); {
	case p.mark.isOn(it.live):
		return it.adoptedAt()
	// One that was restored from its backup still has the fields that Nave had applied alike.
	case owned.FormerTool() != "", owned.Applied() && (it.live.owner != "" || !owned.Replaced()):
		return time.Time{}
	}
	return p.started.UTC().Truncate(time.Second)
}

// annotationsForNextOwner returns the annotations that the next owner of an object needs to know of.
func annotationsForNextOwner(o *threeWay) map[string]any {
	if at := o.adoptedAt(); time.Since(at) < deletion.AdoptionGuard {
		return map[string]any{v1alpha1.AdoptedAnnotation: at.Format(time.RFC3339)}
	}
	return map[string]any{}
}

// markOnly takes an object that a mark forbids changing. It adds only Nave's label
// and the owner's mark, without which the object could be neither watched nor pruned.
func (a *actor) markOnly(ctx context.Context, it *item) error {
	if !a.mark.isOn(it.live) || it.unlabelled() {
		marked := &unstructured.Unstructured{}
		setMark(marked, a.mark)
		live, err := a.client.patchMetadata(ctx, it.address(), it.version, marked.Object["metadata"].(map[string]any))
		if err != nil {
			return err
		}
		it.observe(live)
	}
	it.entry.Adopted = it.entry.Adopted || it.entry.UID == ""
	it.entry.UID, it.entry.Shared = it.live.uid, false
	it.leave()
	return nil
}

func (it *item) unlabelled() bool {
	_, _, watched := it.watch.Get(it.ref.Namespace, it.ref.Name)
	return !watched
}

// leave settles an object that a mark forbids changing. Its digest stays, so
// that its manifest is applied once the mark has gone.
func (it *item) leave() {
	it.entry.Prune, it.entry.Shapes = it.manifest.Prune, it.manifest.Shapes
	it.noteOutcome()
	it.settle()
}
