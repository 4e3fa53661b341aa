package apply

import (
	"errors"
	"testing"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// Nothing retries an object that waits, so its retry would stay due, and call
// for one pass after another.
func TestAnObjectThatWaitsCallsForNoRetry(t *testing.T) {
	it := &item{}
	it.fail(v1alpha1.ReasonApplyFailed, errors.New("refused"))
	var failing, waiting Report
	failing.add(it)
	it.wait("waits for another")
	waiting.add(it)
	if failing.Next.IsZero() || !waiting.Next.IsZero() {
		t.Errorf("the next pass is due at %v after a failure, and at %v while waiting", failing.Next, waiting.Next)
	}
}
