package e2e

import (
	"testing"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
	"github.com/nave-gitops/nave/e2e/local/chartserver"
)

func TestDiffOfOneSyncRendersTheOthersOnlyIfTheyMatter(t *testing.T) {
	f := harness.Shared(t)
	charts := chartserver.StartRepository(chartserver.Options{})
	defer charts.Close()
	f.Expose(charts.URL())
	taken := manifest.ConfigMap("taken", "by", "chart")
	if _, err := charts.Publish(harness.Files{"Chart.yaml": "{apiVersion: v2, name: base, version: 1.0.0}", "templates/a.yaml": taken}); err != nil {
		t.Fatal(err)
	}
	source := previewable(t, f, tinted("red"))
	small := source.NewApp()
	chart := source.NewApp(func(s *v1alpha1.Sync) {
		s.Spec.TargetNamespace = small.Namespace
		s.Spec.Helm = &v1alpha1.Helm{Chart: &v1alpha1.HelmChart{URL: charts.URL(), Name: "base", Version: "1.0.0"}}
	})
	small.WaitReady()
	chart.WaitReady()

	for _, c := range []struct {
		change          harness.Files
		code, downloads int
		want            string
	}{
		{tinted("blue"), 1, 0, "data.colour red to blue"},
		{harness.Files{"taken.yaml": taken}, 2, 1, "belongs to Sync"},
	} {
		source.Draft(c.change)
		before := charts.Downloads()
		source.Nave("diff", small.Name, "--allow-remote-host=127.0.0.1").Exits(c.code, c.want)
		if got := charts.Downloads() - before; got != c.downloads {
			t.Errorf("for %q, got %d downloads, want %d", c.want, got, c.downloads)
		}
	}
}
