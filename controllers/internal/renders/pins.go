package renders

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/digest"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/plan"
	"github.com/nave-gitops/nave/source/remote"
)

// defaultChartInterval is that of a chart without helm.chart.interval.
const defaultChartInterval = 10 * time.Minute

// A pin is the one archive that a Sync's chart stands for until the next look. All inputs
// with that chart share it, or a cluster that joins would get a newer one past the waves.
type pin struct {
	remote.Pin
	err error
	// due is the time of the next look. It is zero for a chart that needs no pin.
	due time.Time
}

// id differs whenever a render with the pin may.
func (p pin) id() string { return fmt.Sprint(p.Pin, p.err) }

// A pinSlot holds a pin. Its lock is held during a look.
type pinSlot struct {
	sync.Mutex
	pin
	recheck atomic.Bool
	// policy and keys are digests of those under which it was made.
	policy, keys string
}

// chartOf returns an input's chart if that has a range or a signature, with what tells it from the Sync's others.
func chartOf(in plan.Input) (_ *v1alpha1.HelmChart, key string) {
	if in.Helm == nil || in.Helm.Chart == nil || in.Helm.Chart.Verify == nil && plan.IsExactVersion(in.Helm.Chart.Version) {
		return nil, ""
	}
	return in.Helm.Chart, digest.Of(in.Helm.Chart)
}

// pin returns the pin of an input, and looks again if that is due.
func (c *Cache) pin(ctx context.Context, owner *v1alpha1.Sync, in plan.Input) pin {
	chart, key := chartOf(in)
	if chart == nil {
		return pin{}
	}
	slot := slotOf(c, c.pins, client.ObjectKeyFromObject(owner), key)
	slot.Lock()
	defer slot.Unlock()
	allowed, err := c.egress(ctx, owner.Namespace)
	recheck, policy := slot.recheck.Swap(false), digest.Of(allowed)
	if err == nil && !recheck && time.Now().Before(slot.due) && slot.policy == policy {
		return slot.pin
	}
	interval := cmp.Or(chart.Interval, &metav1.Duration{Duration: defaultChartInterval}).Duration
	session := c.session(ctx, owner, in.Helm).Within(allowed)
	// The Fetcher asks again by itself after a minute, once for all Syncs.
	if recheck || interval < time.Minute {
		session = session.Fresh()
	} else if slot.due.IsZero() && owner.Generation != owner.Status.ObservedGeneration {
		// Whoever has just changed a range means the versions that there are now.
		session = session.For(fmt.Sprint("range ", key, " in generation ", owner.Generation))
	}
	next, keys := pin{err: err}, ""
	if err == nil {
		next, keys = c.look(ctx, session, owner.Namespace, chart)
	}
	if ctx.Err() != nil {
		return next
	}
	if next.err != nil {
		interval = min(interval, failureStands)
	}
	// An outage leaves the last pin in force.
	if remote.IsTemporary(next.err) && slot.err == nil && slot.policy == policy && slot.keys == keys {
		next = slot.pin
	}
	next.due = time.Now().Add(interval)
	slot.pin, slot.policy, slot.keys = next, policy, keys
	return next
}

// look also returns a digest of the keys.
func (c *Cache) look(ctx context.Context, session *remote.Session, namespace string, chart *v1alpha1.HelmChart) (p pin, signers string) {
	var keys remote.Keys
	if chart.Verify != nil {
		data, err := readSecret(ctx, c.secrets, namespace, chart.Verify.SecretRef)
		if err == nil {
			keys, err = remote.ParseKeys(data)
		}
		signers = digest.Of(data)
		if err != nil {
			return pin{err: fmt.Errorf("helm.chart.verify: %w", err)}, signers
		}
	}
	p.Pin, p.err = session.Pin(ctx, chart.URL, chart.Name, versionOf(chart), keys)
	return p, signers
}

// versionOf returns the version by which a render asks for a chart.
func versionOf(chart *v1alpha1.HelmChart) string {
	if chart.Digest == "" {
		return chart.Version
	}
	return chart.Version + "@" + chart.Digest
}

// pinned answers for one chart with its pin.
type pinned struct {
	*remote.Session
	chart *v1alpha1.HelmChart
	pin   pin
}

// Chart implements render.Remotes.
func (p pinned) Chart(ctx context.Context, repository, name, version string) ([]byte, error) {
	if p.chart != nil && repository == p.chart.URL && name == p.chart.Name && version == versionOf(p.chart) {
		if p.pin.err != nil {
			return nil, p.pin.err
		}
		version = p.pin.String()
	}
	return p.Session.Chart(ctx, repository, name, version)
}
