// Package inspection answers Inspections. The asker names only a Sync, a cluster
// and a view. As whom the cluster is read follows from the Inspection's
// namespace, so the hub's RBAC on that namespace decides who sees what.
package inspection

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/agentproto"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/secretstore"
	"github.com/nave-gitops/nave/controllers/deliver/inspect"
	"github.com/nave-gitops/nave/controllers/internal/bundles"
	"github.com/nave-gitops/nave/controllers/internal/inquiry"
	"github.com/nave-gitops/nave/controllers/internal/patch"
	"github.com/nave-gitops/nave/controllers/internal/requeue"
	"github.com/nave-gitops/nave/controllers/internal/shard"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/internal/tenancy"
	"github.com/nave-gitops/nave/controllers/internal/trigger"
)

// +kubebuilder:rbac:groups=nave.dev,resources=inspections,verbs=get;list;watch;delete
// +kubebuilder:rbac:groups=nave.dev,resources=inspections/status,verbs=patch

const (
	// Workers mostly wait for a cluster.
	workers = 32
	timeout = 25 * time.Second
	maxAge  = time.Minute
	// readTime is how long an answer takes up the hub's storage. The asker looks for it every second.
	readTime = 10 * time.Second
	// maxSealedBytes keeps an answer, in base64, under etcd's limit of 1.5 MiB.
	maxSealedBytes = 900 << 10
)

// Options configure the reconciler.
type Options struct {
	// Namespace is Nave's own.
	Namespace, HubName string
	Shard              shard.Name
	Reach              inquiry.Reach
	Bundles            *bundles.Store
}

type reconciler struct {
	Options
	hub client.Client
	// api has the content of Inspections, of which the cache has only the metadata.
	api client.Reader
}

// Setup adds the reconciler to mgr.
func Setup(mgr trigger.Manager, opts Options) error {
	share := tenancy.NewShare(&reconciler{opts, mgr.GetClient(), mgr.GetAPIReader()}, opts.Namespace, workers)
	return mgr.NewController("inspection", workers).
		For(&v1alpha1.Inspection{}, builder.OnlyMetadata, builder.WithPredicates(trigger.Asked)).
		WatchesRawSource(share).
		Complete(share)
}

func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	var asked v1alpha1.Inspection
	if err := r.api.Get(ctx, req.NamespacedName, &asked); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	end := asked.CreationTimestamp.Add(maxAge)
	if answered := asked.Status.Time; answered != nil {
		end = answered.Add(readTime)
	}
	if !time.Now().Before(end) {
		return ctrl.Result{}, client.IgnoreNotFound(r.hub.Delete(ctx, &asked))
	}
	var cluster v1alpha1.SpokeCluster
	if err := r.hub.Get(ctx, client.ObjectKey{Name: asked.Spec.ClusterName}, &cluster); client.IgnoreNotFound(err) != nil {
		return ctrl.Result{}, err
	}
	if asked.IsAnswered() || shard.Of(&cluster) != r.Shard {
		return requeue.At(end), nil
	}
	var err error
	if asked.Status.Answer, err = r.sealedAnswer(ctx, &asked, &cluster); err != nil {
		asked.Status = v1alpha1.InspectionStatus{Failure: status.Text(err.Error())}
	}
	asked.Status.Time = new(metav1.Now())
	if err := r.hub.Status().Patch(ctx, &asked, patch.For(&asked).Set("/status", asked.Status)); client.IgnoreNotFound(err) != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: readTime}, nil
}

// sealedAnswer is encrypted, since a log passes through the hub's storage and its backups.
func (r *reconciler) sealedAnswer(ctx context.Context, asked *v1alpha1.Inspection, cluster *v1alpha1.SpokeCluster) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	recipient := agentproto.PublicKeys(asked.Spec.Recipient)
	if recipient.Validate() != nil {
		return nil, errors.New("spec.recipient holds no keys")
	}
	s, err := r.subjectOf(ctx, asked, cluster)
	if err != nil {
		return nil, err
	}
	answer, err := s.answer(ctx, asked.Spec)
	if err != nil {
		return nil, err
	}
	plain, err := json.Marshal(answer)
	if err != nil {
		return nil, err
	}
	packed, err := secretstore.Pack(plain, inspect.MaxAnswerBytes)
	if err != nil || len(packed) > maxSealedBytes {
		return nil, errors.New("the answer is too large to pass through the hub")
	}
	return recipient.Seal(packed)
}
