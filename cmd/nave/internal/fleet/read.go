package fleet

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
)

// Read takes a snapshot of a scope, whose Sync and cluster must exist. An empty
// namespace stands for all. The user must be allowed to read Syncs; other kinds
// that are forbidden are named and left out.
func Read(ctx context.Context, h *hub.Client, scope Scope) (*Snapshot, error) {
	r := &reader{hub: h, Snapshot: Snapshot{Scope: scope}, detail: scope.Sync != "" || scope.Cluster != ""}
	return r.read(ctx)
}

// ReadStatus is Read, and also finds out whether the controller keeps the statuses up to date.
func ReadStatus(ctx context.Context, h *hub.Client, scope Scope) (*Snapshot, error) {
	s, err := Read(ctx, h, scope)
	if err != nil {
		return nil, err
	}
	s.Controller, err = ReadController(ctx, h)
	return s, err
}

// ReadAll is ReadStatus for a namespace, with the releases and targets of all its Syncs.
func ReadAll(ctx context.Context, h *hub.Client, namespace string) (*Snapshot, error) {
	r := &reader{hub: h, Snapshot: Snapshot{Scope: Scope{Namespace: namespace}}, detail: true}
	s, err := r.read(ctx)
	if err != nil {
		return nil, err
	}
	s.Controller, err = ReadController(ctx, h)
	return s, err
}

type reader struct {
	Snapshot
	hub *hub.Client
	// detail asks for releases and targets.
	detail bool
}

// read takes the Syncs first, so that the other kinds are no older than what those say of them.
func (r *reader) read(ctx context.Context) (*Snapshot, error) {
	if err := r.syncs(ctx); err != nil {
		return nil, err
	}
	for _, step := range []struct {
		kind string
		read func(context.Context) error
	}{
		{"GitSource", r.sources},
		{"SpokeCluster", r.clusters},
		{"SyncRelease", r.releases},
		{"SyncTarget", r.targets},
		{"Intervention", r.interventions},
	} {
		if err := step.read(ctx); apierrors.IsForbidden(err) {
			r.Forbidden = append(r.Forbidden, step.kind)
		} else if err != nil {
			return nil, err
		}
	}
	if r.Scope.Cluster != "" && r.Clusters == nil && len(r.newTargets()) == 0 {
		// Without SpokeClusters, only this tells a mistyped name from an idle cluster.
		if err := r.hub.CheckCluster(ctx, r.Scope.Cluster); err != nil {
			return nil, err
		}
	}
	return &r.Snapshot, nil
}

func (r *reader) syncs(ctx context.Context) error {
	if r.Scope.Sync != "" {
		r.Syncs = make([]v1alpha1.Sync, 1)
		return r.hub.Get(ctx, r.Scope.Sync, &r.Syncs[0])
	}
	var list v1alpha1.SyncList
	err := r.hub.List(ctx, &list, client.InNamespace(r.Scope.Namespace))
	r.Syncs = list.Items
	return err
}

func (r *reader) sources(ctx context.Context) (err error) {
	inScope := client.InNamespace(r.Scope.Namespace)
	switch {
	case r.Scope.Sync != "":
		ref := r.Syncs[0].Spec.SourceRef
		if !ref.IsZero() {
			r.Sources, err = r.hub.Sources(ctx, inScope, client.MatchingFields{"metadata.name": ref.Name})
			r.Sources = slices.DeleteFunc(r.Sources, func(source v1alpha1.Source) bool { return !ref.Is(source.View().Ref) })
		}
	case r.Scope.Cluster == "":
		if r.Sources, err = r.hub.Sources(ctx, inScope); err == nil {
			r.Sets, err = r.hub.Sets(ctx, inScope)
		}
	}
	return err
}

func (r *reader) clusters(ctx context.Context) error {
	if r.Scope.Cluster != "" {
		var cluster v1alpha1.SpokeCluster
		if err := r.hub.Get(ctx, r.Scope.Cluster, &cluster); err != nil {
			return err
		}
		r.Clusters = []v1alpha1.SpokeCluster{cluster}
		return nil
	}
	var list v1alpha1.SpokeClusterList
	err := r.hub.List(ctx, &list)
	r.Clusters = list.Items
	return err
}

func (r *reader) releases(ctx context.Context) error {
	opts := []client.ListOption{client.InNamespace(r.Scope.Namespace)}
	switch {
	case r.Scope.Sync != "":
		opts = append(opts, client.MatchingLabels{v1alpha1.SyncLabel: r.Scope.Sync})
	case !r.detail:
		return nil
	}
	var list v1alpha1.SyncReleaseList
	err := r.hub.List(ctx, &list, opts...)
	r.Releases = list.Items
	return err
}

func (r *reader) targets(ctx context.Context) (err error) {
	if r.detail {
		r.Targets, err = r.hub.Targets(ctx, r.Scope.Namespace, r.Scope.Sync, r.Scope.Cluster)
	}
	return err
}

// interventions looks beyond the scope's namespace if it may, since one in
// Nave's own namespace can suspend every Sync of the hub.
func (r *reader) interventions(ctx context.Context) error {
	var list v1alpha1.InterventionList
	err := r.hub.List(ctx, &list, client.InNamespace(""))
	if apierrors.IsForbidden(err) {
		err = r.hub.List(ctx, &list)
	}
	if err != nil {
		return err
	}
	for _, i := range list.Items {
		if i.Spec.Until != nil && time.Until(i.Spec.Until.Time) <= 0 {
			continue
		}
		if i.Spec.Action == v1alpha1.ActionApprove || i.Spec.Action == v1alpha1.ActionRollback {
			r.Decisions = append(r.Decisions, i) // The schema gives it a syncRef.
		}
		if i.Spec.Action != v1alpha1.ActionSuspend {
			continue
		}
		counts := r.Scope.Namespace == "" || i.Namespace == r.Scope.Namespace
		if i.Spec.SyncRef == nil {
			if counts, err = r.hub.IsHome(ctx, i.Namespace); err != nil {
				return err
			}
		}
		if counts {
			r.Interventions = append(r.Interventions, i)
		}
	}
	return nil
}
