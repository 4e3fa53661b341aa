package sources

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/local/gitserver"
	"github.com/nave-gitops/nave/source/git"
)

// keysReader serves one Secret, which is gone while keys is empty.
type keysReader struct {
	client.Reader
	keys string
}

func (r *keysReader) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	if r.keys == "" {
		return apierrors.NewNotFound(corev1.Resource("secrets"), key.Name)
	}
	into.(*corev1.Secret).Data = map[string][]byte{"keys": []byte(r.keys)}
	return nil
}

func newGitPoller(secrets client.Reader) poller[*v1alpha1.GitSource] {
	return poller[*v1alpha1.GitSource]{&gitKind{api: secrets, own: git.NewFetcher(git.Limits{})}, NewStore(), time.Minute}
}

// signedSource follows a repository with one commit, which key verifies.
func signedSource(t *testing.T) (source *v1alpha1.GitSource, key string) {
	t.Helper()
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	server, err := gitserver.Start(t.TempDir(), gitserver.Options{})
	check(err)
	t.Cleanup(func() { server.Close() })
	repo, err := server.Create(t.Context(), "fleet")
	check(err)
	dev, err := gitserver.NewSigner("dev")
	check(err)
	_, err = repo.Push(t.Context(), "Begin", map[string]string{"a": "1"})
	check(err)
	_, err = repo.SignHead(t.Context(), dev)
	check(err)
	source = &v1alpha1.GitSource{Spec: v1alpha1.GitSourceSpec{URL: repo.URL(), Verify: &v1alpha1.Verification{}}}
	source.Name, source.Spec.Interval.Duration = "fleet", time.Hour
	return source, dev.PublicKey()
}

func TestASuspendedSourceGoesOnJudgingItsCommit(t *testing.T) {
	source, key := signedSource(t)
	secrets := &keysReader{}
	p := newGitPoller(secrets)
	want := func(keys, reason string, offered bool, pause time.Duration) {
		t.Helper()
		secrets.keys = keys
		state, next := p.poll(t.Context(), source)
		p.store.put(KeyOf("", source.View().Ref), state)
		if state.Ready.Reason != reason || (state.Artifact != nil) != offered {
			t.Fatalf("got %+v and the commit %v, want %s", state.Ready, state.Artifact, reason)
		}
		if next < pause || next > pause+pause/10 {
			t.Errorf("with %s the next poll is in %s, want %s", reason, next, pause)
		}
	}
	want(key, v1alpha1.ReasonSucceeded, true, time.Hour)
	source.Spec.Suspend = true
	// No event announces that a key has expired.
	want(key, v1alpha1.ReasonSuspended, true, time.Hour)
	want("", v1alpha1.ReasonSecretUnavailable, false, time.Second)
	want("", v1alpha1.ReasonSecretUnavailable, false, 2*time.Second)
	want(`expiry-time="20240101" `+key, v1alpha1.ReasonUnverified, false, time.Hour)
	source.Spec.Verify = nil
	want("", v1alpha1.ReasonSuspended, true, 0)
}

// Webhooks, waiting commands and the planner all ask for polls, and know nothing of the server's request.
func TestNoPollReachesAServerThatHasAskedToBeLeftAlone(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.Header().Set("Retry-After", "600")
		w.WriteHeader(http.StatusTooManyRequests)
	}))
	defer server.Close()
	source := &v1alpha1.GitSource{Spec: v1alpha1.GitSourceSpec{URL: server.URL + "/fleet.git"}}
	source.Name = "fleet"
	p := newGitPoller(nil)
	want := func(n int32, when string) {
		t.Helper()
		state, next := p.poll(t.Context(), source)
		p.store.put(KeyOf("", source.View().Ref), state)
		if got := requests.Load(); got != n || !strings.Contains(state.Ready.Message, "429") {
			t.Errorf("%s, the server has had %d requests, want %d; the source says %q", when, got, n, state.Ready.Message)
		}
		if next < 5*time.Minute {
			t.Errorf("%s, the next poll is in %s", when, next)
		}
	}
	want(1, "at first")
	want(1, "after another poll")
	source.Generation++
	want(2, "after an edit")
}
