package e2e

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
)

func errorIf(wrong bool, message string) error {
	if wrong {
		return errors.New(message)
	}
	return nil
}

// A storefront stands in for an application. It answers for each cluster with the status that it is told, or else 200.
type storefront struct {
	url      string
	statuses sync.Map
}

func newStorefront(t *testing.T, f *harness.Fleet) *storefront {
	t.Helper()
	s := &storefront{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if status, ok := s.statuses.Load(r.URL.Path[1:]); ok {
			w.WriteHeader(status.(int))
		}
	}))
	t.Cleanup(server.Close)
	f.Expose(server.URL)
	s.url = server.URL
	return s
}

// probed is a change that gives a wave a short soak, and a probe of each cluster.
func (s *storefront) probed(w *v1alpha1.Wave) {
	second := metav1.Duration{Duration: time.Second}
	w.Soak, w.Checks = second, []v1alpha1.Check{{
		Name: "smoke", Interval: second, HTTP: &v1alpha1.HTTPCheck{CheckServer: v1alpha1.CheckServer{URL: s.url + "/${cluster.name}"}},
	}}
}

func TestAReleaseThatIsReadyButReturnsErrorsIsRolledBackAndAnnouncedOnce(t *testing.T) {
	f := harness.Shared(t)
	shop := newStorefront(t, f)
	app := f.NewApp(colour("red"), throughCanary(f), func(s *v1alpha1.Sync) { s.Spec.Rollout.OnFailure = v1alpha1.FailureRollback })
	app.WaitReady()
	app.EditWave(0, shop.probed)
	app.EditWave(1, needsApproval)
	app.WaitReady()
	receiver, production := app.NewReceiver(), app.MarkWrites(f.Spokes[1:]...)

	shop.statuses.Store("spoke-1", http.StatusInternalServerError)
	app.Push(colour("blue"))
	const cause = "the check smoke measured HTTP 500, and must be HTTP 2xx"
	f.Nave("wait", app.Name, "--wave", "canary").Exits(1, cause)
	if m := receiver.WaitEvents(v1alpha1.EventRolledBack)[0]; m.By != "Nave" || m.Wave != "canary" || !strings.Contains(m.Message, cause) {
		t.Errorf("the message is %+v", m)
	}
	app.Everywhere("ConfigMap", "settings").WaitValue("data.colour", "red")
	f.Nave("status", app.Name).OK(cause)

	t.Log("CI tests the fix on its stage, and then approves it.")
	shop.statuses.Clear()
	app.Push(colour("green"))
	f.Nave("wait", app.Name, "--wave", "canary", "-o", "json").OK("the wave canary has passed", `"release": 3`)
	f.Nave("status", app.Name).OK("spoke-1: the check smoke holds with HTTP 200; it must be HTTP 2xx")
	f.Nave("wait", app.Name, "--wave", "nowhere").Exits(1, "it has no wave nowhere")
	production().WantNone(t)
	approval := receiver.WaitEvents(v1alpha1.EventRolledBack, v1alpha1.EventWaiting)[1].Command
	f.Nave(strings.Fields(approval)[1:]...).OK()
	f.Nave("wait", app.Name, "--wave", "production").OK()
	f.Nave(strings.Fields(approval)[1:]...).OK("nothing awaits approval")
	receiver.WaitEvents(v1alpha1.EventRolledBack, v1alpha1.EventWaiting, v1alpha1.EventRecovered)

	want := []string{
		"2 Released", "2 WaveStarted canary", "2 RolledBack canary by Nave",
		"3 Released", "3 WaveStarted canary", "3 WavePassed canary", "3 Waiting production", "3 Approved production by admin",
		"3 WaveStarted production", "3 WavePassed production", "3 Delivered", "3 Recovered",
	}
	if got := historyOf(f, app); !slices.Equal(got[max(0, len(got)-len(want)):], want) {
		t.Errorf("the history is\n%s", strings.Join(got, "\n"))
	}
}

func TestACheckThatCannotBeMadeKeepsItsSlotAndNeverPasses(t *testing.T) {
	f := harness.Shared(t)
	shop := newStorefront(t, f)
	app := f.NewApp(colour("red"), harness.Rollout(v1alpha1.FailureHalt, harness.Wave("all", f.Spokes...)))
	app.WaitReady()
	app.EditWave(0, shop.probed)
	app.EditWave(0, oneAtATime)
	app.WaitReady()
	others := app.MarkWrites(f.Spokes[1:]...)

	shop.statuses.Store("spoke-1", http.StatusUnauthorized)
	app.Push(colour("blue"))
	if wave := app.WaitWaves(v1alpha1.WaveDelayed)[0]; wave.Updated != 1 || !strings.Contains(wave.Message, "HTTP 401") {
		t.Errorf("the wave is %+v", wave)
	}
	app.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonChecking))

	t.Log("A failure stands when the errors end, until somebody asks for another measurement.")
	shop.statuses.Store("spoke-1", http.StatusBadGateway)
	app.Target(f.Spokes[0]).Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonCheckFailed, "HTTP 502"))
	shop.statuses.Clear()
	f.Nave("wait", app.Name).Exits(1, "the wave all has failed")
	others().WantNone(t)

	t.Log("An agent's cluster is checked like any other, and the last one keeps the Sync from being ready.")
	shop.statuses.Store("spoke-3", http.StatusBadGateway)
	app.Reconcile()
	app.Wait(harness.Is(v1alpha1.ConditionStalled).Because(v1alpha1.ReasonCheckFailed, "spoke-3"))
	f.Nave("approve", app.Name, "--now", "--yes").OK("Skip the check smoke")
	app.WaitReady()
}
