package notifier

import (
	"maps"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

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

// A backoff paces one Notifier's attempts. That of the queue would not, since each event of a Sync gets around it.
type backoff struct {
	// inputs stands for all whose change may mend a failure.
	inputs   string
	failures int
	due      time.Time
}

func (b *backoff) failed(e *chat.Error) {
	first, last := outageRetry, lastOutageRetry
	if e.Permanent {
		first, last = refusalRetry, lastRefusalRetry
	}
	b.due = time.Now().Add(wait.Jitter(min(first<<min(b.failures, 10), last), 0.2))
	b.failures++
}
