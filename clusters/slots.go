package clusters

import (
	"net/http"
	"sync/atomic"
	"time"
)

// lately is how long an answer shows that a cluster is there.
const lately = time.Second

// acquire takes a slot. A cluster that has just gone silent would keep it until
// the probe gives up, and many such clusters would keep every worker. So once
// workers are scarce, a cluster has to answer a probe first.
func (c *conn[T]) acquire(subscriber string, retry func()) (*Session[T], func(), error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.session == nil:
		return nil, nil, ErrOffline
	case c.busy >= c.opts.Workers:
	case c.vouched == 0 && c.opts.Scarce > 0 && c.allBusy.Load() >= int64(c.opts.Scarce) && !c.answers.since(time.Now().Add(-lately)):
		signal(c.knock)
	default:
		c.busy, c.vouched = c.busy+1, max(c.vouched-1, 0)
		c.allBusy.Add(1)
		delete(c.waiting, subscriber)
		return c.session, c.release, nil
	}
	c.waiting[subscriber] = retry
	return nil, nil, ErrBusy
}

// release wakes several waiters, since any one may no longer want the slot. To
// wake all each time would cost the square of their number, so only the last
// release does. Who is overlooked behind a long pass comes in with the next probe.
func (c *conn[T]) release() {
	c.allBusy.Add(-1)
	c.wake(func() int {
		if c.busy--; c.busy == 0 {
			return len(c.waiting)
		}
		return c.opts.Workers
	})
}

// vouch lets in those who waited for a probe, however long their way back is.
func (c *conn[T]) vouch() {
	c.wake(func() int {
		c.vouched = max(c.vouched, len(c.waiting))
		return len(c.waiting)
	})
}

// wake makes a change, and calls as many waiters as that returns.
func (c *conn[T]) wake(change func() (most int)) {
	var woken []func()
	c.mu.Lock()
	most := change()
	for subscriber, retry := range c.waiting {
		if len(woken) == most {
			break
		}
		woken = append(woken, retry)
		delete(c.waiting, subscriber)
	}
	c.mu.Unlock()
	for _, retry := range woken {
		retry()
	}
}

// answers notes when a cluster last answered.
type answers struct {
	next http.RoundTripper
	last atomic.Pointer[time.Time]
}

func (a *answers) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := a.next.RoundTrip(request)
	if err == nil {
		a.last.Store(new(time.Now()))
	}
	return response, err
}

func (a *answers) since(then time.Time) bool {
	last := a.last.Load()
	return last != nil && last.After(then)
}
