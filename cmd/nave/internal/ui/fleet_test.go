package ui

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
)

var (
	rowNames    = regexp.MustCompile(`<tr data-key="(c-\d+)"`)
	columnNames = regexp.MustCompile(`<th scope="col" data-key="/syncs/nave-system/(.*?)"`)
)

func find(pattern *regexp.Regexp, page string) (all []string) {
	for _, match := range pattern.FindAllStringSubmatch(page, -1) {
		all = append(all, match[1])
	}
	return all
}

func TestProblemsComeFirstAmongWhatTheFiltersAdmit(t *testing.T) {
	w := newWorld(5, "api", "search", "shop")
	w.report("shop", 3, v1alpha1.ReasonApplyFailed, "")
	w.report("search", 4, v1alpha1.ReasonDriftDetected, "")
	s := w.serve()
	for query, want := range map[string]string{
		"":                         "[shop search api] [c-0003 c-0004 c-0000 c-0001 c-0002]",
		"state=Drifted":            "[search] [c-0004]",
		"labels=env%3Ddev":         "[search api shop] [c-0004 c-0000]",
		"sync=SHOP":                "[shop] [c-0003 c-0000 c-0001 c-0002 c-0004]",
		"cluster=02":               "[api search shop] [c-0002]",
		"state=Failed&sync=search": "[] []",
	} {
		page := get(t, s, "/?"+query, 200)
		if got := fmt.Sprint(find(columnNames, page), find(rowNames, page)); got != want {
			t.Errorf("%q shows %s, want %s", query, got, want)
		}
	}
	get(t, s, "/?state=Failed", 200, "Ready</span> <b>13</b>", "Failed</span> <b>1</b>")
	get(t, s, "/?cluster=nowhere", 200, "Nothing matches")
	get(t, s, "/?labels=env+in", 400, "not valid", `value="env in"`)
	get(t, s, shopPath+"?state=Sad", 400, "There is no state")
}

func TestASyncThatFailsEverywhereIsShownWithoutCells(t *testing.T) {
	w := newWorld(2, "api", "shop")
	w.Targets = w.Targets[:2]
	w.sync("shop").Status.CommonStatus = because(v1alpha1.ReasonRenderFailed, "no such file")
	if got := find(columnNames, get(t, w.serve(), "/?state=Failed", 200)); !slices.Equal(got, []string{"shop"}) {
		t.Errorf("the columns are %s", got)
	}
	get(t, w.serve(), shopPath, 200, "RenderFailed: no such file", "Not listed: 2 selected clusters")
}

func TestEveryCellShowsWhatWasDecidedForIt(t *testing.T) {
	w := newWorld(30, "shop")
	for i := range 12 {
		w.decideShop(i, v1alpha1.ReasonRenderFailed, "no such file")
	}
	w.decideShop(12, v1alpha1.ReasonWaitingForWave, "gets shop-1 in its turn")
	for _, path := range []string{"/", shopPath} {
		get(t, w.serve(), path, 200, "Failed</span> <b>12</b>", "Waiting</span> <b>1</b>", "Ready</span> <b>17</b>")
	}
	if page := get(t, w.serve(), shopPath+"/clusters/c-0011", 200, "no such file"); strings.Contains(page, "No errors") {
		t.Error("the page of a cluster that fails says that it has no errors")
	}
}

func TestAWaveThatHasPassedLooksFailedWhileItsClustersFail(t *testing.T) {
	w := newWorld(2, "shop")
	w.awaitShop("Go blue")
	get(t, w.serve(), shopPath, 200, `data-key="canary" class="card Ready"`)
	w.sync("shop").Status.Rollout.Waves[0].Message = "has passed, but is failing now on c-0000"
	w.sync("shop").Status.Rollout.Waves[0].Failing = 1
	get(t, w.serve(), shopPath, 200, `data-key="canary" class="card Failed"`, "Failing</span>", "is failing now on c-0000")
}

func TestACommandInACauseLeadsToTheHubInView(t *testing.T) {
	w := newWorld(2, "shop")
	w.awaitShop("Go blue")
	get(t, w.serve("--context", "<hub>"), shopPath+"/clusters/c-0001", 200, "run: nave approve --context &#39;&lt;hub&gt;&#39; shop -n nave-system",
		`Run <code class="advice">nave approve --context &#39;&lt;hub&gt;&#39; shop`)
}

