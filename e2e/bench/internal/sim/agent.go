package sim

import (
	"context"
	"crypto/rand"
	"sync"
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
}

// NewAgent returns one whose keys the hub has to accept.
func NewAgent(settings agentproto.Settings, keys *agentproto.Keys) *Agent {
	return &Agent{
		link: link.New(settings, keys, &link.Clock{}), fetched: sets.New[string](),
		beat: agentproto.Heartbeat{Version: "simulated", ClusterID: settings.Cluster, KubernetesVersion: "v1.37.2"},
	}
}

// Run calls served once it has reported on some number of orders. It disconnects when ctx ends.
func (a *Agent) Run(ctx context.Context, orders int, served func()) {
	defer a.link.Close()
	served = sync.OnceFunc(served)
	reports := agentproto.Reports{Run: rand.Text()}
	for tag := ""; ctx.Err() == nil; {
		given, next, err := a.link.Poll(ctx, a.beat, tag)
		if given != nil {
			reports.Sequence++
			if reports.Items, err = a.carryOut(ctx, given.Entries); err == nil && len(reports.Items) > 0 {
				err = a.link.Report(ctx, reports)
			}
		}
		if tag = next; err != nil {
			tag = ""
			// That is the longest pause of a real agent.
			select {
			case <-ctx.Done():
			case <-time.After(wait.Jitter(5*time.Second, 1)):
			}
		} else if len(reports.Items) == orders {
			served()
		}
	}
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
