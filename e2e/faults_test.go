package e2e

import (
	"fmt"
	"math"
	"net/http"
	"testing"
	"time"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/local/gitserver"
	"github.com/nave-gitops/nave/e2e/local/proxy"
)

func TestASpokeCatchesUp(t *testing.T) {
	f := harness.NewFleet(t, harness.Options{Spokes: 2, Dialled: true, Flags: []string{"--probe-interval=1s"}})
	run := func(name string, test func(*relay)) {
		t.Run(name, func(t *testing.T) { test(newRelay(t, f.For(t))) })
	}
	run("after it was frozen", func(r *relay) {
		r.loseSpoke(v1alpha1.ReasonUnreachable, r.spoke.Freeze, r.spoke.Thaw)
	})
	run("after it was cut off", func(r *relay) {
		r.loseSpoke(v1alpha1.ReasonUnreachable, r.proxy.Cut, r.proxy.Mend)
	})
	run("after a 429 for one request", testThrottledRequest)
	run("after a 429 that pauses all requests", testThrottledSpoke)
	run("after its token was revoked and replaced", func(r *relay) {
		r.loseSpoke(v1alpha1.ReasonAuthFailed, r.spoke.Object("ServiceAccount", harness.Namespace, "nave-spoke").Delete, func() { r.spoke.Join().OK() })
	})
	run("after it was rebuilt", func(r *relay) {
		r.loseSpoke(v1alpha1.ReasonAuthFailed, r.spoke.Rebuild, func() {
			r.spoke.Join("--force").OK()
			r.waitPainted(r.spoke)
			r.remember(r.spoke)
		})
	})
}

// loseSpoke takes the spoke away in the middle of one commit, for all of the next.
func (r *relay) loseSpoke(reason string, lose, regain func()) {
	release := r.paintHalfway("blue")
	lose()
	r.spoke.Wait(harness.Not(v1alpha1.ConditionReady).Because(reason))
	release()
	r.paint("green")
	r.waitPainted(r.f.Spokes[1])
	r.Wait(harness.Unknown(v1alpha1.ConditionReady).Because(v1alpha1.ReasonUnreachable, r.spoke.Name))
	waitMetric(r.f, r.f.Controller, 0, "nave_cluster_reachable", "cluster", r.spoke.Name)

	regain()
	r.converges()
	r.repairs()
	waitMetric(r.f, r.f.Controller, 1, "nave_cluster_reachable", "cluster", r.spoke.Name)
}

func waitArrivals(f *harness.Fleet, throttle *proxy.Throttle, n int) (arrivals []time.Time) {
	f.Eventually(func() error {
		if arrivals = throttle.Arrivals(); len(arrivals) < n {
			return fmt.Errorf("%d requests have come, want %d", len(arrivals), n)
		}
		return nil
	})
	return arrivals[:n]
}

// wantSpaced checks a lower bound, which no slow machine can break.
func wantSpaced(t *testing.T, arrivals []time.Time, retryAfter time.Duration) {
	t.Helper()
	for i := 1; i < len(arrivals); i++ {
		if gap := arrivals[i].Sub(arrivals[i-1]); gap < retryAfter {
			t.Errorf("request %d came %s after a Retry-After of %s", i+1, gap, retryAfter)
		}
	}
}

func testThrottledRequest(r *relay) {
	const refusals, retryAfter = 2, time.Second
	responses := []string{"cluster", r.spoke.Name, "code", "429"}
	before := r.f.Controller.Metrics().Sum("nave_spoke_responses_total", responses...)
	var throttle proxy.Throttle
	throttle.Refuse(refusals, retryAfter)
	r.proxy.Throttle(&throttle, r.appliesMiddle)

	r.paint("blue")
	r.converges()
	wantSpaced(r.t, waitArrivals(r.f, &throttle, refusals+1), retryAfter)
	waitMetric(r.f, r.f.Controller, before+refusals, "nave_spoke_responses_total", responses...)
}

func testThrottledSpoke(r *relay) {
	const retryAfter = 3 * time.Second
	var throttle proxy.Throttle
	throttle.Refuse(math.MaxInt, retryAfter)
	r.proxy.Throttle(&throttle, r.appliesMiddle)
	r.paint("blue")
	r.waitPainted(r.f.Spokes[1])
	r.Target(r.spoke).Wait(harness.Not(v1alpha1.ConditionSynced).Because("", "429"))
	wantSpaced(r.t, waitArrivals(r.f, &throttle, 2), retryAfter)

	// The probes, which come each second, have to wait too.
	var probes proxy.Throttle
	probes.Refuse(math.MaxInt, retryAfter)
	r.proxy.Throttle(&probes, func(request *http.Request) bool { return request.URL.Path == "/api/v1/namespaces/kube-system" })
	wantSpaced(r.t, waitArrivals(r.f, &probes, 3), retryAfter)
	r.spoke.Wait(harness.Ready)
	r.paint("green")
	r.waitPainted(r.f.Spokes[1])

	probes.Lift()
	r.converges()
	r.repairs()
}

func TestACommitMadeWhileGitIsDownArrivesOnceItIsBack(t *testing.T) {
	f := harness.Shared(t)
	app, spoke := readyOnOneSpoke(f, colour("red"))
	settings := app.Object(spoke, "ConfigMap", "settings")
	wantKept, since := harness.Objects{settings}.Remember(), spoke.Mark()

	if err := app.Source.Server.Stop(); err != nil {
		t.Fatal(err)
	}
	app.Push(colour("blue"))
	app.Source.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonFetchFailed))
	waitMetric(f, f.Controller, 0, "nave_source_ready", "source", app.Source.Name)
	app.Settle()
	since().In(app.Namespace).Writes().WantNone(t)

	// The next regular poll is an hour away, and nobody asks for one.
	if err := app.Source.Server.Restart(); err != nil {
		t.Fatal(err)
	}
	app.Wait(harness.Ready, harness.Is(v1alpha1.ConditionSourceReady))
	settings.WantValue("data.colour", "blue")
	wantKept()
}

func TestAGitServerIsLeftAloneForAsLongAsItAsks(t *testing.T) {
	const refusals, retryAfter = 2, 4 * time.Second // Unasked, Nave retries after 1s and 2s.
	f := harness.Shared(t)
	var throttle proxy.Throttle
	app := f.NewRepo(gitserver.Options{Middleware: throttle.Wrap}, colour("red")).Register().NewApp(harness.Only(f.Spokes[0]))
	app.WaitReady()
	app.Settle()
	settings := app.Object(f.Spokes[0], "ConfigMap", "settings")
	wantKept := harness.Objects{settings}.Remember()

	throttle.Refuse(refusals, retryAfter)
	app.Push(colour("blue"))
	app.WaitReady()
	wantSpaced(t, waitArrivals(f, &throttle, refusals+1), retryAfter)
	app.WaitEvent(v1alpha1.ReasonFetchFailed, "429")
	settings.WantValue("data.colour", "blue")
	wantKept()
}
