package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nave-gitops/nave/api/agentproto"
	"github.com/nave-gitops/nave/api/limiter"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/mailbox"
	"github.com/nave-gitops/nave/controllers/internal/patch"
	"github.com/nave-gitops/nave/controllers/internal/shard"
)

const manager = client.FieldOwner("nave-gateway")

// An agent has proved who it is.
type agent struct {
	mailbox.Caller
	// accepted is the ID of the cluster that its SpokeCluster stands for, if that is known.
	accepted string
	quota    *quota
}

// notAccepted is the same whether or not the cluster exists.
var notAccepted = unauthorized(agentproto.NotAccepted, "the hub does not accept this agent; unless the cluster has left, join it again")

// forAgent lets only an agent through, within its quota, and only on the replica that leads its shard.
func (s *Server) forAgent(handle func(*http.Request, agent) reply) func(*http.Request) reply {
	return func(r *http.Request) reply {
		var cluster *v1alpha1.SpokeCluster
		var unread error
		token, _ := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
		_, err := agentproto.Authenticate(token, func(name string) agentproto.PublicKeys {
			cluster, unread = s.cluster(r.Context(), name)
			return agentproto.KeysOf(cluster)
		}, s.Now())
		switch {
		case unread != nil:
			return refuse(http.StatusServiceUnavailable, "the gateway is starting")
		case errors.Is(err, agentproto.ErrWrongTime):
			return unauthorized(agentproto.WrongTime, err.Error())
		case cluster == nil:
			// An agent that took this for a revocation would drop its orders.
			return unauthorized("", "the request has no agent's token; a proxy may have removed or replaced its Authorization header")
		case err != nil:
			return notAccepted
		}
		quota := s.quotas.of(cluster.Name)
		if refusal, ok := quota.spend(1); !ok {
			return refusal
		}
		if !s.Leads(shard.Of(cluster)) {
			return s.forwarder.to(r, shard.Of(cluster), quota, s.Now)
		}
		release, ok := quota.running.TryAcquire(limiter.All{})
		if !ok {
			return tooBusy
		}
		defer release()
		return handle(r, agent{mailbox.Caller{Cluster: cluster.Name, Keys: agentproto.KeysOf(cluster)}, cluster.Status.ID, quota})
	}
}

// cluster returns an empty SpokeCluster if there is none. It must not be changed.
func (s *Server) cluster(ctx context.Context, name string) (*v1alpha1.SpokeCluster, error) {
	cluster := &v1alpha1.SpokeCluster{}
	return cluster, client.IgnoreNotFound(s.Cache.Get(ctx, client.ObjectKey{Name: name}, cluster, client.UnsafeDisableDeepCopy))
}

// join stores an agent's keys in place of its join token, in one write. So a token works once, whichever replicas are asked.
func (s *Server) join(r *http.Request) reply {
	var request agentproto.Join
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		return unreadable(err)
	}
	if err := request.Keys.Validate(); err != nil {
		return refuse(http.StatusBadRequest, "keys: "+err.Error())
	}
	cluster, err := s.cluster(r.Context(), request.Cluster)
	spent := unauthorized(agentproto.NotAccepted, "the join token is unknown or has been used; unless the cluster has left, join it again")
	switch invitation, invited := agentproto.InvitationOf(cluster); {
	case err != nil:
		return refuse(http.StatusServiceUnavailable, "the gateway is starting")
	case agentproto.KeysOf(cluster) == request.Keys:
		return noContent // The answer to an earlier request was lost.
	case !invited || !invitation.IsFor(request.Token):
		return spent
	case s.Now().After(invitation.Expires):
		return unauthorized(agentproto.NotAccepted, "the join token has expired; join the cluster again")
	}
	if refusal, ok := s.quotas.of(cluster.Name).spend(joinCost); !ok {
		return refusal
	}
	swap := patch.For(cluster).IfAnnotation(v1alpha1.JoinTokenAnnotation).RemoveAnnotation(v1alpha1.JoinTokenAnnotation).
		Annotate(v1alpha1.AgentKeyAnnotation, string(request.Keys))
	switch err := s.Hub.Patch(r.Context(), cluster.DeepCopy(), swap, manager); {
	case patch.Outdated(err), apierrors.IsNotFound(err):
		return spent
	case err != nil:
		log.FromContext(r.Context()).Error(err, "Cannot store an agent's keys", "cluster", cluster.Name)
		return refuse(http.StatusServiceUnavailable, "the hub cannot store the agent's keys at present")
	}
	log.FromContext(r.Context()).Info("An agent has joined", "cluster", cluster.Name, "from", r.RemoteAddr)
	return noContent
}
