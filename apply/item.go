package apply

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/internal/health"
)

// An item is one object during one pass: how it stands, and what the pass has done about that.
// Only one goroutine at a time works on it.
type item struct {
	threeWay
	outcome
	watch Watch
	// tried says that the pass has done what it can for this object.
	tried   bool
	request requestState
	removal removalState
}

// requestState is what one apply of an object leaves to the next, within a pass.
type requestState struct {
	// sent says that one has succeeded, and created that it made the object.
	sent, created bool
	// pinned says that an apply must fail if the object has changed since its backup.
	pinned bool
	// admitted, if not nil, replaces fields of the manifest by what the cluster makes of them in a new object.
	admitted map[string]any
}

// removalState is what a pass has found out about deleting an object, or the claims that depend on it.
type removalState struct {
	// decided says that the stale object is no part of a prune that has yet to pass.
	decided bool
	// outdated says that the stale object has changed since its deletion was decided, and may have gained a finalizer.
	outdated bool
	// heldRecreation says that the object is guarded, and cannot be applied unless it is recreated.
	heldRecreation bool
	// reselects says that the manifest would not select the Pods of the live object.
	reselects bool
	// scaleDown is the hold on the claims that applying the manifest would delete.
	scaleDown *v1alpha1.Hold
}

// refresh takes the object from the watch.
func (it *item) refresh() {
	it.live, it.version, _ = it.watch.Get(it.ref.Namespace, it.ref.Name)
}

// observe takes the object from a response; nil says that it is absent.
func (it *item) observe(obj *unstructured.Unstructured) {
	if obj == nil {
		it.live, it.version = Live{}, ""
		return
	}
	it.watch.Observe(obj)
	// The watch has summed it up, unless it lacks the label or has changed again.
	if it.refresh(); it.version == "" || it.version != obj.GetResourceVersion() {
		it.live, it.version = reduce(obj), obj.GetResourceVersion()
	}
	it.live.ruling = rulingOf(it.rule, obj)
}

func (it *item) ready() bool { return it.delivered() && it.health().State == health.Healthy }
