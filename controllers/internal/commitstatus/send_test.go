package commitstatus

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/publish"
	"github.com/nave-gitops/nave/e2e/local/forgeserver"
	"github.com/nave-gitops/nave/source/forge"
)

// everySecret has the token "right" under any name.
type everySecret struct{ client.Client }

func (everySecret) Get(_ context.Context, _ client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	if secret, ok := obj.(*corev1.Secret); ok {
		secret.Data = map[string][]byte{"token": []byte("right")}
	}
	return nil
}

type fixture struct {
	*reconciler
	api    *forgeserver.API
	source *v1alpha1.GitSource
	events chan string
}

func newFixture(t *testing.T) fixture {
	t.Helper()
	api, recorder := &forgeserver.API{Project: "acme/fleet", Token: "right"}, events.NewFakeRecorder(10)
	server := httptest.NewServer(api.Middleware(http.NotFoundHandler()))
	t.Cleanup(server.Close)
	r := newReconciler(Options{HubName: "west"}, everySecret{}, everySecret{}, publish.Recorder{EventRecorder: recorder})
	return fixture{r, api, &v1alpha1.GitSource{Spec: v1alpha1.GitSourceSpec{
		URL: server.URL + "/acme/fleet", SecretRef: &v1alpha1.LocalRef{Name: "git"}, CommitStatus: &v1alpha1.CommitStatus{Provider: v1alpha1.ProviderGitHub},
	}}, recorder.Events}
}

func (f fixture) syncState(t *testing.T, name string) *syncState {
	t.Helper()
	return f.stateOf(t.Context(), &v1alpha1.Sync{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: name}}, f.source)
}

func pendingOn(digit string) report { return report{strings.Repeat(digit, 40), forge.Pending, "0/1"} }

func TestARateLimitPausesEverySyncOfTheAccountEvenForNewCommits(t *testing.T) {
	f := newFixture(t)
	f.api.Fail(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "1800")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	end := time.Now().Add(30 * time.Minute)
	f.sendDue(t.Context(), f.syncState(t, "shop"), pendingOn("a"))
	for _, name := range []string{"shop", "platform"} {
		if due := f.sendDue(t.Context(), f.syncState(t, name), pendingOn("b")); due.Before(end) {
			t.Errorf("%s goes on at %s, before the limit ends", name, due)
		}
	}
	if n := f.api.Requests(); n != 1 {
		t.Errorf("the provider got %d requests", n)
	}
}

func TestARefusalIsAnnouncedAndNotRepeatedUntilSomethingChanges(t *testing.T) {
	f := newFixture(t)
	f.api.Fail(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) })
	for range 3 {
		f.sendDue(t.Context(), f.syncState(t, "shop"), pendingOn("a"))
	}
	if f.api.Requests() != 1 || len(f.events) != 1 || !strings.Contains(<-f.events, "CommitStatusFailed cannot set the status of aaaaaaa") {
		t.Fatalf("want one request and one Event, got %d requests", f.api.Requests())
	}
	f.api.Fail(nil)
	f.source.Generation++
	due := f.sendDue(t.Context(), f.syncState(t, "shop"), pendingOn("a"))
	if got := f.api.Statuses(); !due.IsZero() || len(got) != 1 || got[0].Context != "nave/west/team/shop" {
		t.Errorf("after a change of the source, the provider has %v", got)
	}
}

func TestACommitThatIsGoneDoesNotHoldUpItsSuccessor(t *testing.T) {
	f := newFixture(t)
	s := f.syncState(t, "shop")
	s.recordSent(report{"gone", forge.Pending, "0/1"}, time.Now())
	f.sendDue(t.Context(), s, pendingOn("b"))
	if got := f.api.Statuses(); f.api.Requests() != 2 || len(got) != 1 || got[0].Commit != pendingOn("b").Commit {
		t.Errorf("after %d requests, the provider has %v", f.api.Requests(), got)
	}
}

func TestADeletedSyncEndsItsPendingStatusAndIsForgotten(t *testing.T) {
	f := newFixture(t)
	s := f.syncState(t, "shop")
	f.sendDue(t.Context(), s, pendingOn("a"))
	f.forget(t.Context(), client.ObjectKeyFromObject(s.sync))
	if got := f.api.Statuses(); len(got) != 2 || got[1].State != "error" || got[1].Description != "The Sync was deleted" || len(f.states) != 0 {
		t.Errorf("the provider has %v, and %d states are left", got, len(f.states))
	}
}
