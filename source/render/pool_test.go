package render

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

func patched(extra string) fstest.MapFS {
	const web = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec: {template: {spec: {containers: "
	return fstest.MapFS{
		"kustomization.yaml":      {Data: []byte("resources: [base]")},
		"base/kustomization.yaml": {Data: []byte("resources: [web.yaml]\npatches: [{path: patch.yaml}]\n" + extra)},
		"base/web.yaml":           {Data: []byte(web + "[{name: a}, {name: b}]}}}")},
		"base/patch.yaml":         {Data: []byte(web + "[{name: b, image: b}]}}}")},
		"base/schema.json":        {Data: []byte(`{"definitions": {}}`)},
	}
}

func newPool(t *testing.T) *Pool {
	t.Helper()
	pool := &Pool{}
	t.Cleanup(pool.Close)
	return pool
}

// renderIn renders in a pool, and returns the child that it left there, if any.
func renderIn(t *testing.T, pool *Pool, owner string, tree fstest.MapFS) (Result, *child) {
	t.Helper()
	result, err := pool.Render(t.Context(), owner, tree, Input{}, Limits{})
	if err != nil {
		t.Fatal(err)
	}
	pool.mu.Lock()
	defer pool.mu.Unlock()
	for _, one := range pool.idle {
		one.timer.Stop() // A slow machine must not retire it.
		if one.owner == owner {
			return result, one.child
		}
	}
	return result, nil
}

func TestOnlyOneOwnersRendersShareAProcess(t *testing.T) {
	pool := newPool(t)
	_, first := renderIn(t, pool, "a", patched(""))
	_, other := renderIn(t, pool, "b", patched(""))
	_, again := renderIn(t, pool, "a", patched(""))
	if first == nil || again != first || other == first {
		t.Errorf("the processes were %p, %p and %p", first, other, again)
	}
}

func TestAProcessUsesNoMoreCoresThanItsParent(t *testing.T) {
	_, process := renderIn(t, newPool(t), "a", patched(""))
	if want := fmt.Sprint("GOMAXPROCS=", runtime.GOMAXPROCS(0)); !slices.Contains(process.cmd.Env, want) {
		t.Errorf("its environment %v lacks %s", process.cmd.Env, want)
	}
}

func TestEarlierRendersChangeNoOutcome(t *testing.T) {
	pool := newPool(t)
	for i, extra := range []string{"", "openapi: {path: schema.json}", "", "openapi: {version: v1.21.2}", "openapi: {path: schema.json}", ""} {
		got, _ := renderIn(t, pool, "", patched(extra))
		want, _ := renderIn(t, newPool(t), "", patched(extra))
		if !reflect.DeepEqual(got, want) {
			t.Errorf("render %d gave %v, and alone %v", i, got.Objects, want.Objects)
		}
	}
}

func TestProcessThatDiedWhileIdleIsReplaced(t *testing.T) {
	pool := newPool(t)
	want, idle := renderIn(t, pool, "", patched(""))
	if err := idle.cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	if got, _ := renderIn(t, pool, "", patched("")); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got.Objects, want.Objects)
	}
}

func TestTwoJobsWaitForABusyProcessAndAThirdDoesNot(t *testing.T) {
	pool := newPool(t)
	first, second, third, fourth := pool.queue("a"), pool.queue("a"), pool.queue("a"), pool.queue("a")
	if other := pool.queue("b"); len(first) != 1 || len(second)+len(third) != 0 || len(fourth) != 1 || len(other) != 1 {
		t.Fatalf("the turns that have come are %d, %d, %d, %d and %d", len(first), len(second), len(third), len(fourth), len(other))
	}
	warm := &child{ready: true}
	if pool.handOn("a", warm); <-second != warm || len(third) != 0 {
		t.Error("the process did not go to the job that had waited longest")
	}
	if pool.handOn("a", &child{}); <-third != nil {
		t.Error("a process that has ended was handed on")
	}
	for _, owner := range []string{"a", "a", "b"} {
		pool.handOn(owner, nil)
	}
	if len(pool.crews) > 0 {
		t.Errorf("without a job, the pool keeps %v", pool.crews)
	}
}

func TestACostlyJobBringsAnotherProcess(t *testing.T) {
	pool := newPool(t)
	_, second, third := pool.queue("a"), pool.queue("a"), pool.queue("a")
	warm := &child{ready: true, spent: costly}
	if pool.handOn("a", warm); <-second != warm || len(third) != 1 || <-third != nil {
		t.Error("the third job does not start a process")
	}
	if _, used := renderIn(t, pool, "b", patched("")); used.spent <= 0 {
		t.Errorf("a render took %s of CPU", used.spent)
	}
}

func TestJobsWaitForAsLongAsTheQueueMoves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool, began := &Pool{}, time.Now()
		_, second := pool.queue("a"), pool.queue("a")
		time.AfterFunc(overdue/2, func() { pool.handOn("a", &child{ready: true}) })
		if c, err := pool.take(t.Context(), "a"); c != nil || err != nil || len(second) != 1 || time.Since(began) != overdue/2+overdue {
			t.Errorf("the third job got %v and %v after %s", c, err, time.Since(began))
		}
	})
}

func TestAJobThatIsCancelledLeavesTheQueue(t *testing.T) {
	pool := newPool(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, second := pool.queue("a"), pool.queue("a")
	if _, err := pool.take(ctx, "a"); !errors.Is(err, context.Canceled) || len(second) > 0 {
		t.Errorf("got %v, and %d more turns have come", err, len(second))
	}
	pool.handOn("a", nil)
	if pool.handOn("a", nil); len(pool.crews) > 0 {
		t.Errorf("without a job, the pool keeps %v", pool.crews)
	}
}

func TestAWarmPoolKeepsOnlyItsLastProcess(t *testing.T) {
	pool := newPool(t)
	pool.Warm = true
	renderIn(t, pool, "a", patched(""))
	_, last := renderIn(t, pool, "b", patched(""))
	for _, one := range slices.Clone(pool.idle) {
		pool.expire(one)
	}
	if len(pool.idle) != 1 || pool.idle[0].child != last {
		t.Fatalf("it keeps %d processes", len(pool.idle))
	}
	if _, err := pool.Render(t.Context(), "c", patched(""), Input{}, Limits{}); err != nil {
		t.Fatal(err)
	}
	err := wait.PollUntilContextTimeout(t.Context(), time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		pool.mu.Lock()
		defer pool.mu.Unlock()
		return len(pool.idle) == 1 && pool.idle[0].owner == "c", nil
	})
	if err != nil {
		t.Error("the process that it kept has not made way")
	}
}
