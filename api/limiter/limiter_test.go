package limiter

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
)

// An acquirer asks for a slot, and calls got once it has one.
type acquirer func(ctx context.Context, l *Limiter[byte], key byte, got func(release func()))

var acquirers = map[string]acquirer{
	"Acquire": func(ctx context.Context, l *Limiter[byte], key byte, got func(func())) {
		go func() {
			if release, err := l.Acquire(ctx, key); err == nil {
				got(release)
			}
		}()
	},
	"AcquireOrQueue": func(_ context.Context, l *Limiter[byte], key byte, got func(func())) {
		if release, ok := l.AcquireOrQueue(key, got); ok {
			got(release)
		}
	},
}

func wantIdle(t *testing.T, l *Limiter[byte]) {
	t.Helper()
	if l.held != 0 || len(l.queues) != 0 || l.line.Len() != 0 {
		t.Errorf("an idle Limiter has %d slots held, the queues %v, and %d in line", l.held, l.queues, l.line.Len())
	}
}

func TestWhoGetsASlot(t *testing.T) {
	// The step a1 asks for a slot of the key a, and -a1 releases it. Want has each grant, and a bar for each release.
	for name, c := range map[string]struct {
		total, perKey int
		steps, want   string
	}{
		"no limits":                   {0, 0, "a1 a2 b1 -a1 -a2 -b1", "a1 a2 b1 | | |"},
		"a total":                     {2, 0, "a1 a2 b1 -a1 -a2 -b1", "a1 a2 | b1 | |"},
		"a limit for each key":        {0, 1, "a1 a2 b1 -b1 -a1 -a2", "a1 b1 | | a2 |"},
		"the order of arrival":        {1, 0, "a1 c1 b1 -a1 -c1 -b1", "a1 | c1 | b1 |"},
		"a full key delays no other":  {2, 1, "a1 b1 a2 c1 -b1 -c1 -a1 -a2", "a1 b1 | c1 | | a2 |"},
		"turns within one backlog":    {2, 0, "a1 a2 b1 b2 c1 -a1 -a2 -b1 -c1 -b2", "a1 a2 | b1 | c1 | b2 | |"},
		"a newcomer does not go past": {1, 1, "a1 b1 -a1 a2 -b1 -a2", "a1 | b1 | a2 |"},
	} {
		for method, acquire := range acquirers {
			t.Run(name+"/"+method, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					l := &Limiter[byte]{Total: c.total, PerKey: c.perKey}
					releases := map[string]func(){}
					var got []string
					for step := range strings.FieldsSeq(c.steps) {
						if holder, isRelease := strings.CutPrefix(step, "-"); !isRelease {
							acquire(t.Context(), l, step[0], func(release func()) {
								releases[step] = release
								got = append(got, step)
							})
						} else if release := releases[holder]; release != nil {
							got = append(got, "|")
							release()
						}
						synctest.Wait()
					}
					if got := strings.Join(got, " "); got != c.want {
						t.Errorf("got %q, want %q", got, c.want)
					}
					wantIdle(t, l)
				})
			})
		}
	}
}

func TestAWaiterWhoseContextEndsLeavesNothingBehind(t *testing.T) {
	for name, end := range map[string]func(cancel, release func()){
		"before the release": func(cancel, release func()) {
			cancel()
			synctest.Wait()
			release()
		},
		"with the release": func(cancel, release func()) {
			cancel()
			release()
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				l := &Limiter[byte]{Total: 1}
				release, _ := l.AcquireOrQueue('a', nil)
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				for range 100 {
					go func() {
						if _, err := l.Acquire(ctx, 'b'); !errors.Is(err, context.Canceled) {
							t.Errorf("a waiter got %v", err)
						}
					}()
				}
				synctest.Wait()
				end(cancel, release)
				synctest.Wait()
				if _, err := l.Acquire(ctx, 'c'); !errors.Is(err, context.Canceled) {
					t.Errorf("a free slot after the end of the context gave %v", err)
				}
				wantIdle(t, l)
			})
		})
	}
}

func TestKeysTakeTurnsWhateverTheirBacklog(t *testing.T) {
	l, order := &Limiter[string]{Total: 1}, ""
	release, _ := l.AcquireOrQueue("a", nil)
	for _, key := range []string{"a", "a", "a", "b", "b", "c"} {
		l.AcquireOrQueue(key, func(next func()) { order, release = order+key, next })
	}
	for range 6 {
		release()
	}
	if order != "bcabaa" {
		t.Errorf("the slot went to %s", order)
	}
}
