package fleet

import (
	"crypto/sha256"
	"fmt"
	"io"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// Split divides a snapshot from ReadAll into one for each Sync. A part holds
// only the clusters that its Sync reports on, so that describing all parts takes
// time in proportion to the fleet.
func (s *Snapshot) Split() []*Snapshot {
	type key = types.NamespacedName
	ofSync := func(i *v1alpha1.Intervention) key {
		if i.Spec.SyncRef == nil {
			return key{}
		}
		return key{Namespace: i.Namespace, Name: i.Spec.SyncRef.Name}
	}
	sources := index(s.Sources, func(source *v1alpha1.Source) key {
		return key{Namespace: (*source).GetNamespace(), Name: (*source).View().Ref.Key()}
	})
	releases := index(s.Releases, func(r *v1alpha1.SyncRelease) key { return key{Namespace: r.Namespace, Name: r.Spec.SyncName} })
	targets := index(s.Targets, func(t *v1alpha1.SyncTarget) key { return key{Namespace: t.Namespace, Name: t.Spec.SyncName} })
	clusters := index(s.Clusters, func(c *v1alpha1.SpokeCluster) string { return c.Name })
	suspensions, decisions := index(s.Interventions, ofSync), index(s.Decisions, ofSync)

	parts := make([]*Snapshot, len(s.Syncs))
	for i, sync := range s.Syncs {
		own := key{Namespace: sync.Namespace, Name: sync.Name}
		part := &Snapshot{
			Scope: Scope{Namespace: sync.Namespace, Sync: sync.Name}, Forbidden: s.Forbidden,
			Syncs: s.Syncs[i : i+1], Releases: releases(own), Targets: targets(own),
			Sources:       sources(key{Namespace: sync.Namespace, Name: sync.Spec.SourceRef.Key()}),
			Interventions: slices.Concat(suspensions(key{}), suspensions(own)), Decisions: decisions(own),
		}
		for _, name := range part.reportedClusters() {
			part.Clusters = append(part.Clusters, clusters(name)...)
		}
		parts[i] = part
	}
	return parts
}

func (s *Snapshot) reportedClusters() []string {
	names := describe(s.Targets, func(t *v1alpha1.SyncTarget) string { return t.Spec.ClusterName })
	for _, problem := range s.Syncs[0].Status.Problems {
		names = append(names, problem.Cluster)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// index groups objects by a key. Its answers are nil only for a list that was not read.
func index[T any, K comparable](objects []T, key func(*T) K) func(K) []T {
	groups := map[K][]T{}
	for i := range objects {
		k := key(&objects[i])
		groups[k] = append(groups[k], objects[i])
	}
	return func(k K) []T {
		if group, ok := groups[k]; ok {
			return group
		}
		return objects[:0:0]
	}
}

// Version differs between two snapshots of a hub whenever their content does.
func (s *Snapshot) Version() string {
	digest := sha256.New()
	fmt.Fprintln(digest, s.Scope.Namespace, s.Forbidden, s.Controller.State, s.Controller.Message)
	for _, source := range s.Sources {
		fmt.Fprintln(digest, source.GetUID(), source.GetResourceVersion())
	}
	writeVersions(digest, s.Sets)
	writeVersions(digest, s.Clusters)
	writeVersions(digest, s.Syncs)
	writeVersions(digest, s.Releases)
	writeVersions(digest, s.Targets)
	writeVersions(digest, s.Interventions)
	writeVersions(digest, s.Decisions)
	return string(digest.Sum(nil))
}

func writeVersions[T any, P interface {
	*T
	metav1.Object
}](w io.Writer, objects []T) {
	for i := range objects {
		fmt.Fprintln(w, P(&objects[i]).GetUID(), P(&objects[i]).GetResourceVersion())
	}
}