func TestPagesShowEachOfAThousandClustersOnce(t *testing.T) {
	w := newWorld(1000, "api", "shop")
	w.report("shop", 999, v1alpha1.ReasonUnhealthy, "")
	s, next := w.serve(), regexp.MustCompile(`href="([^"]*)" rel="next"`)
	for _, path := range []string{"/", shopPath} {
		var seen []string
		for links := []string{path}; len(links) > 0; {
			page := get(t, s, links[0], 200)
			if len(page) > 100<<10 {
				t.Fatalf("%s has %d bytes", links[0], len(page))
			}
			seen, links = append(seen, find(rowNames, page)...), find(next, page)
		}
		if distinct := slices.Compact(slices.Sorted(slices.Values(seen))); len(seen) != 1000 || len(distinct) != 1000 || seen[0] != "c-0999" {
			t.Errorf("%s shows %d rows of %d clusters, beginning with %s", path, len(seen), len(distinct), seen[0])
		}
	}
	get(t, s, "/?page=999999", 200, "Clusters 951–1000 of 1000")
	get(t, s, "/?page=2&labels=env%3Ddev", 200, "Clusters 51–100 of 250", `href="/?labels=env%3Ddev&amp;page=3"`)
}

func TestWhatWaitsComesWithItsCommand(t *testing.T) {
	w := newWorld(3, "api", "search", "shop")
	w.awaitShop("Go blue")
	w.report("api", 2, v1alpha1.ReasonPruneHeld, "").Status.Hold = &v1alpha1.Hold{ID: "abc", Cause: "the render is empty", Count: 7}
	w.Decisions = []v1alpha1.Intervention{{ObjectMeta: named("back"), Spec: v1alpha1.InterventionSpec{
		Action: v1alpha1.ActionRollback, SyncRef: &v1alpha1.LocalRef{Name: "search"}, From: "search-1",
	}}}
	s, commands := w.serve("--context", "my hub"), regexp.MustCompile(`<code>nave (.*?) --context &#39;my hub&#39;</code>`)
	for path, want := range map[string]string{
		"/": "approve api -n nave-system; rollback search -n nave-system --retry; approve shop -n nave-system --release 2 --wave production",

		"/syncs/nave-system/api/clusters/c-0002": "approve api -n nave-system --cluster c-0002; status api -n nave-system --cluster c-0002",
		"/syncs/nave-system/api/clusters/c-0001": "status api -n nave-system --cluster c-0001",
	} {
		if got := strings.Join(find(commands, get(t, s, path, 200)), "; "); got != want {
			t.Errorf("%s offers %q, want %q", path, got, want)
		}
	}
}

func TestCellsAgreeWithTheStatusOfEachCluster(t *testing.T) {
	w := newWorld(4, "api", "shop")
	w.awaitShop("Go blue")
	w.report("api", 1, v1alpha1.ReasonUnreachable, "no answer")
	w.decideShop(2, v1alpha1.ReasonVariableFailed, "unset")
	surveyed := newSurvey(&w.Snapshot, nil)
	for _, c := range w.Clusters {
		status := w.Snapshot
		status.Scope = fleet.Scope{Cluster: c.Name}
		status.Targets = slices.DeleteFunc(slices.Clone(w.Targets), func(t v1alpha1.SyncTarget) bool { return t.Spec.ClusterName != c.Name })
		for _, want := range status.Report().Targets {
			if got := surveyed.sync(home, want.Sync).cells[c.Name]; !reflect.DeepEqual(got, &want) {
				t.Errorf("got %+v, want %+v", got, want)
			}
		}
	}
	for _, c := range surveyed.columns {
		for _, g := range c.glances {
			if want := c.detail().cells[g.cluster.Name].State; g.state != want || len(c.glances) != len(c.detail().cells) {
				t.Errorf("at a glance %s is %s on %s, and else %s", c.Name, g.state, g.cluster.Name, want)
			}
		}
	}
}

func TestPagesSayHowAClusterIsReachedAndSinceWhen(t *testing.T) {
	w := newWorld(2, "shop")
	for i, connected := range []bool{true, false} {
		w.Clusters[i].Spec.Agent = &v1alpha1.Agent{}
		w.Clusters[i].Status.Agent = &v1alpha1.AgentStatus{Connected: connected, Since: metav1.Now(), Version: "v7"}
	}
	s := w.serve()
	const connected, silent = "Agent <bdi>v7</bdi>, connected <time", "Agent <bdi>v7</bdi>, fell silent <time"
	get(t, s, "/", 200, connected, silent)
	get(t, s, shopPath+"/clusters/c-0001", 200, "Reached", silent)
}
