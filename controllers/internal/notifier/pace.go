package notifier

import (
	"cmp"
	"fmt"
	"maps"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/nave-gitops/nave/api/due"
	"github.com/nave-gitops/nave/source/chat"
)

const (
	outageRetry, lastOutageRetry = time.Second, time.Minute
	// A wrong token that is repeated often may lock its account.
	refusalRetry, lastRefusalRetry = 30 * time.Second, 10 * time.Minute
)

// A pacer keeps to each receiver's rate limit, for all the Notifiers that share it.
type pacer struct {
	mu   sync.Mutex
	free map[string]time.Time
}

// take returns the zero time if a message may be sent now, and else when to ask again.
func (p *pacer) take(to chat.Receiver, now time.Time) time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.DeleteFunc(p.free, func(_ string, free time.Time) bool { return !free.After(now) })
	if free, busy := p.free[to.Key()]; busy {
		return free
	}
	p.free[to.Key()] = now.Add(sendTimeout)
	return time.Time{}
}

// release begins the pause after an attempt, and returns its end.
func (p *pacer) release(to chat.Receiver, retryAfter time.Duration) time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.free[to.Key()] = time.Now().Add(max(to.Pace(), retryAfter))
	return p.free[to.Key()]
}

// A backoff paces attempts. That of the queue would not, since each event of a Sync gets around it.
type backoff struct {
	failures int
	due      time.Time
}

// These attempts are one Notifier's, since the last change that may have mended a failure.
type attempts struct {
	backoff
	// inputs stands for all that can change so.
	inputs string
	// refused holds the messages that the receiver objects to, by ID. They wait by themselves, and let others pass.
	refused map[string]*refusal
}

type refusal struct {
	backoff
	err error
}

// first returns the first of the pending events that may be sent now, or else when one may.
func (a *attempts) first(pending []event, now time.Time) (_ *event, next time.Time) {
	if a.due.After(now) {
		return nil, a.due
	}
	for i, e := range pending {
		r := a.refused[e.id()]
		if r == nil || !r.due.After(now) {
			return &pending[i], time.Time{}
		}
		next = due.Earliest(next, r.due)
	}
	return nil, next
}

// objection returns why the receiver has refused the first of the pending events that it has, or nil.
func (a *attempts) objection(pending []event) error {
	for _, e := range pending {
		if r := a.refused[e.id()]; r != nil {
			return fmt.Errorf("a message about %s is refused: %w", e.sync.Name, r.err)
		}
	}
	return nil
}

// record takes the outcome of sending a message, which is nil for success.
func (a *attempts) record(m chat.Message, failure *chat.Error) {
	switch {
	case failure == nil:
		a.backoff = backoff{}
		delete(a.refused, m.ID)
	case !failure.OfMessage:
		a.failed(failure)
	case m.Event != chat.EventTest:
		a.refused[m.ID] = cmp.Or(a.refused[m.ID], &refusal{err: failure})
		a.refused[m.ID].failed(failure)
	}
}

func (b *backoff) failed(e *chat.Error) {
	first, last := outageRetry, lastOutageRetry
	if e.Permanent {
		first, last = refusalRetry, lastRefusalRetry
	}
	b.due = time.Now().Add(wait.Jitter(min(first<<min(b.failures, 10), last), 0.2))
	b.failures++
}
