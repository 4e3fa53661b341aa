// Package fleet turns Nave's objects into what people ask about: how things
// stand, what is held and what is suspended. The JSON names of its types are
// the output of -o json, so they may be added to but never changed.
package fleet

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/reasons"
	"github.com/nave-gitops/nave/api/v1alpha1"
)

// Report is the answer of `nave status`. Lists have their problems first. A
// list that is nil was not asked for, or could not be read.
type Report struct {
	// Controller says whether all the rest is current.
	Controller  Controller   `json:"controller,omitzero"`
	Sources     []Source     `json:"sources,omitzero"`
	Clusters    []Cluster    `json:"clusters,omitzero"`
	Syncs       []Sync       `json:"syncs,omitzero"`
	Sets        []Set        `json:"sets,omitempty"`
	Releases    []Release    `json:"releases,omitzero"`
	Targets     []Target     `json:"targets,omitzero"`
	Suspensions []Suspension `json:"suspensions,omitzero"`
	Rollbacks   []Rollback   `json:"rollbacks,omitzero"`
	Approvals   []Approval   `json:"approvals,omitzero"`
	// Forbidden names the kinds that the user may not read.
	Forbidden []string `json:"forbidden,omitempty"`
}

// Source is a GitSource or an OCISource.
type Source struct {
	Kind      v1alpha1.SourceKind `json:"kind"`
	Namespace string              `json:"namespace"`
	Name      string              `json:"name"`
	Verdict
	URL      string           `json:"url"`
	Revision string           `json:"revision,omitempty"`
	Expiry   *v1alpha1.Expiry `json:"expiry,omitempty"`
}

// Cluster is a SpokeCluster.
type Cluster struct {
	Name string `json:"name"`
	Verdict
	// Via says how it is reached.
	Via               v1alpha1.Route   `json:"via,omitempty"`
	Contact           *Contact         `json:"contact,omitempty"`
	KubernetesVersion string           `json:"kubernetesVersion,omitempty"`
	Shard             string           `json:"shard,omitempty"`
	Expiry            *v1alpha1.Expiry `json:"expiry,omitempty"`
	Renewal           *Renewal         `json:"renewal,omitempty"`
}

// Sync is a Sync.
type Sync struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Verdict
	Source string `json:"source"`
	// SourceKind is empty for a Sync without a source, and Set names the SyncSet that keeps it.
	SourceKind v1alpha1.SourceKind       `json:"sourceKind,omitempty"`
	Set        string                    `json:"set,omitempty"`
	Path       string                    `json:"path"`
	Revision   string                    `json:"revision,omitempty"`
	Clusters   v1alpha1.ClusterCounts    `json:"clusters"`
	Problems   []v1alpha1.ClusterProblem `json:"problems,omitempty"`
	Conditions []metav1.Condition        `json:"conditions,omitempty"`
	// Release names the newest release, and Waves say how far it has come.
	Release string                `json:"release,omitempty"`
	Waves   []v1alpha1.WaveStatus `json:"waves,omitempty"`
	// Charts are the first of that release's.
	Charts []v1alpha1.ChartVersion `json:"charts,omitempty"`
}

// Target is one Sync on one cluster, with or without a SyncTarget.
type Target struct {
	Scope
	Verdict
	Objects   int32                    `json:"objects"`
	Errors    []v1alpha1.ObjectMessage `json:"errors,omitempty"`
	Unhealthy []v1alpha1.ObjectMessage `json:"unhealthy,omitempty"`
	Protected []v1alpha1.ObjectMessage `json:"protected,omitempty"`
	Drift     []v1alpha1.Drift         `json:"drift,omitempty"`
	Holds     []Hold                   `json:"holds,omitempty"`
	// Suspended says why nothing is written to the cluster.
	Suspended string `json:"suspended,omitempty"`
	// Release is the one that the cluster's objects came with.
	Release *ReleaseRef `json:"release,omitempty"`
	// Behind says that the newest release has other objects for the cluster.
	Behind bool `json:"behind,omitempty"`
	// Wave names the cluster's wave, if the Sync has a rollout.
	Wave string `json:"wave,omitempty"`
	// Checks are the measurements with which it has passed its wave's checks, or failed one.
	Checks []v1alpha1.CheckResult `json:"checks,omitempty"`
	// Inventory lists the objects by their health. It is there only in a report on one Sync and one cluster.
	Inventory []v1alpha1.ObjectGroup `json:"inventory,omitempty"`
}

