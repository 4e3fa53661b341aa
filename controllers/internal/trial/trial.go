// Package trial answers the questions that a live preview or the console has of one cluster. The same code does so in
// the command line, for a cluster that it can dial, and in a controller or an agent for any other.
//
// The questions are typed, and the connection refuses every write but a dry run.
package trial

import (
	"context"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/controllers/deliver/inspect"
	"github.com/nave-gitops/nave/source/bundle"
)

// A Question has exactly one field set.
type Question struct {
	// Scopes asks which kinds have namespaces.
	Scopes  bool     `json:"scopes,omitempty"`
	Render  *Render  `json:"render,omitempty"`
	DryRun  *DryRun  `json:"dryRun,omitempty"`
	Inspect *Inspect `json:"inspect,omitempty"`
}

// A Subject is a Sync, and whom it impersonates.
type Subject struct {
	Owner apply.Owner `json:"owner"`
	User  string      `json:"user,omitempty"`
}

// Render asks what an order's recipe gives with the cluster's true answers, and without secret values.
type Render struct {
	Subject
	Spec   v1alpha1.SyncTargetSpec `json:"spec"`
	Stored bundle.Content          `json:"stored"`
}

// DryRun asks for apply.Applier.DryRun.
type DryRun struct {
	Subject
	Prospect apply.Prospect `json:"prospect"`
}

// Inspect asks for inspect.Inspector.Answer.
type Inspect struct {
	Subject
	Question inspect.Question `json:"question"`
}

// An Answer has the fields for its Question, or a FailureError.
type Answer struct {
	// Namespaced is by Kind.group.
	Namespaced map[string]bool `json:"namespaced,omitempty"`
	// Wanted is the render, and Kept the one that the cluster has, if any. Both are nil if they might show secret values.
	Wanted    *apply.Set     `json:"wanted,omitempty"`
	Kept      *apply.Set     `json:"kept,omitempty"`
	Forecast  apply.Forecast `json:"forecast,omitzero"`
	Inspected inspect.Answer `json:"inspected,omitzero"`
	Failure   *FailureError  `json:"failure,omitempty"`
}

// A FailureError says why there is no answer.
type FailureError struct {
	// Reason is a condition's if the content is at fault, and else empty.
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message"`
}

func (f *FailureError) Error() string { return f.Message }

// A Cluster answers questions. An error that is the content's fault is a *FailureError with a Reason.
type Cluster interface {
	Ask(context.Context, Question) (Answer, error)
	Close()
}
