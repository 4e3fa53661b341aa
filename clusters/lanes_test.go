package clusters

import (
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestASlotWakesAFewWaitersAndTheLastOneAll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const workers, waiters = 3, 100
		c, woken := newLanes(workers), 0
		var releases []func()
		for i := range workers + waiters {
			_, release, err := c.acquire(fmt.Sprint(i), func() { woken++ })
			if errors.Is(err, ErrBusy) != (i >= workers) {
				t.Fatalf("subscriber %d got %v", i, err)
			}
			releases = append(releases, release)
		}
		// None of those that are woken comes back.
		for i, want := range []int{workers, 2 * workers, waiters} {
			if releases[i](); woken != want {
				t.Errorf("%d have been woken, want %d", woken, want)
			}
		}
	})
}

func newLanes(workers int) *conn[string] {
	return &conn[string]{
		opts: &Options[string]{Workers: workers}, session: &Session[string]{}, allBusy: &atomic.Int64{},
		waiting: map[string]func(){}, wasSlow: map[string]bool{},
	}
}

func TestSlowSubscribersLeaveRoomForOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newLanes(1)
		acquire := func(subscriber string, want error) func() {
			t.Helper()
			_, release, err := c.acquire(subscriber, func() {})
			if !errors.Is(err, want) {
				t.Fatalf("%s got %v, want %v", subscriber, err, want)
			}
			return release
		}
		linger := func() {
			time.Sleep(slowAfter)
			synctest.Wait()
		}
		first := acquire("first", nil)
		acquire("quick", ErrBusy)
		linger()
		second := acquire("second", nil)
		linger()
		acquire("quick", ErrBusy) // Both lanes are full, which bounds what a cluster can take.
		second()
		acquire("second", ErrBusy)
		acquire("quick", nil)()
		first()
		acquire("second", nil)()
	})
}

func TestAWaiterThatGetsASlotIsNotWokenForIt(t *testing.T) {
	c := newLanes(2)
	c.opts.Scarce = 1
	retry := func() { t.Error("it was woken") }
	c.allBusy.Store(1)
	if _, _, err := c.acquire("early", retry); !errors.Is(err, ErrBusy) {
		t.Fatalf("got %v while workers are scarce", err)
	}
	c.allBusy.Store(0)
	_, release, err := c.acquire("early", retry)
	if err != nil {
		t.Fatal(err)
	}
	release()
}
