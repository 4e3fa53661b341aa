package spokecluster

import (
	"cmp"
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/agentproto"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/metrics"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/internal/trigger"
)

// agentAddress stands in status.server for a cluster whose address the hub never learns.
const agentAddress = "agent"

// observeAgent notes how a cluster's agent stands. It returns the Ready condition, or the zero Verdict
// while the agent may yet call, and when time alone changes that.
func (r *reconciler) observeAgent(ctx context.Context, spoke *v1alpha1.SpokeCluster) (_ status.Verdict, next time.Time, _ error) {
	r.Pool.Disconnect(spoke.Name)
	metrics.AddAgentCluster(spoke.Name)
	if !r.Gateway {
		spoke.Status.Agent = nil
		return status.False(v1alpha1.ReasonInvalidSpec, "the controller runs no gateway for agents; turn it on with `nave install -- --gateway-bind-address=:8443`"), next, nil
	}
	keys, request := agentproto.KeysOf(spoke), trigger.Requested(spoke)
	presence := r.Agents.Expect(spoke.Name, keys, request)
	switch {
	case keys == "":
		spoke.Status.Agent = nil
		ready, next := notJoined(spoke, time.Now())
		return ready, next, nil
	case presence.Silent:
		return noteSilence(spoke, presence.Heard), next, nil
	case !presence.Connected, request != spoke.Status.LastHandledReconcileAt && request != presence.Probed:
		return status.Verdict{}, next, nil
	}
	if was := spoke.Status.Agent; was == nil || !was.Connected {
		spoke.Status.Agent = &v1alpha1.AgentStatus{Connected: true, Since: metav1.Now().Rfc3339Copy()}
	}
	spoke.Status.Agent.Version = presence.Version
	if presence.Problem != "" || presence.ClusterID == "" {
		return status.False(v1alpha1.ReasonUnreachable, "the agent is connected, but "+cmp.Or(presence.Problem, "has not identified its cluster")), next, nil
	}
	ready, err := r.accept(ctx, spoke, v1alpha1.KnownCluster{ID: presence.ClusterID, Server: agentAddress}, presence.KubernetesVersion)
	if ready.IsTrue() {
		ready.Message = "the agent is connected"
	}
	return ready, next, err
}

func notJoined(spoke *v1alpha1.SpokeCluster, now time.Time) (_ status.Verdict, next time.Time) {
	invitation, invited := agentproto.InvitationOf(spoke)
	end := invitation.Expires.UTC().Format(time.RFC3339)
	switch {
	case !invited:
		return status.False(v1alpha1.ReasonAgentNotJoined, "no agent has joined, and there is no join token"), next
	case now.After(invitation.Expires):
		return status.False(v1alpha1.ReasonAgentNotJoined, "no agent has joined, and the join token expired at "+end), next
	}
	return status.False(v1alpha1.ReasonAgentNotJoined, "no agent has joined with the latest token, which holds until "+end), invitation.Expires.Add(time.Second)
}

// noteSilence keeps the time that an earlier leader has recorded.
func noteSilence(spoke *v1alpha1.SpokeCluster, heard time.Time) status.Verdict {
	if was := cmp.Or(spoke.Status.Agent, &v1alpha1.AgentStatus{Connected: true}); was.Connected {
		spoke.Status.Agent = &v1alpha1.AgentStatus{Since: metav1.NewTime(heard).Rfc3339Copy(), Version: was.Version}
	}
	return status.False(v1alpha1.ReasonAgentSilent, "the agent has been silent since "+spoke.Status.Agent.Since.UTC().Format(time.RFC3339))
}
