package hub

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// debounce gathers a burst of events into one check.
	debounce = 100 * time.Millisecond
	// checkInterval serves what time alone changes. It costs no request.
	checkInterval = time.Second
)

var reconnectBackoff = wait.Backoff{Duration: 100 * time.Millisecond, Factor: 2, Steps: 10, Cap: 2 * time.Second}

// Condition reads the hub through h, and says whether there is nothing more to wait for.
type Condition func(ctx context.Context, h *Client) (done bool, err error)

// Follow checks a condition now, and again whenever what it has read may have changed, until it
// is done or fails, or ctx ends. The condition reads from watches, and must not modify what it
// gets. Each kind has a watch of its own, so one may lag behind another: see Confirmed.
//
// While the hub is lost the condition is not checked. onOutage gets an *OutageError, and nil once
// every kind has been listed again. If ctx ends meanwhile, the error holds that *OutageError too.
func (c *Client) Follow(ctx context.Context, condition Condition, onOutage func(error)) error {
	f := &follower{client: c, condition: condition, onOutage: onOutage}
	delay := reconnectBackoff.DelayWithReset(clock.RealClock{}, time.Minute)
	for {
		reconnect, err := f.connect(ctx)
		if !reconnect {
			return err
		}
		select {
		case <-time.After(delay()):
		case <-ctx.Done():
			if f.outage != nil {
				return fmt.Errorf("%w: %w", ctx.Err(), f.outage)
			}
			return ctx.Err()
		}
		// A connection that has gone silent would otherwise be used again.
		c.transport.closeIdleConnections()
	}
}

// Confirmed returns a condition whose outcome, success or failure, counts only if it also holds
// for objects that are read from the hub itself. Use it for a condition that compares kinds: the
// watch of Syncs may be ahead of the watch of SyncTargets, whereas reads are current in the
// order in which they are made.
func Confirmed(condition Condition) Condition {
	return func(ctx context.Context, h *Client) (bool, error) {
		if done, err := condition(ctx, h); !done && err == nil {
			return false, nil
		}
		return condition(ctx, h.cache.uncached)
	}
}

// Await follows one object until done accepts it. It returns the last state
// seen, also with an error.
func Await[T client.Object](ctx context.Context, c *Client, obj T, done func(T) bool) (T, error) {
	err := c.Follow(ctx, func(ctx context.Context, h *Client) (bool, error) {
		next := obj.DeepCopyObject().(T)
		if err := h.Get(ctx, obj.GetName(), next); err != nil {
			return false, err
		}
		obj = next
		return done(obj), nil
	}, func(error) {})
	if outage, ok := errors.AsType[*OutageError](err); ok {
		return obj, outage // A bare timeout would be blamed on the controller.
	}
	return obj, err
}

// follower holds what outlasts one set of watches.
type follower struct {
	client    *Client
	condition Condition
	onOutage  func(error)

	// checks counts the checks of the condition that have come to an end.
	checks int
	// queries are those that the hub has allowed.
	queries []query
	outage  *OutageError
}

// connect follows the hub through a new cache, until that breaks. No watch is ever resumed: the
// hub may have been restored from a backup, and would then wait in silence for our resourceVersion.
func (f *follower) connect(parent context.Context) (reconnect bool, _ error) {
	ctx, cancel := context.WithCancelCause(parent)
	defer cancel(nil)
	checksBefore := f.checks
	err := f.run(ctx, newWatchCache(ctx, cancel, f.client))
	switch {
	case err == nil:
		return false, nil
	case parent.Err() != nil:
		return true, nil // Follow words that error.
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case !isUnavailable(err):
		return false, err
	}

	switch ended := errors.Is(err, errWatchEnded); {
	case ended && f.checks > checksBefore:
		// Servers and proxies end watches in the ordinary course. The next request tells whether this is more.
	case f.checks == 0 && f.outage == nil && !ended && !errors.Is(err, errSilent):
		return false, err // It has never worked, so the user may have to change something.
	case f.outage == nil:
		f.outage = &OutageError{Since: f.client.transport.lastHeard(), Cause: err}
		f.onOutage(f.outage)
	}
	return true, nil
}

func (f *follower) run(ctx context.Context, cache *watchCache) error {
	if err := cache.start(f.queries); err != nil {
		return err
	}
	defer func() { f.queries = cache.allowedQueries() }()
	if f.outage != nil {
		f.outage = nil
		f.onOutage(nil)
	}

	cached := *f.client
	cached.cache = cache
	for tick := time.Tick(checkInterval); ctx.Err() == nil; {
		if done, err := f.condition(ctx, &cached); done || err != nil {
			return err
		}
		f.checks++
		select {
		case <-ctx.Done():
		case <-tick:
		case <-cache.changed:
			time.Sleep(debounce)
		}
	}
	return ctx.Err()
}
