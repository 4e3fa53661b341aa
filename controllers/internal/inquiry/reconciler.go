package inquiry

import (
	"context"
	"errors"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/patch"
	"github.com/nave-gitops/nave/controllers/internal/requeue"
	"github.com/nave-gitops/nave/controllers/internal/shard"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/internal/trigger"
)

// +kubebuilder:rbac:groups=nave.dev,resources=inquiries,verbs=get;list;watch;create;delete,namespace=nave-system
// +kubebuilder:rbac:groups=nave.dev,resources=inquiries/status,verbs=patch,namespace=nave-system

const (
	// Workers mostly wait for a cluster.
	workers = 32
	// maxAge is when an Inquiry is deleted whose asker has not done so.
	maxAge = 10 * time.Minute
)

// Options configure the reconciler.
type Options struct {
	Shard shard.Name
	Reach Reach
}

type reconciler struct {
	Options
	hub client.Client
	// api has the data of Inquiries, of which the cache has only the metadata.
	api client.Reader
}

// Setup adds the reconciler to mgr, whose cache must hold the Inquiries of Nave's namespace alone.
func Setup(mgr trigger.Manager, opts Options) error {
	return mgr.NewController("inquiry", workers).
		For(&v1alpha1.Inquiry{}, builder.OnlyMetadata, builder.WithPredicates(trigger.Asked)).
		Complete(&reconciler{opts, mgr.GetClient(), mgr.GetAPIReader()})
}

func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	var asked v1alpha1.Inquiry
	if err := r.api.Get(ctx, req.NamespacedName, &asked); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	end := asked.CreationTimestamp.Add(maxAge)
	if !time.Now().Before(end) {
		return ctrl.Result{}, client.IgnoreNotFound(r.hub.Delete(ctx, &asked))
	}
	var cluster v1alpha1.SpokeCluster
	if err := r.hub.Get(ctx, client.ObjectKey{Name: asked.Spec.ClusterName}, &cluster); client.IgnoreNotFound(err) != nil {
		return ctrl.Result{}, err
	}
	if asked.Spec.ClusterName == "" || isAnswered(&asked) || shard.Of(&cluster) != r.Shard {
		return requeue.At(end), nil
	}
	answer, err := r.answer(ctx, &asked, &cluster)
	if err == nil {
		asked.Status.Payload, err = store(ctx, r.hub, asked.Namespace, answer)
	}
	if err != nil {
		asked.Status = v1alpha1.InquiryStatus{Failure: status.Text(err.Error())}
	}
	if err := r.hub.Status().Patch(ctx, &asked, patch.For(&asked).Set("/status", asked.Status)); client.IgnoreNotFound(err) != nil {
		return ctrl.Result{}, err
	}
	return requeue.At(end), nil
}

func (r *reconciler) answer(ctx context.Context, asked *v1alpha1.Inquiry, cluster *v1alpha1.SpokeCluster) ([]byte, error) {
	// The right to ask must not stand in for the right to read a cluster's kubeconfig.
	if cluster.Spec.KubeconfigRef != nil || cluster.Spec.Route() == v1alpha1.ViaLocal {
		return nil, errors.New("the cluster is not reached through an agent or an endpoint")
	}
	question, err := load(ctx, r.api, asked.Namespace, asked.Spec.Payload)
	if err != nil {
		return nil, err
	}
	return r.Reach.Relay(cluster)(ctx, question)
}
