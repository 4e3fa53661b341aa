package ui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/api/digest"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
	"github.com/nave-gitops/nave/controllers/plan"
)

func proposeApproval(_ context.Context, p *proposal) (err error) {
	s, wave := p.snapshot, p.query.Get("wave")
	waves := s.Awaited()
	if p.query.Has("now") {
		waves, err = s.Expedite(wave)
	} else if wave != "" {
		waves, err = s.Approve(wave)
	}
	if err != nil {
		return err
	} else if len(waves) == 0 {
		p.out.Linef("No release awaits approval for %s.", s.Scope)
		return nil
	}
	p.out.Clearances(waves)
	if i := slices.IndexFunc(s.Targets, func(t v1alpha1.SyncTarget) bool {
		return t.Spec.HasContent() && t.Spec.Behind() && slices.Contains([]string{"", t.Spec.Decision.Wave}, waves[0].Wave)
	}); i >= 0 {
		spec := s.Targets[i].Spec
		p.compare(spec.ClusterName, v1alpha1.ReleaseNumber(spec.Release), waves[0].Release.Number)
	}
	p.effect = digest.Of(waves)
	p.commit = func(ctx context.Context, _ url.Values) error {
		for _, c := range waves {
			if _, err := p.actor.Clear(ctx, s.Scope.Sync, c); err != nil {
				return err
			}
		}
		return nil
	}
	return nil
}

// compare offers the difference that the action makes on a cluster.
func (p *proposal) compare(cluster string, from, to int64) {
	scope := fleet.Scope{Namespace: p.snapshot.Scope.Namespace, Sync: p.snapshot.Scope.Sync}
	query := url.Values{"cluster": {cluster}, "from": {strconv.FormatInt(from, 10)}, "to": {strconv.FormatInt(to, 10)}}
	p.Links = append(p.Links, offer{"See what changes on " + cluster, link(scope) + "/difference?" + query.Encode()})
}

func proposeDeletions(_ context.Context, p *proposal) error {
	s := p.snapshot
	if !s.EmptyingsListed() {
		return errors.New("the clusters have yet to say what would be deleted; load this page again in a moment")
	}
	var holds []fleet.Hold
	for i := range s.Targets {
		holds = append(holds, fleet.HoldsOf(&s.Targets[i])...)
	}
	if len(holds) == 0 {
		p.out.Linef("Nothing is held for %s.", s.Scope)
		return nil
	}
	p.out.Holds(holds)
	for _, hold := range holds {
		p.effect += hold.Cluster + " " + hold.ID + " "
	}
	p.commit = func(ctx context.Context, _ url.Values) error {
		_, err := p.actor.ApproveHolds(ctx, s.Scope, holds)
		return err
	}
	return nil
}

func reasonIn(form url.Values) (string, error) {
	if utf8.RuneCountInString(form.Get("reason")) > fleet.MaxReason {
		return "", fmt.Errorf("the reason is longer than %d characters", fleet.MaxReason)
	}
	return form.Get("reason"), nil
}

func proposePause(_ context.Context, p *proposal) error {
	s := p.snapshot
	p.out.Linef("Stop delivery, removal and drift repair for %s (%s).", s.Scope, count(len(s.Targets), "cluster"))
	p.out.Linef("What is there keeps running. Drift and health are still reported, and a rollback still arrives.")
	for _, suspension := range s.Suspensions() {
		if suspension.Intervention == s.Scope.SuspensionName() {
			p.out.Linef("This replaces the pause of %s", p.out.Suspension(suspension))
			p.effect = digest.Of(suspension)
		}
	}
	p.AsksReason, p.AsksForTime = true, true
	p.commit = func(ctx context.Context, form url.Values) error {
		reason, err := reasonIn(form)
		if err != nil {
			return err
		}
		duration, err := time.ParseDuration(cmp.Or(form.Get("for"), "0s"))
		if err != nil || duration < 0 {
			return errors.New("the time must be a duration, such as 1h")
		}
		_, err = p.actor.Suspend(ctx, s.Scope, reason, duration)
		return err
	}
	return nil
}

