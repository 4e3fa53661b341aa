package limiter

import (
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// A line has one slot, which the test holds, and some waiters behind it.
type line struct {
	Turns[string, string]
	release func()
	woken   chan string
}

func newLine(t *testing.T, lapse time.Duration, waiters ...string) *line {
	t.Helper()
	l := &line{woken: make(chan string, len(waiters)+1)}
	l.Total, l.Lapse = 1, lapse
	l.release, _ = l.Take("key", "holder", nil)
	for _, who := range waiters {
		if l.take(who) {
			t.Fatalf("%s got a slot beyond the limit", who)
		}
	}
	return l
}

func (l *line) take(who string) bool {
	_, ok := l.Take("key", who, func() { l.woken <- who })
	return ok
}

func (l *line) wantWoken(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	for len(l.woken) > 0 {
		got = append(got, <-l.woken)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%q were woken, want %q", got, want)
	}
}

func TestASlotIsKeptForTheFirstWaiter(t *testing.T) {
	l := newLine(t, 0, "first", "second", "first")
	l.release()
	l.wantWoken(t, "first")
	if l.take("second") || l.take("newcomer") || !l.take("first") {
		t.Error("the slot has gone to somebody else")
	}
	if l.waiting["first"] != nil {
		t.Error("a waiter that has taken its slot is still remembered")
	}
}

func TestAnEagerLineLeavesNoSlotIdleForAWaiterThatIsLate(t *testing.T) {
	l := newLine(t, 0, "late", "second", "third")
	l.Eager = true
	l.release()
	l.wantWoken(t, "late")
	release, ok := l.Take("key", "third", nil)
	if !ok || l.take("late") {
		t.Fatal("the slot has not gone to the one that asked first")
	}
	release()
	l.wantWoken(t, "late")
	l.Leave("late")
	l.wantWoken(t, "second")
	if !l.take("second") || len(l.waiting)+len(l.kept) > 0 {
		t.Errorf("the last has to wait, or %v are remembered", l.waiting)
	}
}

func TestAWaiterThatLeavesHoldsNobodyUp(t *testing.T) {
	l := newLine(t, 0, "before its turn", "in its turn", "last")
	l.Leave("before its turn")
	l.Leave("stranger")
	l.release()
	l.wantWoken(t, "in its turn")
	l.Leave("in its turn")
	l.wantWoken(t, "last")
}

func TestATurnThatNobodyTakesLapses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, began := newLine(t, time.Second, "lost", "next"), time.Now()
		l.release()
		if first, second := <-l.woken, <-l.woken; first != "lost" || second != "next" || time.Since(began) != time.Second {
			t.Fatalf("%s and %s were woken within %s", first, second, time.Since(began))
		}
		if l.take("lost") || !l.take("next") {
			t.Error("a turn that has lapsed can still be taken")
		}
		time.Sleep(time.Minute)
		synctest.Wait()
		l.wantWoken(t) // A slot that was taken does not lapse.
	})
}

func TestTurnsLoseNoSlotAndGiveNoneTooMany(t *testing.T) {
	const total = 3
	var (
		turns   = Turns[int, int]{Limiter: Limiter[int]{Total: total, PerKey: 2}, Lapse: 50 * time.Microsecond, Eager: true}
		held    atomic.Int32
		workers sync.WaitGroup
	)
	for who := range 20 {
		workers.Go(func() {
			defer turns.Leave(who)
			for range 500 {
				woken := make(chan struct{})
				release, ok := turns.Take(who%4, who, sync.OnceFunc(func() { close(woken) }))
				if !ok && rand.IntN(2) == 0 {
					<-woken
					release, ok = turns.Take(who%4, who, func() {})
				}
				if !ok {
					turns.Leave(who)
					continue
				}
				if held.Add(1) > total {
					t.Error("too many slots are held")
				}
				held.Add(-1)
				release()
			}
		})
	}
	workers.Wait()
	for key := range total {
		if _, err := turns.Acquire(t.Context(), key); err != nil {
			t.Fatal(err)
		}
	}
}
