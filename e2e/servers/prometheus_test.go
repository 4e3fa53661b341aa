//go:build servers

package servers

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/crypto/bcrypt"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
)

// prometheusWeb takes the hash of a password.
const prometheusWeb = `tls_server_config: {cert_file: tls.crt, key_file: tls.key}
basic_auth_users: {nave: %q}
`

// startPrometheus scrapes what metrics holds, five times a second.
func startPrometheus(t *testing.T, metrics *atomic.Value) server {
	t.Helper()
	target := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4")
		fmt.Fprintln(w, metrics.Load())
	}))
	t.Cleanup(target.Close)
	s := newServer(t)
	s.write("web.yaml", fmt.Appendf(nil, prometheusWeb, must(bcrypt.GenerateFromPassword([]byte("sesame"), bcrypt.MinCost))(t)))
	s.write("prometheus.yaml", fmt.Appendf(nil, "scrape_configs: [{job_name: shop, scrape_interval: 200ms, static_configs: [{targets: [%q]}]}]", target.Listener.Addr()))
	s.start("prometheus", "--config.file="+s.path("prometheus.yaml"), "--web.config.file="+s.path("web.yaml"),
		"--web.listen-address="+s.address, "--storage.tsdb.path="+s.path("data"))
	return s
}

func TestPrometheusDecidesWhetherAWavePasses(t *testing.T) {
	f := harness.Shared(t)
	var metrics atomic.Value
	serve := func(failed, all int) {
		metrics.Store(fmt.Sprintf(`failed{cluster="spoke-1"} %d`+"\n"+`served{cluster="spoke-1"} %d`+"\n"+`failed{cluster="spoke-2"} 99`, failed, all))
	}
	metrics.Store("")
	prometheus := startPrometheus(t, &metrics)
	app := f.NewApp(colour("red"), harness.Rollout(v1alpha1.FailureRollback, harness.Wave("canary", f.Spokes[0])))
	app.WaitReady()
	secret, login := app.Source.Secret(map[string]string{"username": "nave", "password": "wrong", "ca.crt": string(prometheus.ca)})
	ask := func(query string) {
		second := metav1.Duration{Duration: time.Second}
		app.EditWave(0, func(w *v1alpha1.Wave) {
			w.Soak, w.Checks = second, []v1alpha1.Check{{Name: "errors", Interval: second, Prometheus: &v1alpha1.PrometheusCheck{
				CheckServer: v1alpha1.CheckServer{URL: prometheus.url(), SecretRef: login}, Query: query, Max: "0.01",
			}}}
		})
	}
	waitDelayed := func(cause string) {
		t.Helper()
		f.Eventually(func() error {
			if waves := app.WaitWaves(v1alpha1.WaveDelayed, v1alpha1.WavePending); !strings.Contains(waves[0].Message, cause) {
				return fmt.Errorf("want %q in %+v", cause, waves[0])
			}
			return nil
		})
	}

	ask("failed{")
	app.WaitReady()
	production := app.MarkWrites(f.Spokes[1:]...)
	app.Push(colour("blue"))
	waitDelayed("401")
	secret.Patch(harness.Manager, `{"stringData": {"password": "sesame"}}`)
	waitDelayed("parse error")
	ask(`failed{cluster="${cluster.name}"} / served`)
	waitDelayed("gives no data")
	serve(0, 0)
	waitDelayed("gives NaN")
	serve(20, 100)
	app.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonRolledBack, "the check errors measured 0.2, and must be at most 0.01"))
	app.Everywhere("ConfigMap", "settings").WaitValue("data.colour", "red")
	production().WantNone(t)

	serve(1, 200)
	app.EditWave(0, func(w *v1alpha1.Wave) { w.Checks[0].InitialDelay.Duration = 2 * time.Second })
	app.Push(colour("green"))
	app.WaitReady()
	f.Nave("status", app.Name).OK("spoke-1: the check errors holds with 0.005; it must be at most 0.01")
}
