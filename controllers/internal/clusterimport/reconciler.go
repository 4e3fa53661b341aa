// Package clusterimport keeps a SpokeCluster for each cluster that Cluster API or a ClusterProfile lists.
//
// It never touches a spoke, and deleting a SpokeCluster leaves that cluster's workloads
// alone. Only a list that has succeeded can tell that a cluster has vanished.
package clusterimport

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/patch"
	"github.com/nave-gitops/nave/controllers/internal/publish"
	"github.com/nave-gitops/nave/controllers/internal/requeue"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/internal/trigger"
)

// +kubebuilder:rbac:groups=nave.dev,resources=clusterimports,verbs=get;list;watch
// +kubebuilder:rbac:groups=nave.dev,resources=clusterimports/status,verbs=patch
// +kubebuilder:rbac:groups=nave.dev,resources=spokeclusters,verbs=create;patch;delete

const (
	manager = client.FieldOwner("nave-import")
	// recheck is how often to list although no event has come, since a kind's CRD may have.
	recheck = 30 * time.Second
	// pace gathers the events of clusters whose statuses change often.
	pace = time.Second
)

type reconciler struct {
	hub client.Client
	// api has no cache, so that a SpokeCluster which was just registered is not taken for a free name.
	api     client.Reader
	imports *publish.Writer[v1alpha1.ClusterImport, *v1alpha1.ClusterImport, v1alpha1.ClusterImportStatus]
	members *lister
	events  publish.Recorder
}

// Setup adds the reconciler to mgr.
func Setup(mgr trigger.Manager) error {
	r := &reconciler{
		hub: mgr.GetClient(), api: mgr.GetAPIReader(), events: publish.Recorder{EventRecorder: mgr.GetEventRecorder("nave")},
		imports: publish.NewWriter(mgr.GetClient(), func(i *v1alpha1.ClusterImport) v1alpha1.ClusterImportStatus { return i.Status }),
		members: &lister{api: mgr.GetAPIReader(), mapper: mgr.GetRESTMapper()},
	}
	later := &trigger.Trigger{}
	all := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, _ client.Object) []ctrl.Request {
		for _, req := range trigger.Listed(ctx, mgr.GetCache(), &v1alpha1.ClusterImportList{}) {
			later.FireAfter(req.NamespacedName, pace)
		}
		return nil
	})
	edited := predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, predicate.LabelChangedPredicate{})
	c, err := mgr.NewController("clusterimport", 1).
		For(&v1alpha1.ClusterImport{}, builder.WithPredicates(trigger.Asked)).
		Watches(&v1alpha1.SpokeCluster{}, all, builder.WithPredicates(edited)).
		WatchesRawSource(later).
		Build(r)
	r.members.watch = func(kind schema.GroupVersionKind) error {
		member := &metav1.PartialObjectMetadata{}
		member.SetGroupVersionKind(kind)
		return c.Watch(source.Kind[client.Object](mgr.GetCache(), member, all))
	}
	return err
}

func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	imp, err := r.imports.Get(ctx, req.NamespacedName)
	if imp == nil {
		return ctrl.Result{}, err
	}
	before := imp.DeepCopy()
	imp.Status.ObservedGeneration, imp.Status.LastHandledReconcileAt = imp.Generation, trigger.Requested(imp)

	var d decision
	members, err := r.members.list(ctx, imp.Spec)
	if err != nil {
		describeFailure(imp, err)
	} else {
		var spokes v1alpha1.SpokeClusterList
		if err := r.api.List(ctx, &spokes); err != nil {
			return ctrl.Result{}, err
		}
		d = decide(imp, members, spokes.Items, time.Now())
		refused, err := r.carryOut(ctx, imp, d)
		if err != nil {
			return ctrl.Result{}, err
		}
		describe(imp, d, refused)
	}
	if err := r.imports.Write(ctx, before, imp); err != nil {
		return ctrl.Result{}, err
	}
	r.events.Ready(ctx, imp, before.Status.CommonStatus, imp.Status.CommonStatus)
	if err != nil {
		return requeue.At(time.Now().Add(recheck)), nil //nolint:nilerr // The status has it.
	}
	return requeue.At(d.next), nil
}

