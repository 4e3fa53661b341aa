package renders

import (
	"context"
	"errors"
	"os"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/plan"
	"github.com/nave-gitops/nave/e2e/local/gitserver"
	"github.com/nave-gitops/nave/source/egress"
	"github.com/nave-gitops/nave/source/git"
	"github.com/nave-gitops/nave/source/remote"
	"github.com/nave-gitops/nave/source/render"
)

func TestMain(m *testing.M) {
	render.RunIfChild()
	os.Exit(m.Run())
}

func commitOf(t *testing.T, files map[string]string) *git.Snapshot {
	t.Helper()
	server, err := gitserver.Start(t.TempDir(), gitserver.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { server.Close() })
	repo, err := server.Create(t.Context(), "fleet")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := repo.Push(t.Context(), "Add files", files); err != nil {
		t.Fatal(err)
	}
	commit, err := git.NewFetcher(git.Limits{}).Fetch(t.Context(), git.Remote{URL: repo.URL()})
	if err != nil {
		t.Fatal(err)
	}
	return commit
}

// noSecrets fails a fetch before it connects, and counts how often.
type noSecrets struct {
	client.Reader
	reads atomic.Int32
}

func (n *noSecrets) Get(context.Context, client.ObjectKey, client.Object, ...client.GetOption) error {
	n.reads.Add(1)
	return errors.New("not found")
}

func anyHost(context.Context, string) (egress.Policy, error) { return nil, nil }

func TestFailedFetchIsTriedAgainAtTheFirstRetry(t *testing.T) {
	commit := commitOf(t, map[string]string{"kustomization.yaml": "resources: [http://127.0.0.1/a.yaml]"})
	owner := &v1alpha1.Sync{Spec: v1alpha1.SyncSpec{Credentials: []v1alpha1.RemoteCredentials{{URL: "http://127.0.0.1"}}}}
	synctest.Test(t, func(t *testing.T) {
		var secrets noSecrets
		c := NewCache(NewRunner(render.Limits{}, ""), remote.NewFetcher(remote.Options{Hosts: egress.Hosts{"127.0.0.1"}}), &secrets, anyHost)
		round := time.Now()
		for _, step := range []struct {
			at    time.Duration
			tries int32
		}{{time.Second, 1}, {2 * time.Second, 1}, {Retry, 2}} {
			time.Sleep(time.Until(round.Add(step.at)))
			if err := c.Run(t.Context(), owner, commit, plan.Job{})[0].Err; !errors.Is(err, render.ErrFetch) {
				t.Fatalf("got %v, want a failed fetch", err)
			}
			if got := secrets.reads.Load(); got != step.tries {
				t.Errorf("after %s: %d tries, want %d", step.at, got, step.tries)
			}
		}
	})
}

func TestOnlyACommitThatChangesWhatWasReadTouchesASync(t *testing.T) {
	commit := func(manifest, readme string) *git.Snapshot {
		return commitOf(t, map[string]string{"a.yaml": "{apiVersion: v1, kind: Namespace, metadata: {name: " + manifest + "}}", "README.md": readme})
	}
	first, unread, read := commit("a", "one"), commit("a", "two"), commit("b", "two")
	owner := &v1alpha1.Sync{}
	c := NewCache(NewRunner(render.Limits{}, ""), remote.NewFetcher(remote.Options{}), &noSecrets{}, anyHost)
	t.Cleanup(c.runner.Close)
	for _, step := range []struct {
		commit  *git.Snapshot
		touched bool
		want    string
	}{{first, false, "a"}, {unread, false, "a"}, {read, true, "b"}, {unread, true, "a"}} {
		touched := c.Touched(client.ObjectKeyFromObject(owner), step.commit)
		result := c.Run(t.Context(), owner, step.commit, plan.Job{})[0]
		output, err := result.Output, result.Err
		if err != nil || touched != step.touched || output.Refs[0].Name != step.want {
			t.Fatalf("touched is %t, and the render gave %v and %v; want %t and %s", touched, output, err, step.touched, step.want)
		}
	}
}
