package await

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nave-gitops/nave/api/reasons"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
	"github.com/nave-gitops/nave/controllers/plan"
)

// Rollback waits until the clusters that a rollback holds have their content and
// are healthy. It looks at no GitSource, since Git may be down.
func Rollback(ctx context.Context, h *hub.Client, rollback fleet.Rollback, moves []fleet.Move, report func(string)) (Outcome, error) {
	lacking := "the hub did not answer"
	var all []Progress
	arrived := func(ctx context.Context, h *hub.Client) (_ bool, err error) {
		if all, err = judgeRollback(ctx, h, rollback, moves); err != nil {
			return false, err
		}
		if failed := summarize(all, Failed); failed != "" {
			return false, fmt.Errorf("the rollback has not arrived: %s; see: nave status %s -n %s", failed, rollback.Sync, rollback.Namespace)
		}
		waiting := summarize(all, Waiting)
		if waiting != "" && waiting != lacking {
			report(fmt.Sprintf("%-9s  %s", Waiting, waiting))
			lacking = waiting
		}
		return waiting == "", nil
	}
	// The Sync may report the rollback before the watch of SyncTargets has caught up with it.
	err := h.Follow(ctx, hub.Confirmed(arrived), func(outage error) { report(hub.DescribeOutage(outage)) })
	if outage, ok := errors.AsType[*hub.OutageError](err); ok {
		lacking = outage.Error()
	}
	switch {
	case err == nil:
		report(fmt.Sprintf("%-9s  %s", Succeeded, summarize(all, Succeeded)))
		return Succeeded, nil
	case errors.Is(err, context.DeadlineExceeded):
		return TimedOut, fmt.Errorf("%w, and the rollback stays in force: %s; follow it with: nave status %s -n %s",
			ErrTimeout, lacking, rollback.Sync, rollback.Namespace)
	}
	return Failed, err
}

// judgeRollback returns a Progress for each cluster, by its name.
func judgeRollback(ctx context.Context, h *hub.Client, rollback fleet.Rollback, moves []fleet.Move) ([]Progress, error) {
	if err := h.Get(ctx, rollback.Intervention, &v1alpha1.Intervention{}); apierrors.IsNotFound(err) {
		return nil, errors.New("the rollback is no longer in force: a newer release has overtaken it, or somebody has lifted it")
	} else if err != nil {
		return nil, err
	}
	var sync v1alpha1.Sync
	if err := h.Get(ctx, rollback.Sync, &sync); err != nil {
		return nil, err
	}
	list, err := h.Targets(ctx, rollback.Namespace, rollback.Sync, rollback.Cluster)
	if err != nil {
		return nil, err
	}
	controller, err := fleet.ReadController(ctx, h)
	if err != nil {
		return nil, err
	}
	if controller.Down() {
		return []Progress{{Name: "Sync " + sync.Name, Outcome: Waiting, Message: controller.Cause()}}, nil
	}
	if sync.Status.Clusters.RolledBack == 0 {
		return []Progress{{Name: "Sync " + sync.Name, Outcome: Waiting, Message: "the controller has not reported on the rollback"}}, nil
	}
	targets := map[string]*v1alpha1.SyncTarget{}
	for i, t := range list {
		targets[t.Spec.ClusterName] = &list[i]
	}
	var all []Progress
	for _, m := range moves {
		if m.Course != plan.Unaffected {
			all = append(all, judgeMove(m, targets[m.Cluster]))
		}
	}
	return all, nil
}

func judgeMove(m fleet.Move, t *v1alpha1.SyncTarget) Progress {
	p := Progress{Name: m.Cluster}
	switch {
	case t == nil || t.Spec.Leaving != nil:
		return p.with(Succeeded, "no longer selected")
	case m.Course == plan.Stranded:
		return p.with(Succeeded, "nothing to return to")
	case !m.Made(t):
		return p.with(Waiting, "not given its content yet")
	}
	switch v := fleet.JudgeDelivery(t); {
	case v.State == reasons.Ready:
		return p.with(Succeeded, fmt.Sprintf("healthy on release %d", v1alpha1.ReleaseNumber(t.Spec.Release)))
	case t.Spec.Suspended != "" && !t.Spec.RollingBack:
		return p.with(Succeeded, fmt.Sprintf("on release %d, and suspended, so health is not checked", v1alpha1.ReleaseNumber(t.Spec.Release)))
	case v.State == reasons.Unreachable && m.Course == plan.Stays && !t.Spec.RollingBack:
		return p.with(Succeeded, "unreachable, with nothing to undo")
	case v.State == reasons.Unreachable:
		return p.with(Waiting, "unreachable, and will be rolled back on return")
	case v.State == reasons.Pending:
		return p.with(Waiting, "delivering")
	// A workload may report the last content's failure for a moment, so health fails nothing.
	case v.Final() && v.Reason != v1alpha1.ReasonUnhealthy:
		return p.with(Failed, v.Cause())
	default:
		return p.with(Waiting, v.Cause())
	}
}

// summarize describes the clusters with an outcome on one line. Those that say the same share a clause.
func summarize(all []Progress, outcome Outcome) string {
	const most = 10
	var messages, clauses []string
	names := map[string][]string{}
	for _, p := range all {
		if p.Outcome == outcome {
			if names[p.Message] = append(names[p.Message], p.Name); len(names[p.Message]) == 1 {
				messages = append(messages, p.Message)
			}
		}
	}
	for _, message := range messages[:min(len(messages), most)] {
		clauses = append(clauses, fleet.Some(names[message], most)+": "+message)
	}
	if len(messages) > most {
		clauses = append(clauses, "and more")
	}
	return strings.Join(clauses, "; ")
}

// Retry waits until a Sync's status no longer speaks of a rollback in the scope,
// so that a `nave wait` after it does not fail on that.
func Retry(ctx context.Context, h *hub.Client, sync *v1alpha1.Sync, cluster string) (Outcome, error) {
	_, err := hub.Await(ctx, h, sync, func(sync *v1alpha1.Sync) bool {
		return sync.Status.Clusters.RolledBack == 0 || cluster != "" && !slices.ContainsFunc(sync.Status.Problems, func(p v1alpha1.ClusterProblem) bool {
			return p.Cluster == cluster && p.Reason == v1alpha1.ReasonRolledBack
		})
	})
	switch {
	case err == nil:
		return Succeeded, nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return TimedOut, fmt.Errorf("%w: the rollback is lifted, but the status of Sync %s does not show it yet", ErrTimeout, sync.Name)
	}
	return Failed, err
}
