package commitstatus

import (
	"maps"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/nave-gitops/nave/controllers/internal/metrics"
)

const (
	outageRetry, lastOutageRetry = time.Second, 2 * time.Minute
	// Repeating a wrong token often would lock the account.
	refusalRetry, lastRefusalRetry = time.Minute, time.Hour
)

// retryState paces the attempts for one Sync. The queue's own backoff would not:
// each change of the Sync's status gets around it.
type retryState struct {
	// inputs stands for everything whose change may resolve a failure: the source, its Secrets, the commit.
	inputs   string
	failures int
	due      time.Time
	// announced is the kind of failure that the last Event told of.
	announced metrics.StatusResult
}

// resetIfChanged drops the backoff if the inputs have changed.
func (r *retryState) resetIfChanged(inputs string) {
	if inputs != r.inputs {
		*r = retryState{inputs: inputs}
	}
}

func (r *retryState) failed(permanent bool) {
	pause := backoff(outageRetry, r.failures, lastOutageRetry)
	if permanent {
		pause = backoff(refusalRetry, r.failures, lastRefusalRetry)
	}
	r.failures, r.due = r.failures+1, time.Now().Add(wait.Jitter(pause, 0.2))
}

// rateLimits holds when each account may be used again, for all Syncs that share it.
type rateLimits struct {
	mu    sync.Mutex
	until map[account]time.Time
}

// account is a Secret, as used on a server.
type account struct{ namespace, secret, server string }

func (l *rateLimits) end(a account) time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.until[a]
}

func (l *rateLimits) reached(a account, pause time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	maps.DeleteFunc(l.until, func(_ account, end time.Time) bool { return end.Before(now) })
	if end := now.Add(pause); end.After(l.until[a]) {
		l.until[a] = end
	}
}
