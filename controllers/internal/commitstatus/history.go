package commitstatus

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/source/forge"
)

// The pauses between statuses of one commit double from these up to longestPause.
// GitHub takes only 1,000 for a commit and a context.
const (
	progressPause = time.Minute
	outcomePause  = 5 * time.Second
	longestPause  = time.Hour
	// changesWithoutPause is how many changes of state are sent at once. More mean that the Sync flaps.
	changesWithoutPause = 5
)

// record is what a provider was last told of a Sync. Without a description,
// the provider may or may not have heard it.
type record struct {
	report
	// To is a digest of the repository and the context.
	To string `json:"to"`
	// Ref is the source's branch or tag at the commit's first status. GitLab would
	// take a status under another ref for another line.
	Ref string `json:"ref,omitempty"`
	// Pipeline is the one that GitLab has filed the commit's status under.
	Pipeline int64 `json:"pipeline,omitempty"`
}

// parseRecord returns the zero record for an annotation that Nave has not written.
func parseRecord(annotation string) (r record) {
	if json.Unmarshal([]byte(annotation), &r) != nil || !plumbing.IsHash(r.Commit) {
		return record{}
	}
	return r
}

func (r record) String() string {
	text, _ := json.Marshal(r) // It has only strings and a number.
	return string(text)
}

// history decides what a provider is to be told next.
type history struct {
	record
	at time.Time
	// changes counts the commit's changes of state, and updates those of the description since.
	changes, updates int
	// unsentOutcome is an outcome of the commit that has not reached the provider yet.
	unsentOutcome report
}

// next returns the report that brings the provider closer to want, and the
// earliest time for it. Some providers cannot reword a status that is pending.
func (h *history) next(want report, rewordsPending bool) (_ report, due time.Time, ok bool) {
	switch {
	case want.Commit != h.Commit && h.State == forge.Pending:
		return h.finalReport("Superseded by " + status.Short(want.Commit)), time.Time{}, true
	case want.Commit != h.Commit, h.State == forge.Canceled, h.Description == "":
		return want, time.Time{}, true
	// An outcome stands while a cluster joins or is out of reach.
	case want == h.report, want.State == forge.Pending && (h.State != forge.Pending || !rewordsPending):
		return report{}, time.Time{}, false
	case want.State == forge.Pending:
		return want, h.at.Add(backoff(progressPause, h.updates, longestPause)), true
	case want.State == h.State:
		return want, h.at.Add(backoff(outcomePause, h.updates, longestPause)), true
	case h.changes >= changesWithoutPause:
		return want, h.at.Add(backoff(outcomePause, h.changes-changesWithoutPause, longestPause)), true
	}
	return want, time.Time{}, true
}

// finalReport returns the report that ends a pending one: its outcome, or else why there will be none.
func (h *history) finalReport(why string) report {
	return cmp.Or(h.unsentOutcome, report{Commit: h.Commit, State: forge.Canceled, Description: why})
}

func (h *history) recordSent(r report, at time.Time) {
	switch {
	case r.Commit != h.Commit:
		h.changes, h.updates = 0, 0
	case r.State != h.State:
		h.changes, h.updates = h.changes+1, 0
	default:
		h.updates++
	}
	h.report, h.at = r, at
	h.unsentOutcome = report{}
}

func backoff(first time.Duration, times int, limit time.Duration) time.Duration {
	return min(first<<min(times, 16), limit)
}
