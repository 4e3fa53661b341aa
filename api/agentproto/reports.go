package agentproto

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// Reports are the news of one agent.
type Reports struct {
	// Run tells one process from another, and Sequence counts its requests. So one that was delayed overwrites nothing.
	Run      string   `json:"run"`
	Sequence int64    `json:"sequence"`
	Items    []Report `json:"items"`
}

// A Report is the news of one SyncTarget.
type Report struct {
	Key
	// Status, if there is one, follows from the order of that Epoch. Its times are by the hub's clock.
	Epoch    string                     `json:"epoch,omitempty"`
	Status   *v1alpha1.SyncTargetStatus `json:"status,omitempty"`
	Activity Activity                   `json:"activity,omitzero"`
}

// Activity is what some passes have done.
type Activity struct {
	Events []Event `json:"events,omitempty"`
	// Repairs are the first, and Repaired counts them all. Drifted counts the objects that were newly found to differ.
	Repairs  []v1alpha1.Drift `json:"repairs,omitempty"`
	Repaired int              `json:"repaired,omitempty"`
	Drifted  int              `json:"drifted,omitempty"`
	// Span describes the last pass that is worth a trace.
	Span *Span `json:"span,omitempty"`
}

// An Event is recorded for the SyncTarget.
type Event struct {
	Warning bool   `json:"warning,omitempty"`
	Reason  string `json:"reason"`
	Note    string `json:"note"`
	// About tells it from others of its reason.
	About v1alpha1.ObjectRef `json:"about,omitzero"`
}

// A Span sums up a pass.
type Span struct {
	Took time.Duration `json:"took"`
	// Finished says that the pass came to its end, and so has counts.
	Finished bool   `json:"finished,omitempty"`
	Applied  int    `json:"applied,omitempty"`
	Deleted  int    `json:"deleted,omitempty"`
	Failure  string `json:"failure,omitempty"`
}

// IsZero reports whether nothing was done.
func (a Activity) IsZero() bool {
	return len(a.Events) == 0 && a.Repaired == 0 && a.Drifted == 0 && a.Span == nil
}

// Then returns the activity followed by a later one. It keeps the latest of what is past the limits.
func (a Activity) Then(later Activity) Activity {
	events, repairs := slices.Concat(a.Events, later.Events), slices.Concat(a.Repairs, later.Repairs)
	return Activity{
		Events: events[max(0, len(events)-MaxEvents):], Repairs: repairs[max(0, len(repairs)-MaxRepairs):],
		Repaired: a.Repaired + later.Repaired, Drifted: a.Drifted + later.Drifted, Span: cmp.Or(later.Span, a.Span),
	}
}

// Cost is how many writes to the hub a report may cause.
func (r Report) Cost() int { return 1 + len(r.Activity.Events) }

var eventReason = regexp.MustCompile(`^[A-Za-z]{1,64}$`)

// Validate refuses what no agent sends, and the hub's code does not expect. The CRD's schema checks the rest.
func (r Report) Validate() error {
	switch a := r.Activity; {
	case len(a.Events) > MaxEvents || len(a.Repairs) > MaxRepairs:
		return fmt.Errorf("it has more than %d Events or %d repairs", MaxEvents, MaxRepairs)
	case a.Repaired < 0 || a.Drifted < 0 || a.Span != nil && a.Span.Took < 0:
		return errors.New("it has a negative number")
	case slices.ContainsFunc(a.Events, func(e Event) bool { return !eventReason.MatchString(e.Reason) }):
		return errors.New("the reason of an Event is not a word")
	case r.Status == nil || r.Status.Hold == nil:
		return nil
	}
	if hold := r.Status.Hold; int(hold.Count) < len(hold.Objects) || hold.Count > 0 && len(hold.Objects) == 0 || int(hold.DependentCount) < len(hold.Dependents) {
		return errors.New("the counts of its hold do not fit its lists")
	}
	return nil
}
