package apply

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/apply/internal/manifest"
)

// items are the objects of one pass.
type items struct {
	// stale are those that the inventory lists and the order does not want.
	wanted, stale []*item
	byManifest    map[*manifest.Manifest]*item
	// runs are the Helm releases, with the hooks that are due.
	runs []*releaseRun
	// afterHooks is that of the Set.
	afterHooks sets.Set[*manifest.Manifest]
}

func (all items) list() []*item { return slices.Concat(all.wanted, all.stale) }

// definitionChanged reports whether this pass has applied the CRD of an object.
func (all items) definitionChanged(it *item) bool {
	definition := it.manifest.Definition
	return definition != nil && all.byManifest[definition.CRD].did == applied
}

// nextBatch returns the objects that nothing holds up any more, and tells the
// others what they wait for.
func (all items) nextBatch() []*item {
	var gate *item
	for _, it := range all.hooks() {
		if gate == nil || it.manifest.Stage < gate.manifest.Stage {
			gate = it
		}
	}
	for _, it := range all.wanted {
		if it.manifest.Staged && !it.ready() && (gate == nil || it.manifest.Stage < gate.manifest.Stage) {
			gate = it
		}
	}
	var batch []*item
	for _, it := range all.wanted {
		if it.tried {
			continue
		}
		if blocker := all.blocker(it, gate); blocker != nil {
			it.wait("waits for " + blocker.ref.String())
			continue
		}
		batch = append(batch, it)
	}
	for _, it := range batch {
		it.tried = true
	}
	return batch
}

// blocker returns an object that must be healthy first. Order matters only to
// a change: drift is repaired regardless.
func (all items) blocker(it, gate *item) *item {
	m := it.manifest
	if m.Definition != nil {
		// If the CRD failed, the cluster may still have one that serves.
		if crd := all.byManifest[m.Definition.CRD]; !crd.ready() && crd.state != failed {
			return crd
		}
	}
	if !it.changed() {
		return nil
	}
	if hook := all.migration(); hook != nil {
		return hook
	}
	for _, run := range all.runs {
		if run.started(it.ref) != nil && run.current != nil && run.Failure == "" {
			return run.current // A hook of the same name has its place for now.
		}
		if all.afterHooks.Has(m) && run.key == m.Release && run.current != nil && run.current.manifest.Stage < 0 {
			return run.current
		}
	}
	if m.Staged && gate != nil && gate.manifest.Stage < m.Stage {
		return gate
	}
	for _, dependency := range m.DependsOn {
		if other := all.byManifest[dependency]; !other.ready() {
			return other
		}
	}
	return nil
}
