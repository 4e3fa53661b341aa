package gateway

import (
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/nave-gitops/nave/api/agentproto"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/mailbox"
	"github.com/nave-gitops/nave/controllers/internal/shard"
	"github.com/nave-gitops/nave/controllers/link"
)

// A site is an agent's link to a gateway that leads, and has one order for it.
type site struct {
	*link.Link
	settings agentproto.Settings
	clock    *link.Clock
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newSite starts a gateway whose clock is ahead by skew. The join token holds for an hour by that.
func newSite(t *testing.T, skew time.Duration) site {
	t.Helper()
	now := func() time.Time { return time.Now().Add(skew) }
	token, invitation := agentproto.Invite(now().Add(time.Hour))
	scheme := runtime.NewScheme()
	check(t, v1alpha1.AddToScheme(scheme))
	_, expired := agentproto.Invite(now().Add(-time.Second))
	invited := func(name, annotation string) *v1alpha1.SpokeCluster {
		return &v1alpha1.SpokeCluster{
			ObjectMeta: metav1.ObjectMeta{Name: name, UID: "uid", Annotations: map[string]string{v1alpha1.JoinTokenAnnotation: annotation}},
			Spec:       v1alpha1.SpokeClusterSpec{Agent: &v1alpha1.Agent{}},
		}
	}
	late := agentproto.TokenDigest(token) + " " + expired.Expires.Format(time.RFC3339)
	hub := fake.NewClientBuilder().WithScheme(scheme).WithObjects(invited("shop", invitation.String()), invited("late", late)).Build()

	data, err := NewCertificate()
	check(t, err)
	own, err := tls.X509KeyPair(data[corev1.TLSCertKey], data[corev1.TLSPrivateKeyKey])
	check(t, err)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	check(t, err)
	agents := mailbox.NewSet(mailbox.Options{
		Targets: func(string) []types.NamespacedName { return nil }, Reported: func(types.NamespacedName) {}, PresenceChanged: func(string) {},
	})
	server := New(Options{Listener: listener, Own: own, Cache: hub, Hub: hub, Agents: agents, Now: now, Leads: func(shard.Name) bool { return true }})
	stopped := make(chan error)
	go func() { stopped <- server.Start(t.Context()) }()

	s := site{clock: &link.Clock{}, settings: agentproto.Settings{
		Cluster: "shop", Gateway: "https://" + listener.Addr().String(), GatewayCA: string(data[corev1.TLSCertKey]), Token: token,
	}}
	s.Link = s.with(t, func(*agentproto.Settings) {})
	t.Cleanup(func() { check(t, <-stopped) })
	return s
}

// with returns a link with new keys.
func (s site) with(t *testing.T, change func(*agentproto.Settings)) *link.Link {
	t.Helper()
	keys, err := agentproto.NewKeys()
	check(t, err)
	change(&s.settings)
	l := link.New(s.settings, keys, s.clock)
	t.Cleanup(l.Close)
	return l
}

func wantRefusal(t *testing.T, err error, code int, words string) (retryAfter time.Duration) {
	t.Helper()
	refusal, ok := errors.AsType[*link.RefusalError](err)
	if !ok || refusal.Code != code || !strings.Contains(refusal.Message, words) {
		t.Fatalf("got %v (%+v), want %d and %q", err, refusal, code, words)
	}
	return refusal.RetryAfter
}

func TestAClockThatIsTenMinutesOffIsCorrected(t *testing.T) {
	for _, skew := range []time.Duration{10 * time.Minute, -10 * time.Minute} {
		s := newSite(t, skew)
		check(t, s.Join(t.Context()))
		// After a restart, the agent knows nothing of the hub's clock.
		clock := &link.Clock{}
		restarted := link.New(s.settings, s.Keys(), clock)
		t.Cleanup(restarted.Close)
		orders, _, err := restarted.Poll(t.Context(), agentproto.Heartbeat{}, "")
		if err != nil || orders == nil || (clock.Offset()-skew).Abs() > time.Minute {
			t.Errorf("with %s: got %v and %v, and an offset of %s", skew, orders, err, clock.Offset())
		}
	}
}

func TestAJoinTokenServesOneClusterOnceAndInTime(t *testing.T) {
	s := newSite(t, 0)
	for name, words := range map[string]string{"late": "expired", "nowhere": "unknown"} {
		wantRefusal(t, s.with(t, func(s *agentproto.Settings) { s.Cluster = name }).Join(t.Context()), http.StatusUnauthorized, words)
	}
	wantRefusal(t, s.with(t, func(s *agentproto.Settings) { s.Token = "guess" }).Join(t.Context()), http.StatusUnauthorized, "unknown")
	if _, _, err := s.Poll(t.Context(), agentproto.Heartbeat{}, ""); !link.IsNotAccepted(err) {
		t.Errorf("before the join: %v", err)
	}
	check(t, s.Join(t.Context()))
	check(t, s.Join(t.Context())) // The first answer may have been lost.
	wantRefusal(t, s.with(t, func(*agentproto.Settings) {}).Join(t.Context()), http.StatusUnauthorized, "has been used")
}

func TestAnotherGatewaysCertificateIsRefused(t *testing.T) {
	s, other := newSite(t, 0), newSite(t, 0)
	err := s.with(t, func(s *agentproto.Settings) { s.Gateway = other.settings.Gateway }).Join(t.Context())
	if err == nil || !strings.Contains(err.Error(), "another hub's gateway") {
		t.Errorf("got %v", err)
	}
}

func TestWhatIsOverALimitIsRefusedWithThatLimit(t *testing.T) {
	s := newSite(t, 0)
	check(t, s.Join(t.Context()))
	reports := func(n int, name string) agentproto.Reports {
		return agentproto.Reports{Items: slices.Repeat([]agentproto.Report{{Key: agentproto.Key{Name: name}}}, n)}
	}
	wantRefusal(t, s.Report(t.Context(), reports(1, strings.Repeat("x", agentproto.MaxReportsBytes))), http.StatusRequestEntityTooLarge, "2097152 bytes")
	wantRefusal(t, s.Report(t.Context(), reports(agentproto.MaxReportsCost+1, "")), http.StatusRequestEntityTooLarge, "250 reports")
	wantRefusal(t, s.Answer(t.Context(), "unasked", []byte("x")), http.StatusNotFound, "no such question")
	var err error
	for err == nil {
		err = s.Report(t.Context(), reports(agentproto.MaxReportsCost, ""))
	}
	if wantRefusal(t, err, http.StatusTooManyRequests, "limit of 100") == 0 {
		t.Error("the refusal names no pause")
	}
}

func TestAnAgentHasOnlySoManyRequestsUnderWay(t *testing.T) {
	s := newSite(t, 0)
	check(t, s.Join(t.Context()))
	_, tag, err := s.Poll(t.Context(), agentproto.Heartbeat{}, "")
	check(t, err)
	ended := make(chan error, maxRunning+1)
	for range maxRunning + 1 {
		go func() {
			_, _, err := s.Poll(t.Context(), agentproto.Heartbeat{}, tag)
			ended <- err
		}()
	}
	wantRefusal(t, <-ended, http.StatusTooManyRequests, "16 requests")
}
