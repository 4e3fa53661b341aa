package apply

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/internal/marks"
)

// noVersion is a resourceVersion that no object has. An apply that bears it creates
// its object or conflicts, so a new object costs one request, and one that exists
// is read, with its marks, before anything is written to it.
const noVersion = "1"

var (
	errEarlierRun = errors.New("its earlier run is in the way")
	errNoHook     = errors.New("the cluster has an object of this name that is no hook; delete it, or rename the hook")
)

// An updater gives an object a manifest that the cluster has not had: it creates, adopts, updates or recreates it.
type updater struct {
	*actor
	owners    *ownership
	writer    writer
	recreator recreator
}

func (u updater) update(ctx context.Context, it *item) error {
	if taken, err := u.owners.check(ctx, it); taken || err != nil {
		return err
	}
	// A tenant may learn of an object only through a request of its own.
	if it.live.terminating && (it.entry.UID != "" || !u.tenant) {
		it.wait(it.live.health.Message)
		return nil
	}
	if it.manifest.Hook {
		return u.runHook(ctx, it)
	}
	return u.apply(ctx, it)
}

// runHook delivers a Job or a Pod in place of its earlier run. The live object says
// which run it is: the inventory does not, after a crash or if it was lost.
func (u updater) runHook(ctx context.Context, it *item) error {
	live, taken, err := u.owners.readAndCheck(ctx, it)
	if taken || err != nil {
		return err
	}
	if live == nil || it.frozen() != "" || live.GetAnnotations()[v1alpha1.HookAnnotation] == it.manifest.Digest {
		return u.apply(ctx, it)
	}
	// Another Sync's mark counts for nothing while its inventory is lost, but is no reason to delete.
	if !u.mark.owns(it.live) && !marks.IsHook(live) {
		return errNoHook
	}
	if it.live.running {
		it.wait("waits for its earlier run to finish; to end that, delete it")
		return nil
	}
	result, err := u.recreator.recreateIfAllowed(ctx, it, errEarlierRun)
	return u.conclude(it, result, err)
}

func (u updater) apply(ctx context.Context, it *item) error {
	if !it.live.exists() {
		if result, exists, err := u.create(ctx, it); !exists {
			it.did = applied
			return u.conclude(it, result, err)
		}
	}
	var live, adopted *unstructured.Unstructured
	if !it.live.exists() || it.entry.UID == "" {
		var taken bool
		var err error
		if live, taken, err = u.owners.readAndCheck(ctx, it); taken || err != nil {
			return err
		}
		if live != nil && it.entry.UID == "" {
			it.entry.AdoptedAt = u.adoptionTime(it, live)
		}
		if it.live.owner == "" {
			adopted = live
		}
	}
	if it.frozen() != "" {
		return u.markOnly(ctx, it)
	}
	result, err := u.writer.write(ctx, it, live)
	it.did = applied
	if isImmutable(err) {
		result, err = u.recreator.recreate(ctx, it, err)
	} else if adopted != nil && result != nil {
		overwritten := it.foreignValues(adopted).Overwritten(result.Object)
		it.changedOnAdoption = sets.List(sets.New(it.exemptions().changedFields(adopted, result)...).Insert(overwritten...))
	}
	return u.conclude(it, result, err)
}

// create makes an object, unless the cluster has one that the watch lacks.
func (u updater) create(ctx context.Context, it *item) (_ *unstructured.Unstructured, exists bool, _ error) {
	obj, err := it.object(u.mark)
	if err != nil {
		return nil, false, err
	}
	obj.SetResourceVersion(noVersion)
	result, err := u.sendObject(ctx, it, obj, forReal)
	if isInvalid(err) {
		err = invalid(err)
	}
	return result, apierrors.IsConflict(err) || isStaleVersion(err), err
}
