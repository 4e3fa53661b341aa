package agent

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"net/http"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nave-gitops/nave/api/agentproto"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/link"
)

// batchBytes keeps a request under the megabyte that nginx accepts by default.
const batchBytes = 900 << 10

// An outbox holds the reports that the hub has yet to get, one for each target. It is safe for concurrent use.
type outbox struct {
	filled chan struct{}
	// news is signalled when the problem changes.
	news chan struct{}

	mu      sync.Mutex
	waiting map[agentproto.Key]agentproto.Report
	// failingSince is zero unless reports fail while polls do not. Stuck says why, once that has lasted.
	failingSince time.Time
	stuck        string
}

func newOutbox(news chan struct{}) *outbox {
	return &outbox{news: news, filled: make(chan struct{}, 1), waiting: map[agentproto.Key]agentproto.Report{}}
}

func (o *outbox) put(r agentproto.Report) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.waiting[r.Key] = merged(o.waiting[r.Key], r)
	signal(o.filled)
}

// merged keeps the later status, and the activity of both.
func merged(earlier, later agentproto.Report) agentproto.Report {
	if later.Status == nil {
		later.Epoch, later.Status = earlier.Epoch, earlier.Status
	}
	later.Activity = earlier.Activity.Then(later.Activity)
	return later
}

// run sends one request at a time, until ctx ends.
func (o *outbox) run(ctx context.Context, current func() *link.Link) {
	reports := agentproto.Reports{Run: rand.Text()}
	for backoff, most := pauses, agentproto.MaxReportsCost; ctx.Err() == nil; {
		if reports.Items = o.take(most); len(reports.Items) == 0 {
			select {
			case <-ctx.Done():
			case <-o.filled:
			}
			continue
		}
		reports.Sequence++
		err := current().Report(ctx, reports)
		refusal, _ := errors.AsType[*link.RefusalError](err)
		switch final := refusal != nil && (refusal.Code == http.StatusBadRequest || refusal.Code == http.StatusRequestEntityTooLarge); {
		case err == nil:
			backoff, most = pauses, agentproto.MaxReportsCost
			o.excuse()
		case final && len(reports.Items) > 1:
			most = 1 // The others must not share the fate of one.
			o.putBack(reports.Items)
		case final && reports.Items[0].Status != nil && reports.Items[0].Status.Inventory != nil:
			reports.Items[0].Status.Inventory = nil // It is the bulk of a status, and the part that matters least.
			o.putBack(reports.Items)
		case final && !refusal.ByProxy:
			log.FromContext(ctx).Error(err, "The hub refuses a report", "SyncTarget", types.NamespacedName(reports.Items[0].Key).String())
		default:
			o.putBack(reports.Items)
			if o.fail(err, time.Now()) {
				log.FromContext(ctx).Error(err, "Cannot report to the hub, and keeps trying")
			}
			pause(ctx, &backoff, err)
		}
	}
}

// fail notes a request that has failed, and reports whether that has just become a problem.
func (o *outbox) fail(err error, now time.Time) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.failingSince = cmp.Or(o.failingSince, now); o.stuck != "" || now.Sub(o.failingSince) < agentproto.SilentAfter {
		return false
	}
	o.stuck = status.Text("cannot send its reports: " + err.Error())
	signal(o.news)
	return true
}

// excuse forgets the failures. One of the line as a whole shows as silence.
func (o *outbox) excuse() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.stuck != "" {
		signal(o.news)
	}
	o.failingSince, o.stuck = time.Time{}, ""
}

// problem says why the hub must not trust the last statuses, if so.
func (o *outbox) problem() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.stuck
}

// take returns at least one report, if any waits, and as many more as fit a request and a cost.
func (o *outbox) take(most int) (batch []agentproto.Report) {
	o.mu.Lock()
	defer o.mu.Unlock()
	size, cost := 0, 0
	for key, r := range o.waiting {
		encoded, _ := json.Marshal(r) // If that fails, so does the request.
		if size, cost = size+len(encoded), cost+r.Cost(); len(batch) > 0 && (size > batchBytes || cost > most) {
			break
		}
		batch = append(batch, r)
		delete(o.waiting, key)
	}
	return batch
}

func (o *outbox) putBack(batch []agentproto.Report) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, r := range batch {
		if later, ok := o.waiting[r.Key]; ok {
			r = merged(r, later)
		}
		o.waiting[r.Key] = r
	}
}
