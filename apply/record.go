package apply

import (
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/apply/internal/inventory"
)

// conclude records a delivery, if it has come about.
func (p policy) conclude(it *item, result *unstructured.Unstructured, err error) error {
	if err != nil || result == nil {
		it.did = nothing
		return err
	}
	p.record(it, result)
	return nil
}

// record makes the response to an apply the baseline for drift.
func (p policy) record(it *item, result *unstructured.Unstructured) {
	before := it.live
	it.observe(result)
	it.noteChange(before)
	e, m := &it.entry, it.manifest
	e.Version, e.Digest, e.Shapes, e.Prune = m.GVK.Version, m.Digest, m.Shapes, m.Prune
	e.UID, e.Fingerprint = it.live.uid, it.fingerprint()
	e.Shared, e.Outcome = false, ""
	if m.SelfDeleting {
		e.Outcome = inventory.Running
	}
	it.settle()
	if it.live.terminating {
		it.entry.Digest = "" // It has to be created again.
		it.wait(it.live.health.Message)
	} else if exempt := it.exemptions(); !p.repairsDrift(it) && exempt.read(result).HasAdditions(exempt.paths) {
		it.entry.Fingerprint = "" // The baseline must not hide drift that was left in place.
	}
}

// noteChange remembers the status of an object whose spec an apply has changed from what it was in before.
func (it *item) noteChange(before Live) {
	if now := it.live.undated; before.uid == it.live.uid && now.Digest != "" && now.Generation != before.undated.Generation {
		it.entry.StatusBefore, it.entry.ChangedAt = now.Digest, time.Now().UTC().Truncate(time.Second)
	}
}
