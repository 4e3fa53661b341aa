package gateway

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/nave-gitops/nave/api/limiter"
)

const (
	// An agent may spend perSecond, and burst at once. A request costs one, and a report as much as it may write.
	perSecond, burst = 100, 1000
	// joinCost is high, since a join writes to the hub at once.
	joinCost = 100
	// maxRunning is how many requests an agent may have under way.
	maxRunning = 16
	// sweepEvery is how often the quotas that are unused are dropped.
	sweepEvery = 10 * time.Minute
)

var tooBusy = tooMany(fmt.Sprintf("the agent has more than %d requests under way", maxRunning), time.Second)

func tooMany(message string, pause time.Duration) reply {
	refusal := refuse(http.StatusTooManyRequests, message)
	refusal.header["Retry-After"] = strconv.Itoa(int(math.Ceil(pause.Seconds())))
	return refusal
}

// A quota keeps one agent from taking the gateway, or the hub, from the others.
type quota struct {
	rate    *rate.Limiter
	running limiter.Limiter[limiter.All]
}

func (q *quota) spend(cost int) (refusal reply, ok bool) {
	if q.rate.AllowN(time.Now(), cost) {
		return reply{}, true
	}
	pause := time.Duration(cost) * time.Second / perSecond
	return tooMany(fmt.Sprintf("the agent is over the gateway's limit of %d requests, reports and Events a second", perSecond), pause), false
}

// quotas are by cluster. The zero quotas is ready for concurrent use.
type quotas struct {
	mu sync.Mutex
	// A quota that is not asked for between two sweeps falls out of both.
	current, previous map[string]*quota
	swept             time.Time
}

func (all *quotas) of(cluster string) *quota {
	all.mu.Lock()
	defer all.mu.Unlock()
	if time.Since(all.swept) > sweepEvery {
		all.current, all.previous, all.swept = map[string]*quota{}, all.current, time.Now()
	}
	q := cmp.Or(all.current[cluster], all.previous[cluster])
	if q == nil {
		q = &quota{rate.NewLimiter(perSecond, burst), limiter.Limiter[limiter.All]{Total: maxRunning}}
	}
	all.current[cluster] = q
	return q
}
