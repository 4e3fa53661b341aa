package apply

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// An actor makes requests for objects on one cluster, under one policy. It never changes.
// The steps of a pass share one, since each copy would grow the stack of every request in flight.
type actor struct {
	policy
	cluster Cluster
	client  client
}

// read gets an object, and enters it in its item. It returns nil if there is none.
func (a *actor) read(ctx context.Context, it *item) (*unstructured.Unstructured, error) {
	live, err := a.client.get(ctx, it.address())
	if err == nil {
		it.observe(live)
	}
	return live, err
}

// send makes one apply. Live is the object if the caller has just read it.
func (a *actor) send(
	ctx context.Context, it *item, live *unstructured.Unstructured, m mode,
) (*unstructured.Unstructured, error) {
	obj, err := it.objectFor(live, a.mark)
	if err != nil {
		return nil, err
	}
	return a.sendObject(ctx, it, obj, m)
}

func (a *actor) sendObject(
	ctx context.Context, it *item, obj *unstructured.Unstructured, m mode,
) (*unstructured.Unstructured, error) {
	result, created, err := a.client.apply(ctx, it.address(), obj, m)
	if err != nil || m == dryRun {
		return result, err
	}
	it.request.sent = true
	it.request.created = it.request.created || created
	if result.GetUID() != it.entry.UID {
		it.entry.Adopted = !it.request.created
	}
	if created {
		it.entry.AdoptedAt = time.Time{}
	}
	it.watch.Observe(result) // Should a later step fail, our own write must not end its backoff.
	return result, nil
}
