package inspection

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/controllers/deliver"
	"github.com/nave-gitops/nave/controllers/deliver/inspect"
	"github.com/nave-gitops/nave/controllers/internal/bundles"
	"github.com/nave-gitops/nave/controllers/internal/tenancy"
	"github.com/nave-gitops/nave/controllers/internal/trial"
	"github.com/nave-gitops/nave/controllers/plan"
)

// A subject is one Sync on one cluster.
type subject struct {
	trial.Subject
	target  *v1alpha1.SyncTarget
	cluster trial.Cluster
	bundles *bundles.Store
}

// subjectOf does not tell a cluster that is closed to the namespace from one that does not exist.
func (r *reconciler) subjectOf(ctx context.Context, asked *v1alpha1.Inspection, cluster *v1alpha1.SpokeCluster) (subject, error) {
	access, err := tenancy.AccessOf(ctx, r.hub, r.Namespace, asked.Namespace)
	if err != nil {
		return subject{}, err
	}
	sync, target := asked.Spec.SyncName, &v1alpha1.SyncTarget{}
	err = r.hub.Get(ctx, client.ObjectKey{Namespace: asked.Namespace, Name: plan.TargetName(sync, asked.Spec.ClusterName)}, target)
	if client.IgnoreNotFound(err) != nil {
		return subject{}, err
	} else if err != nil || cluster.Name == "" || !access.Reaches(cluster) {
		return subject{}, fmt.Errorf("the Sync %s delivers to no cluster named %s", sync, asked.Spec.ClusterName)
	}
	owner := apply.Owner{Hub: r.HubName, Namespace: asked.Namespace, Sync: sync}
	return subject{trial.Subject{Owner: owner, User: access.User()}, target, r.Reach.Relay(cluster), r.Bundles}, nil
}

func (s subject) answer(ctx context.Context, spec v1alpha1.InspectionSpec) (a inspect.Answer, err error) {
	q := inspect.Question{InspectionSpec: spec}
	switch spec.View {
	case v1alpha1.ViewDifference:
		a.Difference, err = s.difference(ctx, spec.From, spec.To)
		return a, err
	case v1alpha1.ViewTree:
		q.Inventory = s.target.Status.Inventory
	case v1alpha1.ViewObject:
		if q.Git, err = s.wanted(ctx, spec.Object); err != nil {
			return a, err
		}
	default:
	}
	answer, err := s.cluster.Ask(ctx, trial.Question{Inspect: &trial.Inspect{Subject: s.Subject, Question: q}})
	return answer.Inspected, err
}

// content is what a Bundle gives the cluster. The zero content is nothing.
type content struct {
	set    *apply.Set
	masked sets.Set[v1alpha1.ObjectRef]
	// standIns says that the cluster has a render of its own.
	standIns bool
}

func (s subject) read(ctx context.Context, objects *v1alpha1.Objects) (c content, _ error) {
	if objects == nil {
		return c, nil
	}
	stored, err := s.bundles.Read(ctx, s.target.Namespace, objects.Bundle)
	if err != nil {
		return c, fmt.Errorf("the release is not on the hub any more: %w", err)
	}
	c.standIns = stored.Recipe != nil
	c.set, c.masked, err = deliver.Masked(stored.Objects, v1alpha1.Content{Objects: *objects, Settings: s.target.Spec.Content.Settings})
	return c, err
}

// wanted returns what the newest release gives the cluster, whether or not that has been given it.
func (s subject) wanted(ctx context.Context, object v1alpha1.ObjectRef) (inspect.Wanted, error) {
	newest, w := s.target.Spec.Decision.Wanted(), inspect.Wanted{Content: s.target.Spec.Content}
	if newest == nil && s.target.Spec.HasContent() {
		newest = &w.Content.Objects
	}
	c, err := s.read(ctx, newest)
	switch object.Namespace = ""; {
	case c.standIns && newest.ID() != w.Content.ID():
		w.Rendered, w.Unknown = true, "its chart is rendered at delivery, and the cluster lacks the newest release; compare the two releases"
	case c.standIns:
		w.Rendered = true
	case err != nil:
		return w, err
	case c.set == nil:
		w.Unknown = "Git has nothing for this cluster"
	case c.masked.Has(object):
		w.Unknown = "it is encrypted in Git"
	default:
		w.Set = c.set
	}
	return w, nil
}

func (s subject) difference(ctx context.Context, from, to int64) (*inspect.Difference, error) {
	decision := s.target.Spec.Decision
	had, has := decision.ObjectsIn(from), decision.ObjectsIn(to)
	before, err := s.read(ctx, had)
	if err != nil {
		return nil, err
	}
	after, err := s.read(ctx, has)
	if err != nil {
		return nil, err
	}
	d := inspect.Differ(before.set, after.set)
	if before.standIns || after.standIns {
		d.Notes = append(d.Notes, "A chart asks about its cluster, and is shown with stand-in answers.")
	}
	if had != nil && has != nil && had.SecretValues != has.SecretValues {
		d.Notes = append(d.Notes, "The Secrets of helm.valuesFrom differ, which is not shown.")
	}
	return &d, nil
}
