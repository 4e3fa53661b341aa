package ui

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nave-gitops/nave/api/digest"
	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
	"github.com/nave-gitops/nave/cmd/nave/internal/view"
)

// An action is shown first, by a GET. A POST carries it out, if it would still do what was shown.
type action struct {
	label string
	// verbs are those that it needs on Interventions.
	verbs   []string
	propose func(context.Context, *proposal) error
}

var actions = map[string]action{
	"approve":           {"Approve", []string{"create"}, proposeApproval},
	"approve-deletions": {"Approve the deletions", []string{"create"}, proposeDeletions},
	"pause":             {"Pause", []string{"create"}, proposePause},
	"resume":            {"Resume", []string{"create", "delete"}, proposeResumption},
	"rollback":          {"Roll back", []string{"create"}, proposeRollback},
	"retry":             {"Try again", []string{"create", "delete"}, proposeRetry},
	"reconcile":         {"Reconcile", []string{"create"}, proposeReconciliation},
}

// A proposal is an action on a scope, as the hub stands now.
type proposal struct {
	snapshot *fleet.Snapshot
	actor    fleet.Actor
	query    url.Values
	// out takes what will happen, in the words of the terminal.
	out *view.Printer

	// effect changes whenever the action would do something else. It is what a person confirms.
	effect string
	// needs are its rights beyond those on Interventions.
	needs []hub.Right
	// commit is nil if there is nothing to do.
	commit func(ctx context.Context, form url.Values) error

	Links                   []button
	AsksReason, AsksForTime bool
}

// actionPage shows a proposal.
type actionPage struct {
	*proposal
	fleet.Scope
	Label, Text, Problem string
	// Shown goes into the form. It is empty if there is none.
	Shown, Address string
}

var errChanged = errors.New("nothing was done, because things have changed since you looked; this is what would happen now")

func actionScreen(_ *survey, sync *syncReport, r request) page {
	act, known := actions[r.PathValue("action")]
	if !known {
		return notFound("There is no such action.")
	}
	var text strings.Builder
	scope, h := sync.Scope(), r.hub.In(sync.Namespace)
	scope.Cluster = r.URL.Query().Get("cluster")
	d := actionPage{
		Scope: scope, Label: act.label, Address: r.URL.RequestURI(),
		proposal: &proposal{actor: fleet.Actor{Hub: h}, query: r.URL.Query(), out: view.NewPrinter(&text)},
	}
	err := d.prepare(r.Context(), act)
	if d.Text = strings.TrimSpace(text.String()); err == nil && r.Method == http.MethodPost {
		if err = d.carryOut(r.Request); err == nil {
			return page{next: link(scope)}
		}
	}
	p := page{status: http.StatusOK, Title: act.label + " " + sync.Name, template: "action", content: &d, Still: true}
	if err != nil {
		d.Problem = err.Error()
	}
	if err != nil && r.Method == http.MethodPost {
		p.status = http.StatusConflict
		if apierrors.IsForbidden(err) || errors.Is(err, errNotAllowed) {
			p.status = http.StatusForbidden
		}
	}
	return p
}

var errNotAllowed = errors.New("you may not do this")

// prepare reads the hub itself, as the visitor, since the shared snapshot may lag.
func (d *actionPage) prepare(ctx context.Context, act action) (err error) {
	h := d.actor.Hub
	if d.snapshot, err = fleet.Read(ctx, h, fleet.Scope{Namespace: d.Namespace, Sync: d.Sync}); err != nil {
		return err
	}
	if err := d.snapshot.Require("SyncRelease", "SyncTarget", "Intervention"); err != nil {
		return err
	}
	if d.Cluster != "" && !d.snapshot.Narrow(d.Cluster) {
		return errors.New("the Sync delivers to no cluster named " + d.Cluster)
	}
	if err := act.propose(ctx, d.proposal); err != nil {
		return err
	}
	for _, verb := range act.verbs {
		d.needs = append(d.needs, hub.Right{Verb: verb, Resource: "interventions", Namespace: d.Namespace})
	}
	for _, right := range d.needs {
		if allowed, err := h.May(ctx, right); err != nil {
			return err
		} else if !allowed {
			role := "nave-edit"
			if right.Resource == "interventions" {
				role = "nave-intervene"
			}
			return fmt.Errorf("%w: it takes the right to %s %s in the namespace %s, which the role %s gives",
				errNotAllowed, right.Verb, right.Resource, right.Namespace, role)
		}
	}
	if d.commit != nil {
		d.Shown = digest.Of([]string{string(d.snapshot.Syncs[0].UID), d.Address, d.effect})
	}
	return nil
}

func (d *actionPage) carryOut(r *http.Request) error {
	if err := r.ParseForm(); err != nil {
		return err
	}
	if d.Shown == "" || r.PostForm.Get("shown") != d.Shown {
		return errChanged
	}
	return d.commit(r.Context(), r.PostForm)
}

// A button is a link to an action.
type button struct{ Label, Link string }

// buttonFor returns the way to an action on a scope. Parameters alternate names and values.
func buttonFor(name string, scope fleet.Scope, parameters ...string) button {
	query := url.Values{}
	if scope.Cluster != "" {
		query.Set("cluster", scope.Cluster)
	}
	for i := 0; i < len(parameters); i += 2 {
		query.Set(parameters[i], parameters[i+1])
	}
	scope.Cluster = ""
	return button{actions[name].label, strings.TrimSuffix(link(scope)+"/actions/"+name+"?"+query.Encode(), "?")}
}

// buttons returns the actions that suit the snapshot of one Sync at any time. Those that it waits for are its tasks.
func buttons(s *fleet.Snapshot, r fleet.Report) (all []button) {
	all = append(all, buttonFor("pause", s.Scope))
	for _, suspension := range r.Suspensions {
		if suspension.Intervention != "" && suspension.Is(s.Scope) {
			all[0] = buttonFor("resume", s.Scope)
			break
		} else if whole := syncOf(s.Scope); suspension.Intervention != "" && suspension.Is(whole) {
			all[0] = button{"Resume on all clusters", buttonFor("resume", whole).Link}
		}
	}
	if len(s.Releases) > 1 {
		all = append(all, buttonFor("rollback", s.Scope))
	}
	if s.Scope.Cluster == "" {
		all = append(all, buttonFor("reconcile", s.Scope))
	}
	return all
}
