package main

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/nave-gitops/nave/e2e/internal/provider"
)

func TestTheStandardLayoutHas1550Objects(t *testing.T) {
	paths := map[string]bool{}
	for _, path := range pathsOf(standard.apps) {
		paths[path] = true
	}
	if got := len(paths) * standard.spokes; got != 1550 {
		t.Errorf("got %d objects", got)
	}
}

func TestOnlyAnObjectsFirstRealWriteIsItsArrival(t *testing.T) {
	at := func(second int64) time.Time { return time.Unix(second, 0) }
	requests := []provider.Request{
		{Verb: "get", Path: "/a", Code: http.StatusOK, Answered: at(1)},
		{Verb: "patch", Path: "/a", Code: http.StatusOK, Answered: at(2), DryRun: true},
		{Verb: "patch", Path: "/a", Code: http.StatusConflict, Answered: at(3)},
		{Verb: "create", Name: "b", Code: http.StatusCreated, Answered: at(4)},
		{Verb: "patch", Path: "/a", Code: http.StatusOK, Answered: at(5)},
		{Verb: "patch", Path: "/b", Code: http.StatusOK, Answered: at(6)},
	}
	if _, whole := written(requests[:4], []string{"/a", "/b"}); whole {
		t.Error("a read, a dry run or a refusal counts as a write")
	}
	if last, whole := written(requests, []string{"/a", "/b"}); !whole || !last.Equal(at(5)) {
		t.Errorf("got %s (%t), want %s", last, whole, at(5))
	}
}

func TestPercentilesAreFiguresThatWereSeen(t *testing.T) {
	figures := make([]int, 200)
	for i := range figures {
		figures[i] = 200 - i
	}
	if p99, median, only := percentile(figures, 99), percentile(figures[195:], 50), percentile(figures[:1], 50); p99 != 198 || median != 3 || only != 200 {
		t.Errorf("got %d, %d and %d", p99, median, only)
	}
}

func TestGrowthIsJudgedAtEachStep(t *testing.T) {
	for name, c := range map[string]struct {
		peaks  [3]int64
		missed int
	}{
		"linear":                         {[3]int64{110, 200, 1100}, 0},
		"flat but for noise":             {[3]int64{100, 98, 300}, 0},
		"steep at first":                 {[3]int64{10, 400, 4000}, 1},
		"quadratic, behind a fixed cost": {[3]int64{101, 200, 2500}, 1},
	} {
		s := series{newTable(name), figuresOf(c.peaks[:], func(peak int64) sample { return sample{peak: peak} })}
		if grows(s, 10, "Memory", mebibytes, func(s sample) int64 { return s.peak }); s.missed != c.missed {
			t.Errorf("got %d missed in\n%s", s.missed, s.table)
		}
	}
}

func TestNaveIsHeldToTheBestRunOfOneTool(t *testing.T) {
	push := func(of tool, took time.Duration) record { return record{tool: of, push: cost{took: took}} }
	for _, c := range []struct {
		peers  []record
		want   string
		missed int
	}{
		{nil, "| Push | 500 ms | not checked without Flux |", 0},
		{[]record{push(argoCD, time.Second)}, "| Push | 1.0 s | 500 ms | not checked without Flux |", 0},
		{[]record{push(argoCD, time.Second), push(fluxTool, 6*time.Second)}, "| Push | 1.0 s | 6.0 s | 500 ms | 1/12 of Flux's, at most 1/10: met |", 0},
		{[]record{push(fluxTool, 6*time.Second), push(fluxTool, 4*time.Second)}, "| Push | 6.0 s | 4.0 s | 500 ms | 1/8 of Flux's, at most 1/10: **missed** |", 1},
	} {
		table := newTable("Title")
		fraction(comparison{table, c.peers, push("", time.Second/2)}, fluxTool, 10, "Push", span, func(r record) time.Duration { return r.push.took })
		if !strings.Contains(table.String(), c.want) || table.missed != c.missed {
			t.Errorf("got %d missed in\n%swant %d and\n%s", table.missed, table, c.missed, c.want)
		}
	}
}
