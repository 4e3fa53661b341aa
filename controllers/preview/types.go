package preview

import (
	"slices"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
)

// A Report is what a change would do. Its JSON is the output of `nave diff`.
type Report struct {
	// Syncs are those that use the repository and that the change concerns.
	Syncs []Sync `json:"syncs"`
	// Unchanged names the others that use it, as NAMESPACE/NAME.
	Unchanged []string `json:"unchanged"`
	// Warnings say what the Report may have missed.
	Warnings []string `json:"warnings,omitempty"`
}

// A Sync is what becomes of one Sync. Lists of clusters are sorted by name.
type Sync struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Source names the source, Ref what that follows, and Revision the commit that the Sync is at.
	Source     string              `json:"source"`
	SourceKind v1alpha1.SourceKind `json:"sourceKind,omitempty"`
	Ref        string              `json:"ref,omitempty"`
	Revision   string              `json:"revision,omitempty"`
	// Selected counts its clusters, and Changed those that have a Change.
	Selected int `json:"selected"`
	Changed  int `json:"changed"`

	Changes []Change `json:"changes,omitempty"`
	// Unforeseen says why the Sync may change in ways that are not among them.
	Unforeseen string `json:"unforeseen,omitempty"`
	// Problems keep clusters from getting anything, or from being asked.
	Problems []Remark `json:"problems,omitempty"`
	// Holds say why the held Changes would wait for `nave approve`.
	Holds []Remark `json:"holds,omitempty"`
	// Waits say what else would keep the Changes from arriving.
	Waits []Remark `json:"waits,omitempty"`
	// Waves are in order. There are none without a rollout.
	Waves     []Wave   `json:"waves,omitempty"`
	DependsOn []string `json:"dependsOn,omitempty"`
}

// Move is the action for an object that another Sync hands over. It keeps its UID.
const Move apply.Action = "Move"

// A Change is what happens to one object, alike on some clusters.
type Change struct {
	Clusters []string           `json:"clusters"`
	Object   v1alpha1.ObjectRef `json:"object"`
	Action   apply.Action       `json:"action"`
	// Held says that a deletion waits for a person.
	Held bool `json:"held,omitempty"`
	// Hook is as in [apply.Step].
	Hook bool `json:"-"`
	// From is the Sync that the object moves from.
	From string `json:"from,omitempty"`
	Note string `json:"note,omitempty"`
	// Summary says in a few words what the Fields do.
	Summary string  `json:"summary,omitempty"`
	Fields  []Field `json:"fields,omitempty"`
	// Diff is the hunks of a unified diff of the manifests, as the first of the Clusters gets them.
	Diff string `json:"diff,omitempty"`
}

// A Field is one difference between two manifests.
type Field struct {
	// Path is such as .spec.template.spec.containers[name=web].image.
	Path string `json:"path"`
	// From is nil for a field that is added, and To for one that is removed.
	// What is not a string is given as JSON.
	From *string `json:"from,omitempty"`
	To   *string `json:"to,omitempty"`
}

// A Remark says one thing about some clusters or, without any, about the Sync.
type Remark struct {
	Clusters []string `json:"clusters,omitempty"`
	Reason   string   `json:"reason"`
	Message  string   `json:"message"`
}

// A Wave is one step of a rollout.
type Wave struct {
	v1alpha1.Wave
	// Clusters are those of the wave that have a Change, and Total counts them all.
	Clusters []string `json:"clusters"`
	Total    int      `json:"total"`
}

// Differs reports whether anything would change, or may.
func (r *Report) Differs() bool {
	return slices.ContainsFunc(r.Syncs, func(s Sync) bool { return len(s.Changes) > 0 || s.Unforeseen != "" })
}

// Fails reports whether anything would fail, or could not be tried.
func (r *Report) Fails() bool {
	return slices.ContainsFunc(r.Syncs, func(s Sync) bool {
		return len(s.Problems) > 0 || slices.ContainsFunc(s.Changes, Change.Fails)
	})
}

// Fails reports whether the object would not be delivered.
func (c Change) Fails() bool { return c.Action == apply.Fail || c.Action == apply.Conflict }
