package inquiry

import (
	"cmp"
	"context"
	"errors"

	"k8s.io/client-go/rest"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/mailbox"
	"github.com/nave-gitops/nave/controllers/internal/renders"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/internal/trial"
)

// Reach takes questions from the controller to the clusters of its shard.
type Reach struct {
	Agents  *mailbox.Set
	Renders *renders.Runner
	// Config returns what reaches a cluster without an agent.
	Config func(context.Context, v1alpha1.SpokeClusterSpec) (*rest.Config, error)
}

// Relay returns the way to a cluster.
func (r Reach) Relay(cluster *v1alpha1.SpokeCluster) trial.Relay {
	return func(ctx context.Context, question []byte) ([]byte, error) {
		if ready := status.Get(cluster.Status.CommonStatus, v1alpha1.ConditionReady); !ready.IsTrue() {
			return nil, errors.New(cmp.Or(ready.Message, "the cluster is not registered, or has not been reached yet"))
		}
		if cluster.Spec.Agent != nil {
			ctx, cancel := context.WithTimeout(ctx, trial.Timeout)
			defer cancel()
			return r.Agents.Ask(ctx, cluster.Name, question)
		}
		config, err := r.Config(ctx, cluster.Spec)
		if err != nil {
			return nil, err
		}
		return trial.Serve(ctx, question, cluster.Name, config, r.Renders)
	}
}
