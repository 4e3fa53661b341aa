package agent

import (
	"cmp"
	"context"
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nave-gitops/nave/api/agentproto"
	"github.com/nave-gitops/nave/controllers/link"
)

// contact keeps in touch with the gateway.
type contact struct {
	identity  identityStore
	core      typedcorev1.CoreV1Interface
	cluster   *cluster
	clock     *link.Clock
	inbox     *inbox
	outbox    *outbox
	inquiries *inquiries

	// link is nil until the settings have been read. Only run changes it, and id and tag.
	link atomic.Pointer[link.Link]
	id   identity
	tag  string
}

// pauses are those between attempts. They stay short of the time after which an agent counts as silent.
var pauses = wait.Backoff{Duration: 100 * time.Millisecond, Factor: 2, Jitter: 1, Steps: math.MaxInt, Cap: 5 * time.Second}

// run returns when ctx ends.
func (c *contact) run(ctx context.Context) {
	var sending sync.WaitGroup
	sending.Go(func() { c.outbox.run(ctx, c.link.Load) })

	errs := &errorLog{}
	for backoff := pauses; ctx.Err() == nil; {
		err := c.step(ctx, errs.last)
		if errs.note(ctx, err); err == nil {
			backoff = pauses
			continue
		}
		c.inbox.disconnect()
		c.outbox.excuse()
		c.tag = "" // The next answer then comes at once.
		pause(ctx, &backoff, err)
	}
	sending.Wait() // Deferred, it would turn a panic into a hang.
}

// step makes one poll. After a failure it first reads the Secrets again, in which somebody may have mended the cause.
func (c *contact) step(ctx context.Context, last error) error {
	if c.link.Load() == nil {
		return c.start(ctx)
	}
	if last != nil {
		// With the settings that it has, the agent can still say that its API server is down.
		if err := c.reload(ctx, link.IsNotAccepted(last)); err != nil && link.IsNotAccepted(last) {
			return errors.Join(last, err)
		}
	}
	err := c.poll(ctx)
	if !link.IsNotAccepted(err) {
		return err
	}
	// A hub that has let the cluster go delivers nothing to it, and so neither does its agent.
	c.inbox.replace(nil)
	if c.id.settings.Token == "" {
		return err
	}
	if err := c.reload(ctx, true); err != nil {
		return err
	}
	return c.link.Load().Join(ctx)
}

// start takes up the stored orders before it dials, since the hub may be away.
func (c *contact) start(ctx context.Context) error {
	stored, err := loadRecords(ctx, c.core)
	if err == nil {
		c.inbox.restore(stored)
		err = c.reload(ctx, false)
	}
	return err
}

func (c *contact) reload(ctx context.Context, refused bool) error {
	// While the API server is down, to read from it would only delay that news.
	if beat, _ := c.cluster.heartbeat(); beat.Problem != "" {
		return errors.New(beat.Problem)
	}
	id, err := c.identity.load(ctx, refused)
	if err == nil {
		err = c.cluster.connect(id.settings.Cluster)
	}
	if err != nil || id.settings == c.id.settings && id.keys.Public() == c.id.keys.Public() {
		return err
	}
	c.id = id
	if old := c.link.Swap(link.New(id.settings, id.keys, c.clock)); old != nil {
		old.Close()
	}
	return nil
}

func (c *contact) heartbeat() (_ agentproto.Heartbeat, probed bool) {
	beat, probed := c.cluster.heartbeat()
	beat.Problem = cmp.Or(beat.Problem, c.outbox.problem())
	return beat, probed
}

// poll ends early, and without an error, when the agent has news of its cluster.
func (c *contact) poll(ctx context.Context) error {
	beat, probed := c.heartbeat()
	polling, interrupt := context.WithCancel(ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		for polling.Err() == nil {
			select {
			case <-polling.Done():
			case <-c.cluster.news:
				if now, _ := c.heartbeat(); now != beat {
					interrupt()
				}
			}
		}
	})
	defer watching.Wait()
	defer interrupt()
	if !probed {
		<-polling.Done()
		return nil
	}
	l := c.link.Load()
	orders, tag, err := l.Poll(polling, beat, c.tag)
	if orders == nil && polling.Err() != nil {
		return nil
	} else if orders == nil {
		return err
	}
	if c.tag == "" {
		log.FromContext(ctx).Info("Connected to the hub", "gateway", c.id.settings.Gateway)
	}
	c.tag = tag
	c.inbox.replace(entriesOf(ctx, orders.Entries, l.Keys(), c.clock.Offset()))
	c.cluster.request(orders.Probe)
	c.inquiries.answerAll(ctx, l, c.id.settings.Cluster, orders.Inquiries)
	return nil
}

// pause waits for the next step of a backoff, or for as long as the gateway has asked.
func pause(ctx context.Context, backoff *wait.Backoff, cause error) {
	d := backoff.Step()
	if refusal, ok := errors.AsType[*link.RefusalError](cause); ok {
		d = max(d, refusal.RetryAfter)
	}
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// A errorLog logs a failure once, however long it lasts.
type errorLog struct {
	last error
}

func (t *errorLog) note(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil && (t.last == nil || t.last.Error() != err.Error()) {
		log.FromContext(ctx).Error(err, "Cannot get orders from the hub, and keeps trying")
	}
	t.last = err
}
