package apply

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/internal/backup"
	"github.com/nave-gitops/nave/apply/internal/fields"
)

// backups saves objects on their own cluster, before an apply overwrites what Git could not give back.
type backups struct {
	core typedcorev1.CoreV1Interface
	mark ownerMark
}

// A Backup is a copy of an object, made before an apply overwrote values that Git could not give back.
type Backup struct {
	Object v1alpha1.ObjectRef
	// Fields are the paths of those values.
	Fields []string
	// Secret holds the copy, on the same cluster.
	Secret v1alpha1.ObjectRef
}

// mayHaveForeignValues tells from the watch whether an object has to be read before it is written.
// One that is as the last apply left it need not be, so an ordinary commit costs no request for this.
func (o *threeWay) mayHaveForeignValues() bool {
	return o.live.exists() &&
		(!o.atBaseline() || o.live.description().ForeignValue || o.live.description().generated)
}

// foreignValues returns the values of live that must not be lost. Repair exists to
// undo changes, so it spares only what nobody can look up again: those of a Secret.
func (o *threeWay) foreignValues(live *unstructured.Unstructured) fields.Values {
	switch {
	case live == nil, !o.mayHaveForeignValues():
		return fields.Values{}
	case o.changed():
		return fields.Read(live).ForeignFields()
	}
	return fields.Read(live).ForeignSecrets()
}

// savedCopy is a backup whose apply has not ended. The zero savedCopy is none.
type savedCopy struct {
	name string
	// created says that no earlier pass has made it.
	created bool
	values  fields.Values
	// threatened are those of the values that the apply may overwrite.
	threatened []string
}

// save copies live, which may be nil, if applying the manifest to it may lose a value.
func (b backups) save(ctx context.Context, it *item, live *unstructured.Unstructured) (savedCopy, error) {
	saved := savedCopy{values: it.foreignValues(live)}
	if saved.values.Empty() {
		return savedCopy{}, nil
	}
	next, err := it.objectFor(live, b.mark)
	if err != nil {
		return savedCopy{}, err
	}
	saved.threatened = saved.values.Threatened(next.Object)
	return b.store(ctx, it, live, saved)
}

// saveRuledOut copies live, if a value would be lost with the fields that its manifest rules out.
func (b backups) saveRuledOut(
	ctx context.Context, it *item, live *unstructured.Unstructured, ruledOut []fields.ExtraField,
) (savedCopy, error) {
	if len(ruledOut) == 0 || !it.changed() {
		return savedCopy{}, nil
	}
	values := fields.Read(live).ForeignFields()
	return b.store(ctx, it, live, savedCopy{values: values, threatened: values.In(ruledOut)})
}

func (b backups) store(
	ctx context.Context, it *item, live *unstructured.Unstructured, saved savedCopy,
) (_ savedCopy, err error) {
	if len(saved.threatened) == 0 {
		return savedCopy{}, nil
	}
	saved.name = backup.Name(live)
	if !it.changed() {
		saved.name = backup.DriftName(live, saved.threatened)
	}
	if saved.created, err = backup.Save(ctx, b.core, saved.name, string(b.mark), live); err != nil {
		// The error is not wrapped, or a refusal of the copy would pass for one of the object.
		return savedCopy{}, fmt.Errorf("not applied, since it would overwrite a value that is not in Git, and no backup can be made: %s", it.explain(err))
	}
	it.request.pinned = true
	return saved, nil
}

// settle keeps and reports a copy if the apply that ended so may have lost a value, and deletes it otherwise.
func (b backups) settle(ctx context.Context, it *item, saved savedCopy, result *unstructured.Unstructured, err error) {
	lost := saved.threatened
	recreatable := isImmutable(err) && it.irreplaceable(err) == nil
	switch {
	case err == nil:
		lost = saved.values.Overwritten(result.Object)
	case !it.request.sent && isRefusal(err) && !recreatable:
		lost = nil
	}
	switch {
	case len(lost) == 0 && saved.created:
		_ = backup.Delete(ctx, b.core, saved.name) // One copy too many does no harm.
	case len(lost) > 0 && (it.request.sent || saved.created):
		it.entry.BackedUp = it.entry.BackedUp || it.entry.UID == ""
		it.backup = &Backup{
			Object: it.ref, Fields: lost, Secret: ref{Kind: "Secret", Namespace: backup.Namespace, Name: saved.name},
		}
	}
}
