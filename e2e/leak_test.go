package e2e

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
)

func TestAClusterThatComesAndGoesLeaksNothing(t *testing.T) {
	// The first rounds start what lasts. The slack is for what happens to run
	// during a scrape; a leak in every fifth round exceeds it.
	const warmUp, rounds, slack, prefix = 3, 100, 15, "visitor-"

	f := harness.NewFleet(t, harness.Options{Spokes: 1, Dialled: true})
	spoke := f.Spokes[0]
	proxy, spec := spoke.Proxy(), spoke.Registration().Spec
	app := f.NewApp(harness.Files{"a.yaml": manifest.ConfigMap("a", "via", "${cluster.name}")})
	app.WaitReady()
	settings := app.Object(spoke, "ConfigMap", "a")
	wantKept, since := harness.Objects{settings}.Remember(), spoke.Mark()

	remove := func(name string) {
		if proxy.Connections() == 0 {
			t.Fatalf("%s has no connection to lose", name)
		}
		f.Hub.Object("SpokeCluster", "", name).Delete()
		f.Eventually(func() error {
			if sockets, targets := proxy.Connections(), len(app.Targets()); sockets > 0 || targets > 0 {
				return fmt.Errorf("%s has left %d connections and %d SyncTargets", name, sockets, targets)
			}
			return nil
		})
	}
	visit := func(round int) {
		name := fmt.Sprint(prefix, round)
		f.Hub.Create(&v1alpha1.SpokeCluster{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec})
		settings.WaitValue("data.via", name)
		if round < warmUp && !f.Controller.Metrics().Has("nave_spoke_responses_total", "cluster", name) {
			t.Fatalf("%s has no series to lose", name)
		}
		remove(name) // At whatever point its delivery has reached.
	}
	usage := func(m harness.Metrics) map[string]int {
		return map[string]int{"goroutines": int(m.Sum("go_goroutines")), "open files": int(m.Sum("process_open_fds")), "series": len(m.Samples)}
	}

	remove(spoke.Name)
	for round := range warmUp {
		visit(round)
	}
	before := usage(f.Controller.Metrics())
	for round := range rounds {
		visit(warmUp + round)
	}
	f.Eventually(func() error {
		m := f.Controller.Metrics()
		for _, sample := range m.Samples {
			if series := sample.Metric.String(); strings.Contains(series, prefix) {
				return fmt.Errorf("the series %s is left", series)
			}
		}
		for what, n := range usage(m) {
			if before[what] == 0 || n > before[what]+slack {
				return fmt.Errorf("the %s went from %d to %d", what, before[what], n)
			}
		}
		return nil
	})
	t.Logf("before: %v, after: %v", before, usage(f.Controller.Metrics()))
	wantNoDeletions(t, since())
	wantKept()
}
