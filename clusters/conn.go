package clusters

import (
	"context"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/connrotation"
	"k8s.io/client-go/util/flowcontrol"
)

// recentAnswer is how long an answer shows that a cluster is there.
const recentAnswer = time.Second

// conn is the connection to one cluster with one set of credentials. It has a
// session while the cluster answers.
type conn[T comparable] struct {
	name, revision string
	opts           *Options[T]
	config         *rest.Config
	http           *http.Client
	probes         probeClients
	dialer         *connrotation.Dialer
	token          atomic.Pointer[string]
	throttle       throttle
	answers        answers
	lanes          *lanes
	// busy counts the slots that it has taken, and allBusy those of all clusters of the Pool.
	busy    atomic.Int64
	allBusy *atomic.Int64

	// Both ask for a probe, but only the first for a call of StateChanged whatever it finds.
	probeAndNotify, probeOnly chan struct{}
	cancel                    context.CancelFunc
	done                      sync.WaitGroup

	mu      sync.Mutex
	state   State
	session *Session[T]
}

func newConn[T comparable](
	name, revision string, config *rest.Config, opts *Options[T], slots *slots, allBusy *atomic.Int64,
) (*conn[T], error) {
	// The dialer keeps track of sockets, so that those to a silent cluster can be closed.
	dialer := connrotation.NewDialer((&net.Dialer{Timeout: slowProbeTimeout, KeepAlive: 30 * time.Second}).DialContext)
	config = rest.CopyConfig(config)
	config.Dial = dialer.DialContext
	config.Timeout = 0 // It would cut watches; requests have contexts.
	config.RateLimiter = flowcontrol.NewTokenBucketRateLimiter(opts.QPS, int(2*opts.QPS))
	config.WarningHandlerWithContext = rest.NoWarnings{} // Warnings can quote a Secret.
	config.UserAgent = "nave"
	c := &conn[T]{
		name: name, revision: revision, opts: opts, config: config, dialer: dialer, allBusy: allBusy,
		probeAndNotify: make(chan struct{}, 1), probeOnly: make(chan struct{}, 1),
		throttle: throttle{until: map[scope]time.Time{}},
	}
	c.lanes = newLanes(name, slots, c.awaitsProbe)
	c.token.Store(new(config.BearerToken))
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		c.throttle.next = &c.answers
		c.answers.next = next
		if config.BearerToken == "" || config.BearerTokenFile != "" {
			return &c.throttle
		}
		return bearer{&c.token, &c.throttle}
	})
	var err error
	if c.http, err = rest.HTTPClientFor(config); err != nil {
		return nil, err
	}
	c.probes, err = newProbeClients(config, c.http)
	return c, err
}

func (c *conn[T]) start(ctx context.Context) {
	ctx, c.cancel = context.WithCancel(ctx)
	c.done.Go(func() {
		c.probeLoop(ctx)
		c.swap(State{}, nil)
		c.dialer.CloseAll()
	})
}

func (c *conn[T]) close() {
	c.cancel()
	c.done.Wait()
}

// acquire is [Pool.Acquire].
func (c *conn[T]) acquire(subscriber string, retry func()) (*Session[T], func(), error) {
	c.mu.Lock()
	session := c.session
	c.mu.Unlock()
	if session == nil {
		return nil, nil, ErrOffline
	}
	release, err := c.lanes.acquire(subscriber, retry)
	if err != nil {
		return nil, nil, err
	}
	c.busy.Add(1)
	c.allBusy.Add(1)
	return session, func() {
		c.busy.Add(-1)
		c.allBusy.Add(-1)
		release()
	}, nil
}

// awaitsProbe asks for a probe if the cluster must answer one before it gets a slot. One that has just gone
// silent would keep the slot until the probe gives up, and many such clusters would keep every worker.
func (c *conn[T]) awaitsProbe() bool {
	scarce := c.opts.Scarce > 0 && c.allBusy.Load() >= int64(c.opts.Scarce)
	if !scarce || time.Since(c.answers.last.time()) < recentAnswer {
		return false
	}
	signal(c.probeOnly)
	return true
}

// swap installs a state and a session, and ends the session before it, which
// cancels the requests of the workers that hold it.
func (c *conn[T]) swap(state State, next *Session[T]) {
	c.mu.Lock()
	prev := c.session
	c.state, c.session = state, next
	c.mu.Unlock()
	if prev == next {
		return
	}
	if prev != nil {
		prev.close()
	}
	c.opts.SessionChanged(c.name)
}
