package agent

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"net/http"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nave-gitops/nave/api/agentproto"
	"github.com/nave-gitops/nave/controllers/link"
)

// batchBytes keeps a request under the megabyte that nginx accepts by default.
const batchBytes = 900 << 10

// An outbox holds the reports that the hub has yet to get, one for each target. It is safe for concurrent use.
type outbox struct {
	filled chan struct{}

	mu      sync.Mutex
	waiting map[agentproto.Key]agentproto.Report
}

func newOutbox() *outbox {
	return &outbox{filled: make(chan struct{}, 1), waiting: map[agentproto.Key]agentproto.Report{}}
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
		refusal, _ := errors.AsType[*link.Refusal](err)
		switch final := refusal != nil && (refusal.Code == http.StatusBadRequest || refusal.Code == http.StatusRequestEntityTooLarge); {
		case err == nil:
			backoff, most = pauses, agentproto.MaxReportsCost
		case final && len(reports.Items) > 1:
			most = 1 // The others must not share the fate of one.
			o.putBack(reports.Items)
		case final && reports.Items[0].Status != nil && reports.Items[0].Status.Inventory != nil:
			reports.Items[0].Status.Inventory = nil // It is the bulk of a status, and the part that matters least.
			o.putBack(reports.Items)
		case final:
			log.FromContext(ctx).Error(err, "The hub refuses a report", "SyncTarget", types.NamespacedName(reports.Items[0].Key).String())
		default:
			o.putBack(reports.Items)
			pause(ctx, &backoff, err)
		}
	}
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
