package clusters

import (
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"
)

func TestASlotWakesAFewWaitersAndTheLastOneAll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const workers, waiters = 3, 100
		c, woken := newLanes(workers, open), 0
		var releases []func()
		for i := range workers + waiters {
			release, err := c.acquire(fmt.Sprint(i), func() { woken++ })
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

func open() bool { return false }

func TestSlowSubscribersLeaveRoomForOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newLanes(1, open)
		acquire := func(subscriber string, want error) func() {
			t.Helper()
			release, err := c.acquire(subscriber, func() {})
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
	scarce := true
	c := newLanes(2, func() bool { return scarce })
	retry := func() { t.Error("it was woken") }
	if _, err := c.acquire("early", retry); !errors.Is(err, ErrBusy) {
		t.Fatalf("got %v while workers are scarce", err)
	}
	scarce = false
	release, err := c.acquire("early", retry)
	if err != nil {
		t.Fatal(err)
	}
	release()
}