func proposeResumption(_ context.Context, p *proposal) error {
	s := p.snapshot
	for _, suspension := range s.Suspensions() {
		if suspension.Intervention == "" || !suspension.Is(s.Scope) {
			p.out.Linef("Still suspended afterwards: %s", p.out.Suspension(suspension))
			continue
		}
		p.out.Linef("Lift the pause of %s", p.out.Suspension(suspension))
		p.effect += digest.Of(suspension)
	}
	if p.effect == "" {
		p.out.Linef("There is no pause of exactly %s to lift.", s.Scope)
		return nil
	}
	p.out.Linef("Nave then repairs any drift, and goes on with %s.", s.Newest())
	p.effect += s.Newest().Name
	p.commit = func(ctx context.Context, _ url.Values) error {
		_, err := p.actor.Resume(ctx, s.Scope)
		return err
	}
	return nil
}

func proposeRollback(ctx context.Context, p *proposal) (err error) {
	s := p.snapshot
	var to fleet.ReleaseRef
	if word := p.query.Get("to"); word != "" {
		if to, err = fleet.FindRelease(s.History(), word); err != nil {
			return err
		}
	}
	planned, err := s.PlanRollback(to.Name)
	if err != nil {
		return err
	}
	p.out.RollbackPlan(s.Scope, planned)
	warnings, unknown := planned.Deletions(ctx, p.actor.Hub)
	if len(unknown) > 0 {
		warnings = append(warnings, "What the release created is deleted at once, unless it is guarded. The difference lists it.")
	}
	for _, line := range append(warnings, "Only manifests are restored: no data, and no migration.") {
		p.out.Linef("%s", line)
	}
	// A rollout that goes on meanwhile must not keep a person from stopping it.
	destinations := sets.New[string]()
	for _, m := range planned.Moves {
		if m.Course == plan.Returns && len(p.Links) == 0 {
			p.compare(m.Cluster, v1alpha1.ReleaseNumber(m.Before.Release), m.Release.Number)
		}
		if m.Course == plan.Returns || m.Course == plan.Stays {
			destinations.Insert(m.Release.Name)
		}
	}
	p.effect, p.AsksReason = fmt.Sprint(planned.From.Name, sets.List(destinations)), true
	p.commit = func(ctx context.Context, form url.Values) error {
		reason, err := reasonIn(form)
		if err == nil {
			_, _, err = p.actor.RollBack(ctx, s, planned, to.Name, reason)
		}
		return err
	}
	return nil
}

func proposeRetry(_ context.Context, p *proposal) error {
	s := p.snapshot
	lifted, remaining := s.Retriable()
	for _, r := range lifted {
		p.out.Linef("Lift the rollback of %s", p.out.Rollback(r))
	}
	for _, r := range remaining {
		p.out.Linef("Still in force afterwards: the rollback of %s", p.out.Rollback(r))
	}
	if len(lifted) == 0 {
		p.out.Linef("There is no rollback of exactly %s to lift.", s.Scope)
		return nil
	}
	p.out.Linef("Then %s rolls out again, through its gates.", s.Newest())
	p.effect = digest.Of(lifted) + s.Newest().Name
	p.commit = func(ctx context.Context, _ url.Values) error { return p.actor.Retry(ctx, s) }
	return nil
}

func proposeReconciliation(_ context.Context, p *proposal) error {
	sync := &p.snapshot.Syncs[0]
	scope := fleet.Scope{Namespace: sync.Namespace, Sync: sync.Name}
	p.out.Linef("Fetch the source of %s now, and roll out any new commit through its gates.", scope)
	p.out.Linef("Check its %s for drift, retry what has failed, and measure any failed check again.", count(int(sync.Status.Clusters.Total), "cluster"))
	p.needs = []hub.Right{{Verb: "patch", Resource: "syncs", Namespace: sync.Namespace}}
	p.commit = func(ctx context.Context, _ url.Values) error {
		if err := p.actor.Record(ctx, scope, v1alpha1.ActionReconcile); err != nil {
			return err
		}
		_, err := p.actor.Hub.RequestReconcile(ctx, sync)
		return err
	}
	return nil
}
