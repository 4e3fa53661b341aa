package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/common/model"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
)

func waitSeries(f *harness.Fleet, name string) {
	f.Eventually(func() error {
		if !f.Controller.Metrics().Has(name) {
			return fmt.Errorf("there is no %s", name)
		}
		return nil
	})
}

func waitGauge(f *harness.Fleet, want float64, name string, labels ...string) {
	f.Eventually(func() error {
		if m := f.Controller.Metrics(); !m.Has(name, labels...) || m.Sum(name, labels...) != want {
			return fmt.Errorf("%s%q is %v (exported: %t), want %v", name, labels, m.Sum(name, labels...), m.Has(name, labels...), want)
		}
		return nil
	})
}

// counters compares the controller's counters with what they were earlier.
type counters struct {
	f      *harness.Fleet
	before harness.Metrics
}

func countFromNow(f *harness.Fleet) counters { return counters{f, f.Controller.Metrics()} }

func (c counters) waitFor(want string, ok func(float64) bool, name string, labels []string) {
	c.f.Eventually(func() error {
		if got := c.f.Controller.Metrics().Sum(name, labels...) - c.before.Sum(name, labels...); !ok(got) {
			return fmt.Errorf("%s%q grew by %v, want %s", name, labels, got, want)
		}
		return nil
	})
}

func (c counters) waitExactly(n float64, name string, labels ...string) {
	c.waitFor(fmt.Sprint(n), func(got float64) bool { return got == n }, name, labels)
}

func (c counters) waitMore(name string, labels ...string) {
	c.waitFor("more than 0", func(got float64) bool { return got > 0 }, name, labels)
}

// naveSeries returns the series of Nave's own metrics that keep accepts, sorted.
func naveSeries(f *harness.Fleet, keep func(model.Metric) bool) (all []string) {
	for _, sample := range f.Controller.Metrics().Samples {
		if series := sample.Metric.String(); strings.HasPrefix(series, "nave_") && keep(sample.Metric) {
			all = append(all, series)
		}
	}
	slices.Sort(all)
	return all
}

func TestMetricsCountConvergenceAndDrift(t *testing.T) {
	f := harness.Exclusive(t)
	f.Spokes[0].Dial()
	spoke := f.Spokes[1]
	app := f.NewApp(colour("red"))
	app.WaitReady()
	app.Settle()
	waitGauge(f, 1, "nave_source_ready", "namespace", harness.Namespace, "source", app.Source.Name)
	waitGauge(f, 1, "nave_sync_ready", "namespace", harness.Namespace, "sync", app.Name)
	for state, want := range map[string]float64{"total": 3, "ready": 3, "synced": 3, "healthy": 3, "failed": 0, "unreachable": 0} {
		waitGauge(f, want, "nave_sync_clusters", "sync", app.Name, "state", state)
	}

	since := countFromNow(f)
	for _, files := range []harness.Files{colour("blue"), {"README.md": "This makes no release."}} {
		app.Push(files)
		app.WaitReady()
		app.Settle()
		for _, condition := range []string{v1alpha1.ConditionSynced, v1alpha1.ConditionReady} {
			since.waitExactly(1, "nave_convergence_seconds_count", "condition", condition)
			since.waitMore("nave_convergence_seconds_sum", "condition", condition)
		}
	}
	for _, operation := range []string{"fetch", "render", "plan", "deliver"} {
		since.waitMore("nave_operations_total", "operation", operation, "result", "success")
	}
	since.waitMore("nave_hub_responses_total", "code", "2xx")
	since.waitExactly(0, "nave_drift_found_total")

	settings := app.Object(spoke, "ConfigMap", "settings")
	settings.Patch("kubectl-edit", "data: {colour: green}")
	settings.WaitValue("data.colour", "blue")
	app.Settle()
	since.waitExactly(1, "nave_drift_found_total", "cluster", spoke.Name)
	since.waitExactly(1, "nave_drift_repaired_total", "cluster", spoke.Name)

	// Drift that stands is counted once, however often it is seen.
	app.Edit(driftMode(v1alpha1.DriftReport))
	app.Settle()
	settings.Patch("kubectl-edit", "data: {colour: green}")
	waitGauge(f, 1, "nave_sync_clusters", "sync", app.Name, "state", "drifted")
	app.Settle()
	since.waitExactly(2, "nave_drift_found_total")
	since.waitExactly(1, "nave_drift_repaired_total")
	since.waitExactly(0, "nave_operations_total", "result", "failure")
	since.waitExactly(0, "nave_operations_total", "result", "rejected")
}

