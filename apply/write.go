package apply

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/apply/internal/fields"
	"github.com/nave-gitops/nave/apply/internal/manifest"
)

// conflictAttempts bounds the writes that lose a race with a status update.
const conflictAttempts = 5

// A writer applies a manifest to an object, after the checks and the backup that this may need.
type writer struct {
	*actor
	managers fieldManagers
	backups  backups
	scaling  scaleGuard
}

func newWriter(a *actor) writer {
	return writer{a, fieldManagers{a}, backups{a.cluster.Core(), a.mark}, scaleGuard{a}}
}

// write applies a manifest, or returns nil if that is held. Live is the object if the caller has just read it.
func (w writer) write(
	ctx context.Context, it *item, live *unstructured.Unstructured,
) (result *unstructured.Unstructured, err error) {
	if err := w.scaling.judge(ctx, it); err != nil {
		return nil, err
	}
	if it.removal.scaleDown != nil {
		it.wait("is scaled down only with an approval")
		return nil, nil
	}
	var saved savedCopy
	for attempt := range conflictAttempts {
		// Once an apply has gone through, the copy from before it is the one that counts.
		if attempt > 0 && !it.request.sent {
			w.backups.settle(ctx, it, saved, nil, err)
			saved = savedCopy{}
		}
		if attempt > 0 || live == nil && (it.dependsOnLive() || it.mayHaveForeignValues()) {
			if live, err = w.client.get(ctx, it.address()); err != nil {
				break
			}
		}
		if !it.request.sent {
			if saved, err = w.backups.save(ctx, it, live); err != nil {
				break
			}
		}
		if result, err = w.writeOnce(ctx, it, live); !apierrors.IsConflict(err) {
			break
		}
	}
	w.backups.settle(ctx, it, saved, result, err)
	if isInvalid(err) {
		err = invalid(err)
	}
	return result, err
}

func (w writer) writeOnce(
	ctx context.Context, it *item, live *unstructured.Unstructured,
) (*unstructured.Unstructured, error) {
	result, err := w.send(ctx, it, live, forReal)
	if isStaleVersion(err) {
		result, err = w.managers.sendAgain(ctx, it, err, w.managers.migrate)
	}
	if missesValue(err) {
		result, err = w.managers.sendAgain(ctx, it, err, w.empty(err))
	}
	if apierrors.IsInvalid(err) {
		// The fault may lie in a field that Git would replace, were it Nave's.
		result, err = w.managers.sendAgain(ctx, it, err, w.takeOver(err))
	}
	if isImmutable(err) {
		result, err = w.managers.sendAgain(ctx, it, err, w.asAdmitted)
	}
	if err != nil {
		return nil, err
	}
	if result, err = w.managers.ownAlone(ctx, it, result); err != nil {
		return nil, err
	}
	return w.restoreEmpty(ctx, it, result)
}

// restoreEmpty applies a custom resource once more, if the apply has dropped a map or a list with its last entry.
func (w writer) restoreEmpty(
	ctx context.Context, it *item, result *unstructured.Unstructured,
) (*unstructured.Unstructured, error) {
	if it.request.created || !manifest.Custom(manifest.KindOf(it.ref)) {
		return result, nil
	}
	obj, err := it.objectFor(result, w.mark)
	if err != nil || !fields.LacksEmpty(result.Object, obj.Object) {
		return result, err
	}
	return w.sendObject(ctx, it, obj, forReal)
}

func (w writer) asAdmitted(
	ctx context.Context, it *item, live *unstructured.Unstructured,
) (*unstructured.Unstructured, error) {
	return w.sendAsAdmitted(ctx, it, live, forReal)
}

// empty returns the remedy for the maps and lists that an apply would drop or make null, against their schema.
func (w writer) empty(refusal error) remedy {
	return func(ctx context.Context, it *item, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
		emptied := w.emptied(ctx, it, live, refusal)
		if len(emptied) == 0 {
			return nil, nil
		}
		live, err := w.client.empty(ctx, it.address(), live.GetResourceVersion(), emptied)
		if err != nil {
			return nil, err
		}
		it.watch.Observe(live)
		return w.send(ctx, it, live, forReal)
	}
}

// takeOver returns the remedy for a refusal that takes what Nave may, and whatever the manifest rules out.
func (w writer) takeOver(refusal error) remedy {
	return func(ctx context.Context, it *item, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
		ruledOut := w.ruledOut(ctx, it, live, refusal)
		saved, err := w.backups.saveRuledOut(ctx, it, live, ruledOut)
		if err != nil {
			return nil, err
		}
		result, err := w.managers.takeOver(fields.Takeover{RuledOut: ruledOut})(ctx, it, live)
		if len(saved.threatened) > 0 {
			w.backups.settle(ctx, it, saved, result, err)
		}
		return result, err
	}
}
