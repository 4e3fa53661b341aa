package clusters

import (
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
)

func TestASlotWakesAFewWaitersAndTheLastOneAll(t *testing.T) {
	const workers, waiters = 3, 100
	c := &conn[string]{opts: &Options[string]{Workers: workers}, session: &Session[string]{}, allBusy: &atomic.Int64{}, waiting: map[string]func(){}}
	woken := 0
	for i := range workers + waiters {
		if _, _, err := c.acquire(fmt.Sprint(i), func() { woken++ }); errors.Is(err, ErrBusy) != (i >= workers) {
			t.Fatalf("subscriber %d got %v", i, err)
		}
	}
	// None of those that are woken comes back.
	for _, want := range []int{workers, 2 * workers, waiters} {
		if c.release(); woken != want {
			t.Errorf("%d have been woken, want %d", woken, want)
		}
	}
}

func TestAWaiterThatGetsASlotIsNotWokenForIt(t *testing.T) {
	c := &conn[string]{opts: &Options[string]{Workers: 2, Scarce: 1}, session: &Session[string]{}, allBusy: &atomic.Int64{}, waiting: map[string]func(){}}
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
