package clusters_test

import (
	"cmp"
	"errors"
	"io"
	"net"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"
	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/rest"

	"github.com/nave-gitops/nave/clusters"
	"github.com/nave-gitops/nave/e2e/local"
)

func TestAProbeFindsTheIdentityAndTheVersion(t *testing.T) {
	f := newFixture(t, common)
	f.wantOffline(spoke)
	session := f.connect(common.Config())
	f.waitNews("state of " + spoke)
	f.waitNews("session of " + spoke)

	system, err := f.admin.CoreV1().Namespaces().Get(t.Context(), metav1.NamespaceSystem, metav1.GetOptions{})
	must(t, err)
	if s := f.State(spoke); s.ID != string(system.UID) || s.ID != session.ID() || !strings.HasPrefix(s.Version, "v1.") || s.Err != nil {
		t.Errorf("the state is %+v, want the ID %s", s, system.UID)
	}
}

func TestOnlyOtherCredentialsReplaceTheConnection(t *testing.T) {
	f := newFixture(t, common)
	first := f.connect(common.Config())
	if f.connect(common.Config()) != first {
		t.Error("the same credentials gave another session")
	}

	wrong := common.Config()
	wrong.BearerToken = "revoked"
	must(t, f.Connect(spoke, "wrong", wrong))
	if first.Context().Err() == nil {
		t.Error("the session outlived its credentials")
	}
	eventually(t, "the token is refused", func() bool { return apierrors.IsUnauthorized(f.State(spoke).Err) })
	f.wantOffline(spoke)

	must(t, f.Connect(spoke, "renewed", common.Config()))
	f.sessionAfter(first)
}

func TestAClusterOccupiesOnlyItsShareOfWorkers(t *testing.T) {
	f := newFixture(t, common)
	f.connect(common.Config())
	var release func()
	for range workers {
		var err error
		_, release, err = f.Acquire(spoke, "early", func() { t.Error("one who got a slot was asked to retry") })
		must(t, err)
	}
	retries := 0
	for range 2 {
		if _, _, err := f.Acquire(spoke, "late", func() { retries++ }); !errors.Is(err, clusters.ErrBusy) || retries != 0 {
			t.Fatalf("got %v after %d retries, want ErrBusy", err, retries)
		}
	}
	if release(); retries != 1 {
		t.Errorf("a released slot called for %d retries, want 1", retries)
	}
	_, _, err := f.Acquire(spoke, "late", func() {})
	must(t, err)
}

func TestWhenWorkersAreScarceAClusterMustAnswerFirst(t *testing.T) {
	t.Parallel()
	f := newFixture(t, common, func(opts *clusters.Options[string]) { opts.Scarce, opts.ProbeInterval = 1, time.Hour })
	var silence sync.RWMutex
	f.connect(tapped(common.Config(), func(*http.Request) {
		silence.RLock()
		defer silence.RUnlock()
	}))
	must(t, f.Connect("other", "first", common.Config()))
	eventually(t, "the other cluster has a worker", func() bool {
		_, _, err := f.Acquire("other", "early", func() {})
		return err == nil
	})

	silence.Lock()
	speak := sync.OnceFunc(silence.Unlock)
	defer speak()
	eventually(t, "the last answer is too old", func() bool {
		_, release, err := f.Acquire(spoke, "late", func() { f.note("retry") })
		if err == nil {
			release()
		}
		return errors.Is(err, clusters.ErrBusy)
	})
	if f.heard("retry") {
		t.Error("a silent cluster called for a retry")
	}
	speak()
	f.waitNews("retry")
	_, _, err := f.Acquire(spoke, "late", func() {})
	must(t, err)
}

