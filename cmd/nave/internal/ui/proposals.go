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

	"github.com/nave-gitops/nave/api/digest"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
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
	p.Links = append(p.Links, button{"See what changes on " + cluster, link(scope) + "/difference?" + query.Encode()})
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
