package e2e

import (
	"crypto/sha256"
	"fmt"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
	"github.com/nave-gitops/nave/e2e/local/chartserver"
)

func TestARangeIsResolvedOnceAndGoesThroughTheWaves(t *testing.T) {
	f := harness.Shared(t)
	canary, rest, late := f.Spokes[0], f.Spokes[2], f.Spokes[1]
	charts := chartserver.StartRepository(chartserver.Options{})
	t.Cleanup(charts.Close)
	f.Expose(charts.URL())
	publish := func(version string) string {
		archive, err := charts.Publish(harness.Files{
			"Chart.yaml":       "apiVersion: v2\nname: shop\nversion: " + version + "\n",
			"templates/a.yaml": manifest.ConfigMap("shop", "version", "{{ .Chart.Version }}", "for", "{{ .Values.cluster }}", "on", "{{ .Capabilities.KubeVersion.Major }}"),
		})
		if err != nil {
			t.Fatal(err)
		}
		return fmt.Sprintf("sha256:%x", sha256.Sum256(archive))
	}
	publish("1.0.0")
	source := f.NewSource(harness.Files{"README.md": ""})
	source.Revision = ""
	app := source.NewApp(harness.Only(canary, rest), harness.Rollout(v1alpha1.FailureHalt, harness.Wave("canary", canary), harness.Wave("prod")),
		func(s *v1alpha1.Sync) {
			s.Spec.SourceRef, s.Spec.Rollout.Waves[1].ClusterSelector = v1alpha1.SourceRef{}, metav1.LabelSelector{}
			s.Spec.Helm = &v1alpha1.Helm{
				Chart:  &v1alpha1.HelmChart{URL: charts.URL(), Name: "shop", Version: "1.x"},
				Values: &runtime.RawExtension{Raw: []byte(`{"cluster": "${cluster.name}"}`)},
			}
		})
	version := func(spoke *harness.Cluster) harness.Object { return app.Object(spoke, "ConfigMap", "shop") }
	f.Nave("wait", app.Name).OK()
	f.Nave("status", app.Name).OK("shop 1.0.0", "the chart is applied")

	t.Log("A cluster that joins between two looks gets what the others have.")
	digest := publish("1.1.0")
	publish("1.2.0-rc.1")
	publish("2.0.0")
	app.Edit(harness.Only(canary, rest, late))
	app.WaitReady()
	version(late).WantValue("data.version", "1.0.0")

	t.Log("The next look makes a release, which waits where a commit would.")
	app.EditWave(1, func(w *v1alpha1.Wave) { w.Approval = true })
	f.Nave("reconcile", app.Name).OK()
	version(canary).WaitValue("data.version", "1.1.0")
	sync := app.Wait(harness.Is(v1alpha1.ConditionHeld).Because(v1alpha1.ReasonAwaitingApproval))
	version(rest).WantValue("data.version", "1.0.0")
	if got := sync.Status.Charts; len(got) != 1 || got[0].Digest != digest {
		t.Errorf("the release has %+v, want the digest %s", got, digest)
	}
	f.Nave("approve", app.Name, "--yes").OK()
	app.WaitReady()

	t.Log("The interval alone finds a version, and a rollback holds that back.")
	app.Edit(func(s *v1alpha1.Sync) {
		s.Spec.Rollout, s.Spec.Helm.Chart.Interval = nil, &metav1.Duration{Duration: time.Second}
	})
	app.WaitReady()
	publish("1.3.0")
	app.Everywhere("ConfigMap", "shop").WaitValue("data.version", "1.3.0")
	app.WaitReady()
	f.Nave("rollback", app.Name).OK()
	app.Settle()
	app.Everywhere("ConfigMap", "shop").WantValue("data.version", "1.1.0")
}
