package e2e

import (
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
	"github.com/nave-gitops/nave/source/chat"
)

const readyReason = `status.conditions[?(@.type=="Ready")].reason`

var unrenderable = harness.Files{"settings.yaml": "kind: ["}

func TestAReleaseThatFailsEverywhereIsOneMessage(t *testing.T) {
	f := harness.Shared(t)
	app := f.NewApp(harness.Files{"web.yaml": manifest.Deployment("web", "web:1"), "a.yaml": manifest.ConfigMap("a")})
	app.WaitReady()
	receiver := app.NewReceiver(func(n *v1alpha1.Notifier) { n.Spec.ConsoleURL = "https://nave.example.com/" })
	f.Nave("notify", "test", receiver.Name).OK("has taken a sample")

	revision := app.Push(harness.Files{"web.yaml": manifest.Deployment("web", "broken:2") + "  progressDeadlineSeconds: 1\n"})
	m := receiver.WaitEvents(chat.EventTest, v1alpha1.EventFailed)[1]
	author := strings.TrimSpace(app.Source.Git("log", "-1", "--format=%an"))
	if m.Commit.Revision != revision || m.Commit.Author != author || m.ClusterCount != 3 || !strings.Contains(m.Message, "ImagePullBackOff") ||
		m.Command != "nave status "+app.Name+" -n nave-system" || m.Link != "https://nave.example.com/syncs/"+app.Key().String()+"/clusters/spoke-1" {
		t.Errorf("the message is %+v", m)
	}

	t.Log("A commit to other files is no news, while a fix and a held deletion are.")
	app.Push(harness.Files{"README.md": "Hello"})
	app.Settle()
	app.Push(harness.Files{"web.yaml": manifest.Deployment("web", "web:3")})
	receiver.WaitEvents(chat.EventTest, v1alpha1.EventFailed, v1alpha1.EventRecovered)
	app.Push(nil, "web.yaml")
	m = receiver.WaitEvents(chat.EventTest, v1alpha1.EventFailed, v1alpha1.EventRecovered, v1alpha1.EventWaiting)[3]
	if m.Reason != v1alpha1.ReasonPruneHeld || m.ClusterCount != 3 || m.Command != "nave approve "+app.Name+" -n nave-system" {
		t.Errorf("the message is %+v", m)
	}
}

func TestADeadReceiverDelaysNothingAndARestartLosesNothing(t *testing.T) {
	f := harness.Exclusive(t)
	app := f.NewApp(colour("red"))
	app.WaitReady()
	receiver := app.NewReceiver()
	var refusedAt, retriedAt atomic.Int64
	receiver.Answer(func(w http.ResponseWriter, _ chat.Message) bool {
		w.WriteHeader(http.StatusServiceUnavailable)
		return false
	})
	app.Push(unrenderable)
	receiver.Notifier.WaitValue(readyReason, v1alpha1.ReasonSendFailed)
	app.Push(colour("blue"))
	app.WaitReady()
	receiver.Notifier.WaitValue("status.pending", "2")
	if out := f.Nave("notify", "test", receiver.Name).Exits(1, "HTTP 503"); strings.Contains(out.String(), "sesame") {
		t.Errorf("the address is shown: %s", out)
	}

	t.Log("Retry-After holds over a restart.")
	const pause = 4 * time.Second
	receiver.Answer(func(w http.ResponseWriter, _ chat.Message) bool {
		if refusedAt.CompareAndSwap(0, time.Now().UnixNano()) {
			w.Header().Set("Retry-After", "4")
			w.WriteHeader(http.StatusTooManyRequests)
			return false
		}
		retriedAt.CompareAndSwap(0, time.Now().UnixNano())
		return true
	})
	f.Eventually(func() error { return errorIf(refusedAt.Load() == 0, "nothing has been refused") })
	f.Controller.Restart()
	receiver.WaitEvents(v1alpha1.EventFailed, v1alpha1.EventRecovered)
	receiver.Notifier.WaitValue(readyReason, v1alpha1.ReasonSucceeded)
	if waited := time.Duration(retriedAt.Load() - refusedAt.Load()); waited < pause {
		t.Errorf("it came back after %s", waited)
	}

	t.Log("A crash between sending and recording repeats that message, with its ID, and no other.")
	arrived, killed := make(chan struct{}, 1), make(chan struct{})
	receiver.Answer(func(http.ResponseWriter, chat.Message) bool {
		arrived <- struct{}{}
		<-killed
		return true
	})
	app.Push(unrenderable)
	<-arrived
	f.Controller.Kill()
	receiver.Answer(nil)
	close(killed)
	f.Controller.Start()
	var ids []string
	for _, m := range receiver.WaitEvents(v1alpha1.EventFailed, v1alpha1.EventRecovered, v1alpha1.EventFailed, v1alpha1.EventFailed) {
		ids = append(ids, m.ID)
	}
	if ids[2] != ids[3] || len(slices.Compact(slices.Sorted(slices.Values(ids)))) != 3 {
		t.Errorf("the IDs are %s", ids)
	}
}

func TestATenantsNotifierKeepsToItsNamespaceAndItsHosts(t *testing.T) {
	f := harness.Shared(t)
	team := newTenant(f)
	app := team.newApp(colour("red"))
	app.WaitReady()
	neighbour, _ := team.neighbour()
	receiver := app.NewReceiver(func(n *v1alpha1.Notifier) { n.Spec.SyncSelector.MatchLabels = nil })
	platform := neighbour.NewReceiver(func(n *v1alpha1.Notifier) {
		n.Spec.AllNamespaces, n.Spec.SyncSelector = true, harness.Selector("app", app.Name)
	})
	neighbour.Push(unrenderable)
	neighbour.Wait(harness.Is(v1alpha1.ConditionStalled))
	app.Push(unrenderable)
	for _, r := range []*harness.Receiver{receiver, platform} {
		if m := r.WaitEvents(v1alpha1.EventFailed)[0]; m.Sync != app.Name {
			t.Errorf("got %+v", m)
		}
	}

	receiver.Notifier.Patch(harness.Manager, `{"spec": {"allNamespaces": true}}`)
	f.Nave("notify", "test", receiver.Name, "-n", team.name).Exits(1, "only in Nave's own namespace")
	receiver.Notifier.Patch(harness.Manager, `{"spec": {"allNamespaces": null}}`)
	team.reach(t, app.Source.Repo.URL())
	receiver.Notifier.WaitValue(readyReason, v1alpha1.ReasonNotPermitted)
	receiver.Secret.Delete()
	receiver.Notifier.WaitValue(readyReason, v1alpha1.ReasonSecretUnavailable)
}