func TestMetricsTellBadInputFromFailures(t *testing.T) {
	f := harness.Exclusive(t)
	f.Spokes[0].Dial()
	app, spoke := readyOnOneSpoke(f, colour("red"))
	waitGauge(f, 1, "nave_cluster_reachable", "cluster", spoke.Name)

	since := countFromNow(f)
	app.Push(andFiles(colour("red"), harness.Files{"broken.yaml": "kind: ["}))
	since.waitMore("nave_operations_total", "operation", "render", "result", "rejected")
	waitGauge(f, 1, "nave_sync_stalled", "sync", app.Name)
	waitGauge(f, 0, "nave_sync_ready", "sync", app.Name)
	app.Push(nil, "broken.yaml")
	app.WaitReady()
	waitGauge(f, 0, "nave_sync_stalled", "sync", app.Name)

	lift := denyByPolicy(f, spoke, "UPDATE", "configmaps", fmt.Sprintf("request.namespace == %q", app.Namespace),
		"label", "configmap", "settings", "-n", app.Namespace, "probe=x")
	app.Push(colour("blue"))
	waitGauge(f, 1, "nave_sync_clusters", "sync", app.Name, "state", "failed")
	since.waitMore("nave_spoke_responses_total", "cluster", spoke.Name, "code", "403")
	since.waitExactly(0, "nave_spoke_responses_total", "cluster", f.Spokes[1].Name, "code", "403")
	since.waitMore("nave_operations_total", "operation", "deliver", "result", "rejected")
	lift()
	app.WaitReady()
	since.waitExactly(0, "nave_operations_total", "result", "failure")

	if err := app.Source.Server.Stop(); err != nil {
		t.Fatal(err)
	}
	app.Source.Fetch()
	since.waitMore("nave_operations_total", "operation", "fetch", "result", "failure")
	waitGauge(f, 0, "nave_source_ready", "source", app.Source.Name)

	spoke.Stop()
	f.Nave("reconcile", "cluster/"+spoke.Name) // It only saves waiting for the next probe.
	waitGauge(f, 0, "nave_cluster_reachable", "cluster", spoke.Name)
	waitGauge(f, 1, "nave_cluster_reachable", "cluster", f.Spokes[1].Name)
	waitGauge(f, 1, "nave_sync_clusters", "sync", app.Name, "state", "unreachable")
	since.waitMore("nave_spoke_responses_total", "cluster", spoke.Name, "code", "error")
}

func TestMetricsFollowADeletionAndGoWithTheSync(t *testing.T) {
	f := harness.Shared(t)
	app := f.NewApp(mapFiles("a"), harness.Only(f.Spokes[0], f.Spokes[1]))
	app.WaitReady()
	slow := app.Object(f.Spokes[0], "ConfigMap", "a")
	slow.Patch("operator", "metadata: {finalizers: [example.com/slow]}")
	waitGauge(f, 0, "nave_held_deletions", "sync", app.Name)

	app.Push(harness.Files{"README.md": "Nothing is left."}, "a.yaml")
	waitGauge(f, 2, "nave_held_deletions", "sync", app.Name)
	waitGauge(f, 0, "nave_terminating_objects", "sync", app.Name)
	approveHolds(f, app, "--yes").OK()
	waitGauge(f, 0, "nave_held_deletions", "sync", app.Name)
	waitGauge(f, 1, "nave_terminating_objects", "sync", app.Name)
	if f.Controller.Metrics().Has("nave_sync_deleting_seconds", "sync", app.Name) {
		t.Error("nave_sync_deleting_seconds is exported for a Sync that is not being deleted")
	}

	app.Remove()
	counters{f: f}.waitMore("nave_sync_deleting_seconds", "sync", app.Name)
	waitGauge(f, 1, "nave_terminating_objects", "sync", app.Name)
	slow.Patch("operator", "metadata: {finalizers: null}")
	app.WaitGone()
	f.Hub.Object("GitSource", app.Source.Namespace, app.Source.Name).Delete()
	f.Eventually(func() error {
		left := naveSeries(f, func(m model.Metric) bool {
			return string(m["sync"]) == app.Name || string(m["source"]) == app.Source.Name
		})
		if len(left) > 0 {
			return fmt.Errorf("these series are left: %q", left)
		}
		return nil
	})
}

func TestASyncHasTheSameSeriesWhateverItsObjectsAndClusters(t *testing.T) {
	f := harness.Exclusive(t)
	app, _ := readyOnOneSpoke(f, mapFiles("a"))
	app.Settle()
	all := func(model.Metric) bool { return true }
	small := naveSeries(f, all)

	app.Push(mapFiles(numberedNames("b", 20)...))
	app.Edit(harness.Only(f.Spokes...))
	app.WaitReady()
	app.Settle()
	if diff := cmp.Diff(small, naveSeries(f, all)); diff != "" {
		t.Errorf("the series changed (-1 object on 1 cluster, +21 on 3):\n%s", diff)
	}
	if both := naveSeries(f, func(m model.Metric) bool { return m["sync"] != "" && m["cluster"] != "" }); len(both) > 0 {
		t.Errorf("these series grow with Syncs times clusters: %q", both)
	}
}

// logLine has the fields by which a reader finds the lines that belong together.
type logLine struct {
	Msg, ReconcileID, TraceID string
	text                      string
}

// logLinesWith returns the lines of a controller's log that hold word.
func logLinesWith(t *testing.T, c *harness.Controller, word string) (lines []logLine) {
	t.Helper()
	for text := range strings.Lines(c.Log()) {
		// The last line may be half written.
		if !strings.Contains(text, word) || !strings.HasSuffix(text, "\n") {
			continue
		}
		line := logLine{text: text}
		if err := json.Unmarshal([]byte(text), &line); err != nil {
			t.Fatalf("a line of the log is not JSON: %v\n%s", err, text)
		}
		lines = append(lines, line)
	}
	return lines
}

func TestEachStepOfADeliveryIsLoggedWithItsReconcileID(t *testing.T) {
	f := harness.Exclusive(t)
	app, _ := readyOnOneSpoke(f, colour("red"))
	app.Settle()

	lines := slices.Concat(logLinesWith(t, f.Controller, app.Name), logLinesWith(t, f.Controller, app.Source.Name))
	ids := map[string]string{}
	for _, step := range []string{"Fetched", "Rendered", "Released", "Delivered", "Ready changed"} {
		i := slices.IndexFunc(lines, func(l logLine) bool { return l.Msg == step })
		if i < 0 {
			t.Fatalf("the log has no %q for the Sync", step)
		}
		if ids[step] = lines[i].ReconcileID; ids[step] == "" {
			t.Errorf("this line has no reconcileID: %s", lines[i].text)
		}
	}
	if ids["Fetched"] == ids["Released"] || ids["Released"] == ids["Delivered"] {
		t.Errorf("separate reconciles share an ID: %v", ids)
	}
}
