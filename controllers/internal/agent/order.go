package agent

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nave-gitops/nave/api/agentproto"
	"github.com/nave-gitops/nave/api/digest"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

// An order is the hub's, as this agent has understood it. Its times are by this machine's clock. It never changes.
type order struct {
	agentproto.Order
	Secrets agentproto.Secrets `json:"secrets,omitzero"`
	// unusable says why it cannot be carried out, if so.
	unusable status.Verdict
	// digest tells it from another. The target's status does not count.
	digest string
}

// entriesOf takes the offset of the hub's clock.
func entriesOf(ctx context.Context, given []agentproto.Entry, keys *agentproto.Keys, offset time.Duration) map[types.NamespacedName]entry {
	entries := make(map[types.NamespacedName]entry, len(given))
	for _, g := range given {
		var e entry
		if s := g.Suspension; s != nil {
			if e.suspension = new(*s); !s.Until.IsZero() {
				e.suspension.Until = s.Until.Add(-offset)
			}
		}
		if g.Order != nil {
			var err error
			if e.order, err = orderOf(g, keys, offset); err != nil {
				log.FromContext(ctx).Error(err, "Cannot read an order, and keeps what it has", "SyncTarget", g.Namespace+"/"+g.Name)
			}
		}
		entries[types.NamespacedName(g.Key)] = e
	}
	return entries
}

func orderOf(given agentproto.Entry, keys *agentproto.Keys, offset time.Duration) (*order, error) {
	decoded, err := agentproto.DecodeOrder(given.Order)
	o := &order{Order: decoded}
	if _, tooNew := errors.AsType[agentproto.TooNewError](err); tooNew {
		o.unusable = tooOld(err)
	} else if err != nil {
		return nil, err
	} else if o.Sealed != nil {
		plain, err := keys.Open(o.Sealed)
		// The parser's own error can quote a password.
		if err != nil || json.Unmarshal(plain, &o.Secrets) != nil {
			o.unusable = status.False(v1alpha1.ReasonSecretUnavailable, "the agent cannot open the order's secret values")
		}
	}
	o.Sealed, o.Target.Status = nil, v1alpha1.SyncTargetStatus{}
	o.digest = digest.Of(o)
	o.Target.Status = shifted(decoded.Target.Status, -offset)
	return o, nil
}

func tooOld(cause error) status.Verdict {
	return status.False(v1alpha1.ReasonAgentTooOld, cause.Error()+"; upgrade the agent, which keeps up what it had until then")
}

// shifted returns a copy of a status by another clock. The planner compares its times with the hub's.
func shifted(s v1alpha1.SyncTargetStatus, by time.Duration) v1alpha1.SyncTargetStatus {
	s = *s.DeepCopy()
	for i, c := range s.Conditions {
		s.Conditions[i].LastTransitionTime.Time = c.LastTransitionTime.Add(by)
	}
	for i, d := range s.Drift {
		s.Drift[i].Time.Time = d.Time.Add(by)
	}
	if h := s.Health; h != nil {
		for _, t := range []*metav1.MicroTime{h.HealthySince, h.ProvingSince, h.UnhealthySince, h.FailedSince} {
			if t != nil {
				t.Time = t.Add(by)
			}
		}
	}
	return s
}
