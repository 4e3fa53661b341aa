package preview

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/clusters"
	"github.com/nave-gitops/nave/controllers/internal/inquiry"
	"github.com/nave-gitops/nave/controllers/internal/renders"
	"github.com/nave-gitops/nave/controllers/internal/spokecluster"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/internal/trial"
)

// reasonNotTried is the problem of a cluster that could not be asked.
const reasonNotTried = "NotTried"

// spoke is a cluster for dry runs.
type spoke struct {
	// Cluster is nil if err says why it cannot be asked.
	trial.Cluster
	err        error
	namespaced map[string]bool
}

// spokes reaches clusters with the credentials that the controller uses, or else through the controller.
type spokes struct {
	hub         client.Client
	hubConfig   *rest.Config
	hubName     string
	kubeconfigs clusters.KubeconfigPolicy
	runner      *renders.Runner
	// controllerDown is [Options.ControllerDown].
	controllerDown string
	// direct, if set, reaches the only cluster that is asked.
	direct *rest.Config
}

func (all spokes) connect(ctx context.Context, f *fleet, cluster *v1alpha1.SpokeCluster) *spoke {
	reached, err := all.reach(ctx, f, cluster)
	if err != nil {
		return &spoke{err: err}
	}
	answer, err := reached.Ask(ctx, trial.Question{Scopes: true})
	if err != nil {
		reached.Close()
		return &spoke{err: err}
	}
	return &spoke{Cluster: reached, namespaced: answer.Namespaced}
}

func (all spokes) reach(ctx context.Context, f *fleet, cluster *v1alpha1.SpokeCluster) (trial.Cluster, error) {
	if all.direct != nil {
		return trial.Dial(ctx, cluster.Name, all.direct, all.runner)
	}
	if route := cluster.Spec.Route(); route == v1alpha1.ViaAgent || route == v1alpha1.ViaEndpoint {
		if all.controllerDown != "" {
			return nil, errors.New("only the controller reaches it, and " + all.controllerDown)
		}
		if ready := status.Get(cluster.Status.CommonStatus, v1alpha1.ConditionReady); !ready.IsTrue() {
			return nil, errors.New(cmp.Or(ready.Message, "the controller has not reached it yet"))
		}
		return inquiry.Relay(all.hub, f.own(), cluster.Name), nil
	}
	config, err := spokecluster.Config(ctx, all.hub, all.kubeconfigs, all.hubConfig, cluster.Spec)
	if err != nil {
		return nil, fmt.Errorf("reading its credentials: %w", err)
	}
	return trial.Dial(ctx, cluster.Name, config, all.runner)
}

func (all spokes) subject(f *fleet, sync key) trial.Subject {
	return trial.Subject{
		Owner: apply.Owner{Hub: all.hubName, Namespace: sync.Namespace, Sync: sync.Name}, User: f.access(sync.Namespace).User(),
	}
}

func (s *spoke) close() {
	if s.err == nil {
		s.Close()
	}
}

// scopes is an apply.Scopes.
func (s *spoke) scopes(gvk schema.GroupVersionKind) (namespaced, known bool) {
	namespaced, known = s.namespaced[gvk.GroupKind().String()]
	return namespaced, known
}

// dryRun corrects an outcome's forecast, or says why it cannot.
func (s *spoke) dryRun(ctx context.Context, o *outcome, of trial.Subject) {
	var answer trial.Answer
	err := s.err
	if err == nil {
		answer, err = s.Ask(ctx, trial.Question{DryRun: &trial.DryRun{Subject: of, Prospect: o.Prospect}})
	}
	if err != nil {
		o.failure = status.False(reasonNotTried, "no dry run was made: "+err.Error())
		return
	}
	o.conclude(answer.Forecast)
}
