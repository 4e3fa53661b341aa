package synctarget

import (
	"cmp"
	"context"

	"github.com/nave-gitops/nave/controllers/internal/tracing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/agentproto"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/identity"
	"github.com/nave-gitops/nave/controllers/internal/mailbox"
	"github.com/nave-gitops/nave/controllers/internal/passes"
)

// A dispatcher leaves orders for agents, and picks up their reports.
type dispatcher struct {
	agents             *mailbox.Set
	identity           *identity.Source
	disclosures        *disclosures
	hubName, namespace string
}

// dispatch returns what the agent has reported, or why the hub gives it no order.
func (d *dispatcher) dispatch(ctx context.Context, target *v1alpha1.SyncTarget, p *permit) passes.Outcome {
	posting := mailbox.Posting{Keys: agentproto.KeysOf(p.cluster)}
	if p.suspension.Reason != "" {
		posting.Suspension = &agentproto.Suspension{Message: p.suspension.Message, Until: p.suspendedUntil}
	}
	var outcome passes.Outcome
	if agent := p.cluster.Status.Agent; !p.ready().IsTrue() || agent == nil || !agent.Connected {
		outcome = passes.Blocked(target, p.absence())
	} else {
		posting.Order, posting.Secrets, outcome = d.order(ctx, target, p)
	}
	reported, activity, err := d.agents.Post(target, posting)
	if outcome.Activity, outcome.Err = activity, cmp.Or(err, outcome.Err); outcome.Status == nil {
		outcome.Status, outcome.Next = cmp.Or(reported, &target.Status), p.suspension.RetryAt
	}
	return outcome
}

// order returns nil, and the Outcome to report instead, if there can be none.
func (d *dispatcher) order(ctx context.Context, target *v1alpha1.SyncTarget, p *permit) (*agentproto.Order, agentproto.Secrets, passes.Outcome) {
	var secrets agentproto.Secrets
	hub, err := d.identity.Hub(ctx)
	if err != nil {
		return nil, secrets, passes.Blocked(target, passes.Unreadable(v1alpha1.ReasonInventoryFailed, err))
	}
	// A removal needs no content, and so no keys.
	if target.Spec.Remove == "" {
		secrets, err = d.disclosures.get(ctx, target.Namespace, target.Spec.Content)
	}
	order := &agentproto.Order{
		Version: agentproto.LeastVersion, ClusterID: p.cluster.Status.ID, User: p.user,
		Hub:    agentproto.Hub{Name: d.hubName, Namespace: d.namespace, ID: hub.ID, Takeovers: hub.Takeovers},
		Target: v1alpha1.SyncTarget{Spec: target.Spec},
	}
	order.Target.ObjectMeta = metav1.ObjectMeta{
		Namespace: target.Namespace, Name: target.Name, UID: target.UID, Generation: target.Generation, Annotations: map[string]string{},
	}
	for _, key := range []string{v1alpha1.ConfirmedAnnotation, v1alpha1.ReconcileAnnotation, tracing.Annotation} {
		if value := target.Annotations[key]; value != "" {
			order.Target.Annotations[key] = value
		}
	}
	return order, secrets, passes.Outcome{Err: err}
}