var suspendedBySpec = Verdict{State: reasons.Suspended, Reason: v1alpha1.ReasonSuspended, Message: "spec.suspend is true"}

// NewSource describes a source.
func NewSource(object v1alpha1.Source) Source {
	source := object.View()
	s := Source{
		Kind: source.Ref.Kind, Namespace: source.Namespace, Name: source.Name, Verdict: Judge(source.Generation, source.Status.CommonStatus),
		URL: source.URL, Revision: source.Status.Revision, Expiry: source.Status.Expiry,
	}
	if source.Suspend {
		s.worsen(suspendedBySpec)
	}
	s.advise(reasons.Kind(s.Kind), Scope{Namespace: s.Namespace}, s.Name)
	return s
}

// NewCluster describes a SpokeCluster.
func NewCluster(cluster *v1alpha1.SpokeCluster, suspensions []Suspension) Cluster {
	c := Cluster{
		Name: cluster.Name, Verdict: Judge(cluster.Generation, cluster.Status.CommonStatus),
		KubernetesVersion: cluster.Status.KubernetesVersion, Shard: cluster.Labels[v1alpha1.ShardLabel],
		Expiry: cluster.Status.Expiry, Renewal: RenewalOf(cluster), Via: cluster.Spec.Route(), Contact: contactOf(cluster),
	}
	if cluster.Spec.Suspend {
		c.worsen(suspendedBySpec)
	}
	c.suspend(suspensions, Scope{Cluster: cluster.Name}, cluster.Labels)
	c.advise(reasons.SpokeCluster, Scope{Cluster: c.Name}, "")
	return c
}

// NewSync describes a Sync.
func NewSync(sync *v1alpha1.Sync, suspensions []Suspension) Sync {
	s := Sync{
		Namespace: sync.Namespace, Name: sync.Name, Verdict: Judge(sync.Generation, sync.Status.CommonStatus),
		Source: sync.Spec.SourceRef.Name, Path: sync.Spec.Path, Revision: sync.Status.Revision,
		SourceKind: sync.Spec.SourceRef.Explicit().Kind, Set: sync.Labels[v1alpha1.SetLabel],
		Clusters: sync.Status.Clusters, Problems: sync.Status.Problems, Conditions: sync.Status.Conditions,
		Release: sync.Status.Release, Waves: WavesOf(sync), Charts: sync.Status.Charts,
	}
	if sync.DeletionTimestamp != nil {
		s.worsen(Verdict{State: reasons.Leaving, Message: "the Sync is being deleted"})
	}
	if sync.Spec.Suspend {
		s.worsen(suspendedBySpec)
	}
	scope := Scope{Namespace: sync.Namespace, Sync: sync.Name}
	s.suspend(suspensions, scope, nil)
	var problem v1alpha1.ClusterProblem
	if i := slices.IndexFunc(s.Problems, func(p v1alpha1.ClusterProblem) bool { return p.Reason == s.Reason }); i >= 0 {
		problem = s.Problems[i]
	}
	scope.Cluster = problem.Cluster
	s.adviseOn(scope, s.Source, problem.Suspended)
	return s
}

func (v *Verdict) suspend(suspensions []Suspension, scope Scope, clusterLabels map[string]string) {
	for _, s := range suspensions {
		if s.Covers(scope, clusterLabels) {
			v.worsen(Verdict{State: reasons.Suspended, Reason: v1alpha1.ReasonSuspended, Message: s.Reason})
		}
	}
}