// carryOut returns the SpokeClusters that the hub has refused, so that one of them holds up no other.
func (r *reconciler) carryOut(ctx context.Context, imp *v1alpha1.ClusterImport, d decision) (refused []v1alpha1.ObjectMessage, _ error) {
	for _, spoke := range d.apply {
		if err := r.register(ctx, spoke); apierrors.IsInvalid(err) || apierrors.IsForbidden(err) {
			object := v1alpha1.ObjectRef{Group: v1alpha1.GroupVersion.Group, Kind: spoke.Kind, Name: spoke.Name}
			refused = append(refused, v1alpha1.ObjectMessage{Object: object, Message: err.Error()})
		} else if err != nil {
			return nil, err
		}
	}
	for _, spoke := range d.mark {
		mark := patch.For(spoke).Annotate(v1alpha1.VanishedAnnotation, time.Now().UTC().Format(time.RFC3339))
		if err := r.hub.Patch(ctx, spoke, mark, manager); client.IgnoreNotFound(err) != nil {
			return nil, err
		}
	}
	for _, spoke := range d.unmark {
		if err := r.hub.Patch(ctx, spoke, patch.For(spoke).RemoveAnnotation(v1alpha1.VanishedAnnotation), manager); client.IgnoreNotFound(err) != nil {
			return nil, err
		}
	}
	for _, spoke := range d.remove {
		if err := r.hub.Delete(ctx, spoke, client.Preconditions{ResourceVersion: &spoke.ResourceVersion}); client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		object := v1alpha1.ObjectRef{Kind: "SpokeCluster", Name: spoke.Name}
		r.events.NormalAbout(imp, object, "Removed", "removed "+object.String()+", which is no longer listed; its workloads stay")
	}
	return refused, nil
}

func (r *reconciler) register(ctx context.Context, spoke *v1alpha1.SpokeCluster) error {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(spoke)
	if err != nil {
		return err
	}
	applied := &unstructured.Unstructured{Object: fields}
	delete(fields, "status")
	if err := r.hub.Apply(ctx, client.ApplyConfigurationFromUnstructured(applied), manager, client.ForceOwnership); err != nil {
		return err
	}
	if _, marked := applied.GetAnnotations()[v1alpha1.VanishedAnnotation]; marked {
		return r.hub.Patch(ctx, applied, patch.For(applied).RemoveAnnotation(v1alpha1.VanishedAnnotation), manager)
	}
	return nil
}

func describeFailure(imp *v1alpha1.ClusterImport, err error) {
	reason := v1alpha1.ReasonListFailed
	if errors.Is(err, errSelector) {
		reason = v1alpha1.ReasonInvalidSpec
	}
	ready := status.False(reason, fmt.Sprintf("%v; no SpokeCluster is changed", err))
	status.SetReady(&imp.Status.CommonStatus, ready, reason == v1alpha1.ReasonInvalidSpec)
}

func describe(imp *v1alpha1.ClusterImport, d decision, refused []v1alpha1.ObjectMessage) {
	s, problems := &imp.Status, slices.Concat(d.problems, refused)
	s.Clusters, s.Problems, s.Vanished = int32(d.unchanged+len(d.apply)-len(refused)), nil, nil
	for _, m := range problems[:min(len(problems), status.MaxListed)] {
		s.Problems = append(s.Problems, v1alpha1.ObjectMessage{Object: m.Object, Message: status.Text(m.Message)})
	}
	for _, spoke := range d.vanished[:min(len(d.vanished), status.MaxListed)] {
		s.Vanished = append(s.Vanished, spoke.Name)
	}
	ready := status.True(v1alpha1.ReasonSucceeded, status.Count(s.Clusters, "cluster")+" registered")
	if len(d.vanished) > 0 {
		ready.Message += "; no longer listed: " + status.AndMore(s.Vanished[0], len(d.vanished))
	}
	if len(problems) > 0 {
		ready = status.False(v1alpha1.ReasonImportFailed, status.First(problems[0], len(problems)))
	}
	status.SetReady(&s.CommonStatus, ready, len(problems) > 0)
}