func TestAClientImpersonatesWhateverTheKubeconfigDoes(t *testing.T) {
	const tenant = "system:serviceaccount:team:deployer"
	config := common.Config()
	config.Impersonate = rest.ImpersonationConfig{UserName: "root", Groups: []string{"system:masters"}}
	session := newFixture(t, common).connect(config)
	for user, want := range map[string]string{
		"":     "root system:masters system:authenticated",
		tenant: tenant + " system:serviceaccounts system:serviceaccounts:team system:authenticated",
	} {
		client, err := session.Client(user)
		must(t, err)
		raw, err := client.Post().AbsPath("/apis/authentication.k8s.io/v1/selfsubjectreviews").
			SetHeader("Content-Type", "application/json").Body([]byte("{}")).DoRaw(t.Context())
		must(t, err)
		var review authenticationv1.SelfSubjectReview
		must(t, json.Unmarshal(raw, &review))
		if got := review.Status.UserInfo.Username + " " + strings.Join(review.Status.UserInfo.Groups, " "); got != want {
			t.Errorf("the server sees %s, want %s", got, want)
		}
	}
}

func TestASessionEndsWithAnOutageAndARebuildChangesTheIdentity(t *testing.T) {
	t.Parallel()
	cluster, err := plane.NewCluster(t.Context(), "fragile", local.Options{})
	must(t, err)
	t.Cleanup(cluster.Close)
	f := newFixture(t, cluster)
	first := f.connect(cluster.Config())

	must(t, cluster.Freeze())
	if _, err := first.Watch(first.Context(), "test", configMaps); err == nil {
		t.Error("a frozen cluster gave a list")
	}
	eventually(t, "the outage is known", func() bool { return f.State(spoke).Err != nil })
	if s := f.State(spoke); s.ID != first.ID() || !regexp.MustCompile(`did not answer within (5|10)s$`).MatchString(s.Err.Error()) {
		t.Errorf("the state is %+v", s)
	}
	f.wantOffline(spoke)

	must(t, cluster.Thaw())
	second := f.sessionAfter(first)
	must(t, cluster.Rebuild(t.Context()))
	eventually(t, "the new cluster is known", func() bool { return f.State(spoke).ID != first.ID() })
	if third := f.sessionAfter(second); second.ID() != first.ID() || third.ID() == first.ID() {
		t.Errorf("the IDs are %s, %s and %s, want only the last to differ", first.ID(), second.ID(), third.ID())
	}
}

func TestASlowClusterIsReachable(t *testing.T) {
	t.Parallel()
	var probes atomic.Int32
	f := newFixture(t, common)
	first := f.connect(tapped(common.Config(), func(r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/kube-system") {
			probes.Add(1)
			time.Sleep(5100 * time.Millisecond) // This is the cluster's latency.
		}
	}))
	eventually(t, "two more probes have ended", func() bool { return probes.Load() > 3 })
	if err := cmp.Or(f.State(spoke).Err, first.Context().Err()); err != nil {
		t.Errorf("the session has ended: %v", err)
	}
}

func TestASilentServerIsGivenUpAndHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	f := newFixture(t, common)
	must(t, f.Connect("silent", "first", &rest.Config{Host: "https://" + listener.Addr().String()}))
	defer f.Disconnect("silent")
	socket, err := listener.Accept()
	must(t, err)
	defer socket.Close()

	f.connect(common.Config())
	f.wantOffline("silent")
	_, err = io.Copy(io.Discard, socket) // It ends once the probe has closed its socket.
	must(t, err)
	f.waitNews("state of silent")
	if err := f.State("silent").Err; err == nil || err.Error() != listener.Addr().String()+" did not answer within 10s" {
		t.Errorf("the cause is %v", err)
	}
}

func TestDisconnectLeavesNoGoroutine(t *testing.T) {
	f := newFixture(t, common)
	before := goleak.IgnoreCurrent()
	session := f.connect(common.Config())
	f.watch(session, "a")
	f.paint("wall", "red")
	f.waitNews(">red [a]")

	f.Disconnect(spoke)
	f.wantOffline(spoke)
	if _, err := session.Watch(session.Context(), "late", configMaps.GroupVersion().WithResource("secrets")); err == nil {
		t.Error("a session that has ended gave a watch")
	}
	eventually(t, "the goroutines have ended", func() bool { return goleak.Find(before) == nil })
}
