package clusters

import (
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"
)

func TestAClosedLaneKeepsNoSlotForItsWaiters(t *testing.T) {
	closed, woken := false, 0
	c := newLanes("eu", newSlots(1), func() bool { return closed })
	release, _ := c.acquire("first", nil)
	for i := range 3 {
		if _, err := c.acquire(fmt.Sprint(i), func() { woken++ }); !errors.Is(err, ErrBusy) {
			t.Fatalf("subscriber %d got %v", i, err)
		}
	}
	closed = true
	release()
	// Each passes its turn on, and so wakes the next.
	for i := range 3 {
		if _, err := c.acquire(fmt.Sprint(i), func() { woken++ }); !errors.Is(err, ErrBusy) || woken != min(i+2, 3) {
			t.Fatalf("subscriber %d got %v, and %d have been woken", i, err, woken)
		}
	}
	c.admitWaiters()
	if _, err := c.acquire("2", nil); err != nil || woken != 6 {
		t.Errorf("after a probe, %d have been woken, and one gets %v", woken, err)
	}
}

func open() bool { return false }

func TestSlowSubscribersLeaveRoomForOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newLanes("eu", newSlots(1), open)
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
	c := newLanes("eu", newSlots(2), func() bool { return scarce })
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
	c.admitWaiters()
}