func newTarget(target *v1alpha1.SyncTarget) Target {
	status := target.Status
	t := Target{
		Scope: scopeOf(target), Verdict: judgeTarget(target),
		Objects: status.Objects, Errors: status.Errors, Unhealthy: status.Unhealthy, Protected: status.Protected,
		Drift: status.Drift, Holds: HoldsOf(target), Suspended: target.Spec.Suspended,
		Behind: target.Spec.Behind(), Wave: target.Spec.Decision.Wave,
	}
	if checks := target.Spec.Decision.Checks; checks != nil {
		t.Checks = checks.Results
	}
	return t
}

func judgeTarget(target *v1alpha1.SyncTarget) Verdict {
	v := Judge(target.Generation, target.Status.CommonStatus)
	// The Ready condition repeats the decision, but only once the deliverer has come round to it.
	if decision := &target.Spec.Decision; decision.Reason != "" {
		decided := verdictOf(decision.Reason, decision.Message)
		if v.worsen(decided); v.Reason == decision.Reason {
			v = decided
		}
	}
	if leaving := target.Spec.Leaving; leaving != nil {
		why := "no longer selected since "
		if leaving.SyncDeleted {
			why = "the Sync is deleted; leaving since "
		}
		v.worsen(Verdict{State: reasons.Leaving, Message: why + leaving.Since.UTC().Format(time.RFC3339)})
	}
	held := meta.FindStatusCondition(target.Status.Conditions, v1alpha1.ConditionHeld)
	if held != nil && held.Reason == v1alpha1.ReasonApproved {
		v.Message += "; " + held.Message
	}
	if holds := HoldsOf(target); len(holds) > 0 {
		v.worsen(Verdict{State: reasons.Held, Message: holds[0].Cause})
	}
	if why := target.Spec.Suspended; why != "" {
		v.worsen(Verdict{State: reasons.Suspended, Reason: v1alpha1.ReasonSuspended, Message: why})
	}
	return v
}

// newTargets describes the SyncTargets. For a user who may not read them, the problems that the Syncs name stand in.
func (s *Snapshot) newTargets() []Target {
	all := describe(s.Targets, newTarget)
	for i, t := range all {
		if s.Scope.Sync != "" && s.Scope.Cluster != "" {
			all[i].Inventory = s.Targets[i].Status.Inventory
		}
		if spec := &s.Targets[i].Spec; spec.Release != "" {
			all[i].Release = new(s.history(t.Namespace, t.Sync).refFor(spec))
		}
	}
	for _, sync := range s.Syncs {
		for _, problem := range sync.Status.Problems {
			scope := Scope{Namespace: sync.Namespace, Sync: sync.Name, Cluster: problem.Cluster}
			if (s.Scope.Cluster == "" || s.Scope.Cluster == problem.Cluster) && !slices.ContainsFunc(all, func(t Target) bool { return t.Scope == scope }) {
				all = append(all, Target{Scope: scope, Verdict: verdictOf(problem.Reason, problem.Message)})
			}
		}
	}
	for i := range all {
		all[i].adviseOn(all[i].Scope, s.sourceOf(all[i].Scope), all[i].Suspended != "")
	}
	slices.SortFunc(all, func(a, b Target) int {
		return cmp.Or(a.State.Compare(b.State),
			cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Sync, b.Sync), cmp.Compare(a.Cluster, b.Cluster))
	})
	return all
}

// sourceOf names the source of a Sync, if the snapshot is of that Sync alone.
func (s *Snapshot) sourceOf(scope Scope) string {
	if len(s.Syncs) == 1 && s.Syncs[0].Name == scope.Sync {
		return s.Syncs[0].Spec.SourceRef.Name
	}
	return ""
}

// describe maps objects to their descriptions, and nil to nil.
func describe[T, D any](objects []T, f func(*T) D) []D {
	if objects == nil {
		return nil
	}
	all := make([]D, len(objects))
	for i := range objects {
		all[i] = f(&objects[i])
	}
	return all
}

func (v Verdict) state() reasons.State { return v.State }

// problemsFirst keeps the server's order, by name, within each state.
func problemsFirst[T interface{ state() reasons.State }](all []T) []T {
	slices.SortStableFunc(all, func(a, b T) int { return a.state().Compare(b.state()) })
	return all
}
