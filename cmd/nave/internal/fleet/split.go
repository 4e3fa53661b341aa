package fleet

import (
	"crypto/sha256"
	"fmt"
	"io"
	"iter"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nave-gitops/nave/api/reasons"
	"github.com/nave-gitops/nave/api/v1alpha1"
)

// A Part is one Sync's share of a snapshot.
type Part struct {
	Sync    *v1alpha1.Sync
	Targets []*v1alpha1.SyncTarget
	// Snapshot copies it into a snapshot of that Sync, which holds only the clusters that it reports on.
	Snapshot func() *Snapshot

	decided bool
}

// States returns the state that a report would give each of the Sync's clusters, at a fraction of the cost.
func (p Part) States() iter.Seq2[string, reasons.State] {
	return func(yield func(string, reasons.State) bool) {
		for _, t := range p.Targets {
			if !yield(t.Spec.ClusterName, judgeTarget(t).State) {
				return
			}
		}
		for _, problem := range p.Sync.Status.Problems {
			hasTarget := slices.ContainsFunc(p.Targets, func(t *v1alpha1.SyncTarget) bool { return t.Spec.ClusterName == problem.Cluster })
			if !hasTarget && !yield(problem.Cluster, reasons.Of(problem.Reason).State) {
				return
			}
		}
	}
}

// MayWait is false only if nothing of the Sync waits for a person.
func (p Part) MayWait() bool {
	return p.decided || slices.ContainsFunc(WavesOf(p.Sync), func(w v1alpha1.WaveStatus) bool { return w.State == v1alpha1.WaveAwaitingApproval }) ||
		slices.ContainsFunc(p.Targets, func(t *v1alpha1.SyncTarget) bool {
			return t.Status.Hold != nil || t.Spec.Leaving != nil || reasons.Of(t.Spec.Decision.Reason).State == reasons.Held
		})
}

// Split divides a snapshot from ReadAll into a part for each Sync, in time that is in proportion to the fleet.
func (s *Snapshot) Split() []Part {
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

	parts := make([]Part, len(s.Syncs))
	for i := range s.Syncs {
		sync := &s.Syncs[i]
		own := key{Namespace: sync.Namespace, Name: sync.Name}
		parts[i] = Part{Sync: sync, Targets: targets.groups[own], decided: len(decisions.groups[own]) > 0, Snapshot: func() *Snapshot {
			part := &Snapshot{
				Scope: Scope{Namespace: sync.Namespace, Sync: sync.Name}, Forbidden: s.Forbidden,
				Syncs: s.Syncs[i : i+1], Releases: releases.copyOf(own), Targets: targets.copyOf(own),
				Sources:       sources.copyOf(key{Namespace: sync.Namespace, Name: sync.Spec.SourceRef.Key()}),
				Interventions: suspensions.copyOf(key{}, own), Decisions: decisions.copyOf(own),
			}
			part.Clusters = clusters.copyOf(part.reportedClusters()...)
			return part
		}}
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

// A grouping holds objects by a key.
type grouping[T any, K comparable] struct {
	all    []T
	groups map[K][]*T
}

func index[T any, K comparable](objects []T, key func(*T) K) grouping[T, K] {
	g := grouping[T, K]{objects, map[K][]*T{}}
	for i := range objects {
		k := key(&objects[i])
		g.groups[k] = append(g.groups[k], &objects[i])
	}
	return g
}

// copyOf is nil only for a list that was not read.
func (g grouping[T, K]) copyOf(keys ...K) []T {
	var found []*T
	for _, k := range keys {
		found = append(found, g.groups[k]...)
	}
	copies := slices.Grow(g.all[:0:0], len(found))
	for _, object := range found {
		copies = append(copies, *object)
	}
	return copies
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
	var line []byte
	for i := range objects {
		line = append(append(append(line[:0], P(&objects[i]).GetUID()...), P(&objects[i]).GetResourceVersion()...), '\n')
		_, _ = w.Write(line) // A hash takes all.
	}
}
