package apply

import (
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

const (
	// A webhook that is starting, or a Namespace that another Sync is about to
	// create, is worth trying again soon.
	firstRetry = 250 * time.Millisecond
	lastRetry  = 30 * time.Second
	// A manifest that was refused mends only if a policy or the live object changes.
	firstInvalidRetry = 10 * time.Second
	lastInvalidRetry  = 10 * time.Minute

	// fightRepairs is how many repairs of one object, each needed within
	// fightCalm of the one before, make a fight.
	fightRepairs   = 10
	fightCalm      = time.Minute
	lastFightPause = 5 * time.Minute
)

// retryState is what a pass remembers about an object that failed or drifted, so
// that passes for other objects' sake make no requests for it.
type retryState struct {
	// seen is the object as the watch had it. A change to it ends the backoff.
	seen    Live
	retryAt time.Time

	reason, message string
	outage          bool
	attempts        int
	// unrepaired is the drift whose repair failed.
	unrepaired *v1alpha1.Drift
	// unserved says that the failure was that of finding the object's kind, and unlisted that of listing it.
	unserved, unlisted bool

	drift *v1alpha1.Drift
	// live is the drifted object, which the watch misses if it has lost its label.
	live Live
	// harmless says that the object differs from its baseline without having drifted.
	harmless   bool
	repairs    int
	repairedAt time.Time
}

// A reasonedError has a condition reason other than that of the step that met it.
type reasonedError struct {
	reason string
	error
}

func (r reasonedError) Unwrap() error { return r.error }

func invalid(err error) error { return reasonedError{v1alpha1.ReasonInvalidManifest, err} }

func (it *item) fail(reason string, err error) {
	t := &it.retry
	if r, ok := errors.AsType[reasonedError](err); ok {
		reason = r.reason
	}
	first, last := firstRetry, lastRetry
	if reason == v1alpha1.ReasonInvalidManifest {
		first, last = firstInvalidRetry, lastInvalidRetry
	}
	it.state, t.reason, t.message, t.drift = failed, reason, it.explain(err), nil
	t.outage = reason != v1alpha1.ReasonInvalidManifest && isOutage(err)
	if it.watch != nil {
		t.seen, _, _ = it.watch.Get(it.ref.Namespace, it.ref.Name)
	}
	asked, _ := apierrors.SuggestsClientDelay(err)
	pause := max(min(last, first<<min(t.attempts, 16)), min(lastInvalidRetry, time.Duration(asked)*time.Second))
	t.retryAt = time.Now().Add(wait.Jitter(pause, 0.2))
	t.attempts++
}

// reject fails an object without having made a request for it.
func (it *item) reject(err error) {
	it.tried = true
	if t := it.retry; t.reason != "" && time.Now().Before(t.retryAt) {
		it.state = failed
		return
	}
	it.fail(v1alpha1.ReasonApplyFailed, err)
}

// backingOff reports whether the outcome of an earlier pass still stands.
func (it *item) backingOff(now time.Time) bool {
	switch t := it.retry; {
	case !now.Before(t.retryAt):
		return false
	case t.drift != nil && t.fighting():
		return true // Whatever the other writer does next, a fight is not resumed early.
	default:
		return t.seen.sameContent(it.live) && (t.drift != nil || t.reason != "" || t.harmless)
	}
}

// restoreOutcome gives an object that is backing off the state that the earlier pass left.
func (it *item) restoreOutcome() {
	switch t := it.retry; {
	case t.drift != nil:
		it.state = drifted
		if !it.live.exists() && !t.seen.exists() {
			it.live = t.live
		}
	case t.reason != "":
		it.state = failed
	default:
		it.state = settled
	}
}

func (t retryState) fighting() bool { return t.repairs >= fightRepairs }

// nextRepairAt returns when an object may be repaired again.
func (t retryState) nextRepairAt() time.Time {
	if !t.fighting() {
		return time.Time{}
	}
	return t.repairedAt.Add(min(lastFightPause, time.Second<<min(t.repairs-fightRepairs, 16)))
}
