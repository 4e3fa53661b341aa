package sim

import (
	"context"
	"crypto/rand"
	"slices"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/nave-gitops/nave/api/agentproto"
	"github.com/nave-gitops/nave/api/digest"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/link"
)

// An Agent speaks an agent's protocol over a connection of its own, and has no cluster. It
// fetches each Bundle once, and reports every order as delivered and healthy.
type Agent struct {
	link    *link.Link
	beat    agentproto.Heartbeat
	fetched sets.Set[string]
	done    atomic.Int64
}

// NewAgent returns one whose keys the hub has to accept.
func NewAgent(settings agentproto.Settings, keys *agentproto.Keys) *Agent {
	return &Agent{
		link: link.New(settings, keys, &link.Clock{}), fetched: sets.New[string](),
		beat: agentproto.Heartbeat{Version: "simulated", ClusterID: settings.Cluster, KubernetesVersion: "v1.37.2"},
	}
}

// Done counts the orders that it has reported on. Each counts once in a Run.
func (a *Agent) Done() int64 { return a.done.Load() }

// Run disconnects when ctx ends.
func (a *Agent) Run(ctx context.Context) {
	defer a.link.Close()
	reports, reported := agentproto.Reports{Run: rand.Text()}, map[agentproto.Key]agentproto.Report{}
	for tag := ""; ctx.Err() == nil; {
		given, next, err := a.link.Poll(ctx, a.beat, tag)
		if given != nil {
			reports.Sequence++
			reports.Items, err = a.carryOut(ctx, given.Entries)
			reports.Items = slices.DeleteFunc(reports.Items, func(r agentproto.Report) bool {
				last := reported[r.Key]
				return last.Epoch == r.Epoch && last.Status.ObservedGeneration == r.Status.ObservedGeneration
			})
			if err == nil && len(reports.Items) > 0 {
				err = a.report(ctx, reports, reported)
			}
		}
		if tag = next; err != nil {
			tag = ""
			// That is the longest pause of a real agent.
			select {
			case <-ctx.Done():
			case <-time.After(wait.Jitter(5*time.Second, 1)):
			}
		}
	}
}

func (a *Agent) report(ctx context.Context, reports agentproto.Reports, reported map[agentproto.Key]agentproto.Report) error {
	if err := a.link.Report(ctx, reports); err != nil {
		return err
	}
	for _, r := range reports.Items {
		if last, known := reported[r.Key]; !known || last.Status.Content != r.Status.Content {
			a.done.Add(1)
		}
		reported[r.Key] = r
	}
	return nil
}

func (a *Agent) carryOut(ctx context.Context, entries []agentproto.Entry) (reports []agentproto.Report, _ error) {
	for _, entry := range entries {
		if entry.Order == nil {
			continue
		}
		order, err := agentproto.DecodeOrder(entry.Order)
		if bundle := order.Target.Spec.Content.Bundle; err == nil && !a.fetched.Has(bundle) {
			if _, err = a.link.Part(ctx, entry.Namespace, bundle, 0); err == nil {
				a.fetched.Insert(bundle)
			}
		}
		if err != nil {
			return nil, err
		}
		reports = append(reports, agentproto.Report{Key: entry.Key, Epoch: order.Epoch, Status: delivered(order.Target)})
	}
	return reports, nil
}

func delivered(target v1alpha1.SyncTarget) *v1alpha1.SyncTargetStatus {
	s := &target.Status
	s.ObservedGeneration, s.Content = target.Generation, digest.Of(target.Spec.Content)
	if s.Health == nil || s.Health.HealthySince == nil || s.Health.Objects != target.Spec.Content.ID() {
		s.Health = &v1alpha1.HealthRecord{Objects: target.Spec.Content.ID(), HealthySince: new(metav1.NowMicro())}
	}
	meta.RemoveStatusCondition(&s.Conditions, v1alpha1.ConditionReconciling)
	for _, kind := range []string{v1alpha1.ConditionSynced, v1alpha1.ConditionHealthy, v1alpha1.ConditionReady} {
		meta.SetStatusCondition(&s.Conditions, metav1.Condition{
			Type: kind, Status: metav1.ConditionTrue, Reason: v1alpha1.ReasonSucceeded, ObservedGeneration: target.Generation,
		})
	}
	return s
}
