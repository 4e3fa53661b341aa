package apply

import (
	"cmp"
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/apply/internal/fields"
)

// fieldManagers rewrites the managedFields of objects, where an apply alone would not give Nave the fields.
type fieldManagers struct{ *actor }

// A remedy clears an obstacle, most often in the managedFields of live, and applies the
// manifest again. It returns nil if it has found none.
type remedy func(ctx context.Context, it *item, live *unstructured.Unstructured) (*unstructured.Unstructured, error)

// sendAgain tries a remedy for an apply that was refused.
func (f fieldManagers) sendAgain(
	ctx context.Context, it *item, refused error, try remedy,
) (*unstructured.Unstructured, error) {
	live, err := f.client.get(ctx, it.address())
	if err != nil || live == nil {
		return nil, refused
	}
	result, err := try(ctx, it, live)
	if result == nil {
		return nil, cmp.Or(err, refused)
	}
	return result, nil
}

// ownAlone follows an apply. It makes the fields of kubectl and of former tools
// Nave's, so that they go unless Git has them, or once it no longer does.
func (f fieldManagers) ownAlone(
	ctx context.Context, it *item, applied *unstructured.Unstructured,
) (*unstructured.Unstructured, error) {
	if fields.Undisputed(applied) {
		return applied, nil
	}
	result, err := f.takeOver(fields.Takeover{})(ctx, it, applied)
	if apierrors.IsInvalid(err) && it.adopts(applied) {
		// The object cannot do without a field that Git lacks, such as a claim's class.
		return f.sendAgain(ctx, it, err, f.takeOver(fields.Takeover{KeepSpec: true}))
	}
	return cmp.Or(result, applied), err
}

// takeOver returns the remedy that takes as much as the object and the drift mode allow.
func (f fieldManagers) takeOver(t fields.Takeover) remedy {
	return func(ctx context.Context, it *item, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
		t.Adopt, t.Ignored = it.adopts(live), it.exemptions().paths
		t.SharedOnly = !t.Adopt && !f.repairsDrift(it) || reduce(live).byHand().IgnoreDrift != ""
		return f.take(ctx, it, live, t)
	}
}

func (f fieldManagers) take(
	ctx context.Context, it *item, live *unstructured.Unstructured, t fields.Takeover,
) (*unstructured.Unstructured, error) {
	owned := it.exemptions().read(live)
	entries, err := owned.Take(t)
	if err != nil || entries == nil {
		return nil, err
	}
	taken, err := f.setManagers(ctx, it, live.GetResourceVersion(), entries)
	if err != nil {
		return nil, err
	}
	result, err := f.send(ctx, it, taken, forReal)
	if err != nil {
		// Give the fields back whatever has happened since, or every later apply would try to remove them too.
		return nil, cmp.Or(f.giveBack(context.WithoutCancel(ctx), it, live.GetManagedFields()), err)
	}
	if t.Adopt && it.formerTool == "" {
		it.formerTool = owned.FormerTool()
	}
	return result, nil
}

// giveBack undoes a takeover. If the object cannot be read or keeps changing, it puts the old entries back as they were.
func (f fieldManagers) giveBack(ctx context.Context, it *item, before []metav1.ManagedFieldsEntry) error {
	for range conflictAttempts {
		live, err := f.client.get(ctx, it.address())
		if err != nil || live == nil {
			break
		}
		entries, err := fields.Read(live).GiveBack(before)
		if err != nil {
			break
		}
		if _, err := f.setManagers(ctx, it, live.GetResourceVersion(), entries); !apierrors.IsConflict(err) {
			return err
		}
	}
	_, err := f.setManagers(ctx, it, anyVersion, before)
	return err
}

// migrate is the remedy for managedFields in an API version that cannot hold the object any more.
func (f fieldManagers) migrate(
	ctx context.Context, it *item, live *unstructured.Unstructured,
) (*unstructured.Unstructured, error) {
	entries, err := fields.Read(live).Migrate()
	if err != nil || entries == nil {
		return nil, err
	}
	if live, err = f.setManagers(ctx, it, live.GetResourceVersion(), entries); err != nil {
		return nil, err
	}
	return f.send(ctx, it, live, forReal)
}

func (f fieldManagers) setManagers(
	ctx context.Context, it *item, version string, entries []metav1.ManagedFieldsEntry,
) (*unstructured.Unstructured, error) {
	result, err := f.client.patchMetadata(ctx, it.address(), version, map[string]any{"managedFields": entries})
	if err == nil {
		it.watch.Observe(result)
	}
	return result, err
}
