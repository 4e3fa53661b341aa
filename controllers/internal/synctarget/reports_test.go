package synctarget

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// slowHub answers a write only when it is told how.
type slowHub struct {
	t *testing.T
	*reports

	lock    sync.Mutex
	stored  map[string]int32
	answers map[string]chan error
	news    []string
}

// newSlowHub returns one whose reporters are all busy, with the targets 0, 1 and so on.
func newSlowHub(t *testing.T) *slowHub {
	t.Helper()
	h := &slowHub{t: t, stored: map[string]int32{}, answers: map[string]chan error{}}
	h.reports = newReports(t.Context(), h, func(key types.NamespacedName) { h.note("retry " + key.Name) })
	for i := range reporters {
		go h.report(fmt.Sprint(i), 1)
	}
	synctest.Wait()
	h.news = nil
	return h
}

func (h *slowHub) Get(_ context.Context, key types.NamespacedName) (*v1alpha1.SyncTarget, error) {
	h.lock.Lock()
	defer h.lock.Unlock()
	return &v1alpha1.SyncTarget{ObjectMeta: metav1.ObjectMeta{Name: key.Name}, Status: v1alpha1.SyncTargetStatus{Objects: h.stored[key.Name]}}, nil
}

func (h *slowHub) Put(ctx context.Context, target *v1alpha1.SyncTarget) error {
	answer := make(chan error)
	h.lock.Lock()
	h.answers[target.Name] = answer
	h.lock.Unlock()
	h.note(fmt.Sprintf("put %s=%d", target.Name, target.Status.Objects))
	select {
	case <-ctx.Done():
		return nil
	case err := <-answer:
		h.lock.Lock()
		defer h.lock.Unlock()
		if err == nil {
			h.stored[target.Name] = target.Status.Objects
		}
		return err
	}
}

func (h *slowHub) note(news string) {
	h.lock.Lock()
	defer h.lock.Unlock()
	h.news = append(h.news, news)
}

func (h *slowHub) report(name string, objects int32) {
	before, _ := h.get(h.t.Context(), types.NamespacedName{Name: name})
	target := before.DeepCopy()
	target.Status.Objects = objects
	if err := h.write(h.t.Context(), before, target, func() { h.note(fmt.Sprintf("event %s=%d", name, objects)) }); err != nil {
		h.t.Error(err)
	}
}

func (h *slowHub) answer(name string, err error, want ...string) {
	h.t.Helper()
	h.answers[name] <- err
	if synctest.Wait(); !slices.Equal(h.news, want) {
		h.t.Errorf("after the answer for %s came %q, want %q", name, h.news, want)
	}
	h.news = nil
}

func (h *slowHub) wantSeen(name string, want int32) {
	h.t.Helper()
	if target, _ := h.get(h.t.Context(), types.NamespacedName{Name: name}); target.Status.Objects != want {
		h.t.Errorf("a pass for %s would see %d, want %d", name, target.Status.Objects, want)
	}
}

func TestReportsThatWaitHoldNoWorkerAndKeepTheirOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newSlowHub(t)
		h.report("a", 1)
		h.report("b", 1)
		h.report("a", 2)
		h.wantSeen("a", 2)
		h.answer("0", nil, "event a=1", "event a=2", "put a=2")

		h.report("a", 3)
		h.answer("1", nil, "event b=1", "put b=1")
		h.answer("b", nil) // A reporter is free, but a=2 is still under way.
		h.answer("a", nil, "event a=3", "put a=3")
		h.answer("a", nil)
		if h.wantSeen("a", 3); len(h.unsent) > 0 {
			t.Errorf("%d reports are kept", len(h.unsent))
		}

		// Exactly two reporters are free again.
		for _, name := range []string{"c", "d", "e"} {
			go h.report(name, 1)
			synctest.Wait()
		}
		if want := []string{"event c=1", "put c=1", "event d=1", "put d=1"}; !slices.Equal(h.news, want) {
			t.Errorf("three more reports gave %q, want %q", h.news, want)
		}
	})
}

func TestAReportThatFailsAfterItsWaitCallsForAnotherPass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newSlowHub(t)
		h.report("a", 1)
		h.answer("0", nil, "event a=1", "put a=1")
		h.answer("a", errors.New("refused"), "retry a")
		h.wantSeen("a", 0)

		// That pass gets the next error itself, however busy the reporters are.
		go h.report("0", 2)
		synctest.Wait()
		target := &v1alpha1.SyncTarget{ObjectMeta: metav1.ObjectMeta{Name: "a"}, Status: v1alpha1.SyncTargetStatus{Objects: 1}}
		refusal, got := errors.New("refused"), make(chan error, 1)
		go func() { got <- h.write(t.Context(), &v1alpha1.SyncTarget{}, target, func() {}) }()
		synctest.Wait()
		if h.answer("a", refusal, "event 0=2", "put 0=2", "put a=1"); !errors.Is(<-got, refusal) {
			t.Error("the error was not returned")
		}
	})
}

func TestAShutdownWaitsForTheQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newSlowHub(t)
		h.report("a", 1)
		stopped, stop := context.WithCancel(t.Context())
		stop()
		go func() { h.note(fmt.Sprint("stopped with ", h.Start(stopped))) }()
		time.Sleep(time.Minute) // On synctest's clock.
		h.answer("0", nil, "event a=1", "put a=1")
		h.answers["a"] <- nil
		time.Sleep(time.Minute)
		h.answer("1", nil, "stopped with <nil>")
	})
}
