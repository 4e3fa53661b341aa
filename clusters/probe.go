package clusters

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
)

const (
	// probeTimeout is for each request of a probe, and slowProbeTimeout for a cluster that is not known to be quick.
	probeTimeout     = 5 * time.Second
	slowProbeTimeout = 2 * probeTimeout
	// toleratedFailures is how many probes in a row a cluster may fail and keep its
	// session: losing it costs a list of every kind.
	toleratedFailures = 1
	// minProbeGap keeps failing requests from turning into a stream of probes.
	minProbeGap = 250 * time.Millisecond
	versionAge  = 10 * time.Minute
)

// State is what a probe found.
type State struct {
	// Probed is when the probe began. It is zero before the first.
	Probed time.Time
	// ID is the UID of kube-system, and Version that of Kubernetes. Both stay
	// while the cluster does not answer.
	ID, Version string
	// Err says why the cluster has no session.
	Err error
}

// equal ignores when the probes began.
func (s State) equal(other State) bool {
	return s.ID == other.ID && s.Version == other.Version && fmt.Sprint(s.Err) == fmt.Sprint(other.Err)
}

// A TokenError says why a request was not sent for lack of a token. Its text must be the same at each attempt.
type TokenError string

func (e TokenError) Error() string { return string(e) }

// probeClients have no rate limit, since a probe must not queue behind the work that it supervises.
type probeClients struct {
	namespaces metadata.ResourceInterface
	server     *discovery.DiscoveryClient
}

func newProbeClients(config *rest.Config, httpClient *http.Client) (probeClients, error) {
	config = rest.CopyConfig(config)
	config.RateLimiter, config.QPS = nil, -1
	objects, err := metadata.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return probeClients{}, err
	}
	server, err := discovery.NewDiscoveryClientForConfigAndClient(config, httpClient)
	return probeClients{objects.Resource(schema.GroupVersionResource{Version: "v1", Resource: "namespaces"}), server}, err
}

// prober is the circuit breaker of a conn: it opens and closes sessions.
type prober[T comparable] struct {
	*conn[T]
	last      State
	live      *Session[T]
	failures  int
	versionAt time.Time
	timeout   time.Duration
}

func (c *conn[T]) probeSoon() { signal(c.probeAndNotify) }

func signal(to chan struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}

func (c *conn[T]) probeLoop(ctx context.Context) {
	p := prober[T]{conn: c, timeout: slowProbeTimeout}
	asked := false
	for {
		before := p.last
		p.step(ctx)
		if ctx.Err() != nil {
			return
		}
		c.swap(p.last, p.live)
		if p.live == nil {
			c.dialer.CloseAll()
		} else if p.failures == 0 {
			c.lanes.admitWaiters()
		}
		if asked || !before.equal(p.last) {
			c.opts.StateChanged(c.name)
		}
		if asked = p.await(ctx); ctx.Err() != nil {
			return
		}
	}
}

// await returns when the next probe is due, and reports whether somebody wants to hear of it.
func (p *prober[T]) await(ctx context.Context) (asked bool) {
	ended := time.Now()
	select {
	case <-ctx.Done():
	case <-time.After(minProbeGap):
	}
	due := time.NewTimer(p.pause())
	defer due.Stop()
	// Any success shows that the cluster is there, so the pause counts from that.
	// It does not show which cluster that is, so a probe is put off only once.
	for mayWait := p.failures == 0; ; mayWait = false {
		select {
		case <-ctx.Done():
			return false
		case <-p.probeAndNotify:
			return true
		case <-p.probeOnly:
			return false
		case <-due.C:
		}
		answered := p.answers.lastOK.time()
		if !mayWait || !answered.After(ended) {
			return false
		}
		due.Reset(p.pause() - time.Since(answered))
	}
}

// pause is short after a failure, and grows back to the interval.
func (p *prober[T]) pause() time.Duration {
	pause := p.opts.ProbeInterval
	if p.failures > 0 {
		pause = min(pause, minProbeGap<<min(p.failures, 10))
	}
	return wait.Jitter(pause, 0.1)
}

func (p *prober[T]) step(ctx context.Context) {
	started := time.Now()
	id, version, err := p.probe(ctx)
	if err == nil {
		p.timeout = timeoutAfter(time.Since(started))
	}
	// A rebuilt cluster shares nothing with the old one, and a cluster that was
	// away may have been restored, so neither keeps its session.
	if err == nil && (p.live == nil || id != p.last.ID) {
		p.live, err = newSession(ctx, p.conn, id)
	}
	if err == nil {
		p.last, p.failures = State{Probed: started, ID: id, Version: version}, 0
		return
	}
	if p.throttle.activeSince(started) && !apierrors.IsUnauthorized(err) {
		// It answers, and a new session would only add to its load.
		err = errThrottled
		if p.live != nil {
			p.last.Probed = started
			return
		}
	}
	p.failures++
	if p.live == nil || p.failures > toleratedFailures || apierrors.IsUnauthorized(err) {
		p.live = nil
		p.last.Probed, p.last.Err = started, explain(p.config, p.timeout, err)
	}
}

// timeoutAfter leaves a cluster that has answered room to be twice as slow.
func timeoutAfter(took time.Duration) time.Duration {
	if took > probeTimeout/2 {
		return slowProbeTimeout
	}
	return probeTimeout
}

func (p *prober[T]) probe(ctx context.Context) (id, version string, err error) {
	first, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	ns, err := p.probes.namespaces.Get(first, metav1.NamespaceSystem, metav1.GetOptions{})
	if err != nil {
		return "", "", err
	}
	id = string(ns.UID)
	if p.failures == 0 && id == p.last.ID && time.Since(p.versionAt) < versionAge {
		return id, p.last.Version, nil
	}
	second, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	info, err := p.probes.server.ServerVersionWithContext(second)
	if err != nil {
		return "", "", err
	}
	p.versionAt = time.Now()
	return id, info.GitVersion, nil
}

// explain words a failure the same way each time, since every new wording
// costs a status write.
func explain(config *rest.Config, timeout time.Duration, err error) error {
	if noToken, ok := errors.AsType[TokenError](err); ok {
		return noToken
	}
	host := config.Host
	if u, err := url.Parse(host); err == nil {
		host = u.Host
	}
	if e, ok := errors.AsType[net.Error](err); errors.Is(err, context.DeadlineExceeded) || ok && e.Timeout() {
		return fmt.Errorf("%s did not answer within %s", host, timeout)
	}
	if errors.Is(err, io.EOF) {
		return fmt.Errorf("%s closed the connection", host)
	}
	if e, ok := errors.AsType[*net.OpError](err); ok {
		err = e.Err
	} else if e, ok := errors.AsType[*url.Error](err); ok {
		err = e.Err
	}
	return fmt.Errorf("%s: %w", host, err)
}

// Unanswered reports whether err is the connection's or the credentials' rather
// than the request's, and so a matter for the probe.
func Unanswered(err error) bool {
	_, failed := errors.AsType[*url.Error](err)
	return failed || apierrors.IsUnauthorized(err)
}
