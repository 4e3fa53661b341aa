package apply

import (
	"slices"
	"time"

	"github.com/nave-gitops/nave/api/due"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/internal/health"
	"github.com/nave-gitops/nave/apply/internal/inventory"
)

// Report says how things stand after a pass, and what the pass did. Its lists
// are in a fixed order, and hold no value of a Secret.
type Report struct {
	// Objects counts the wanted objects, and Delivered those that have had their manifest.
	Objects, Delivered int
	// Inventory lists the first of them, and the hooks that are due, by their health.
	Inventory []v1alpha1.ObjectGroup
	// Offered counts the stale objects that another Sync has yet to take.
	Offered int
	// Terminating counts the objects whose deletion waits for a finalizer.
	Terminating int
	// Failures could not be applied or pruned.
	Failures []Failure
	// Waiting are not applied or deleted yet, through no fault.
	Waiting []v1alpha1.ObjectMessage
	// Hold is the deletion that waits for a person.
	Hold *v1alpha1.Hold
	// Failed and Progressing are the objects that are not healthy.
	Failed, Progressing []v1alpha1.ObjectMessage
	// Protected have a mark that keeps Nave from writing them, or one that was set by hand.
	Protected []v1alpha1.ObjectMessage
	// Drift stands. Fighting says that some of it keeps coming back.
	Drift    []v1alpha1.Drift
	Fighting bool

	// Deferred are the objects whose prune the order defers.
	Deferred []v1alpha1.ObjectRef

	// Applied, Recreated, Deleted, Released and Repaired are what this pass did.
	Applied, Recreated, Deleted []v1alpha1.ObjectRef
	Released                    []v1alpha1.ObjectMessage
	Repaired                    []v1alpha1.Drift
	// Adopted were taken from another delivery tool, or were changed in being adopted.
	Adopted []Adoption
	// Backups were made before values were overwritten.
	Backups []Backup
	// InventoryLost says that objects bore the owner's mark, but no inventory listed them.
	InventoryLost bool
	// InventoryRestored says that the inventory had been deleted, and was written again from memory.
	InventoryRestored bool

	// Next is when another pass is due, even if no watch reports a change.
	Next time.Time
}

// Failure is an object that Nave could not apply or prune.
type Failure struct {
	v1alpha1.ObjectMessage
	// Reason is a condition reason.
	Reason string
	// Outage says that the cluster failed, rather than turned the object down.
	Outage bool
	// Owner is the mark on the live object, in the form of Owner.String.
	Owner string
}

// An Adoption is an object that was on the cluster before its first apply.
type Adoption struct {
	Object v1alpha1.ObjectRef
	// Tool is the field manager of the delivery tool that had it, or empty.
	Tool string
	// Fields are the paths of the values that the apply changed.
	Fields []string
}

func (r *Report) due(t time.Time) { r.Next = due.Earliest(r.Next, t) }

// reportOn sums up the objects of a pass.
func reportOn(all items, p policy) Report {
	report, list := Report{Objects: len(all.wanted)}, all.list()
	report.Inventory = listing(slices.Concat(all.hooks(), all.wanted))
	// Hooks come first, since other objects wait for them.
	for _, run := range all.runs {
		report.addHooks(run)
	}
	sortItems(list)
	for _, it := range list {
		if it.manifest == nil && it.listed && it.live.owner == p.mark.offered() {
			report.Offered++
		}
		if it.manifest == nil && it.listed && p.order.Spec.DeferPrune != "" {
			report.Deferred = append(report.Deferred, it.ref)
		}
		report.add(it)
	}
	for _, it := range all.behindFailedHook() {
		if !it.live.exists() && p.detectsDrift(it) {
			drift, _ := it.drift(nil, nil)
			report.Drift = append(report.Drift, drift)
		}
	}
	report.Protected = append(report.Protected, p.order.Set.leftOut()...)
	return report
}

// add enters what a pass found out about one object.
func (r *Report) add(it *item) {
	r.addState(it)
	r.addDeeds(it)
	if it.listed && it.live.terminating && it.entry.UID == it.live.uid {
		r.Terminating++
	}
	if it.manifest == nil || !it.delivered() {
		return
	}
	r.Delivered++
	r.addHealth(it)
	if why := protection(&it.threeWay); why != "" {
		r.Protected = append(r.Protected, it.say(why))
	}
}

func (it *item) say(message string) v1alpha1.ObjectMessage {
	return v1alpha1.ObjectMessage{Object: it.ref, Message: message}
}

func (r *Report) addState(it *item) {
	r.due(it.retry.retryAt)
	r.due(it.reading.retryAt)
	r.due(it.scaling.until)
	switch it.state {
	case failed:
		r.Failures = append(r.Failures, Failure{it.say(it.retry.message), it.retry.reason, it.retry.outage, it.live.owner})
		if unrepaired := it.retry.unrepaired; unrepaired != nil {
			r.Drift = append(r.Drift, *unrepaired)
		}
	case pending:
		r.Waiting = append(r.Waiting, it.say(it.note))
	case drifted:
		r.Drift = append(r.Drift, *it.retry.drift)
		r.Fighting = r.Fighting || it.retry.fighting()
	case settled:
	}
}

func (r *Report) addDeeds(it *item) {
	switch it.did {
	case applied:
		r.Applied = append(r.Applied, it.ref)
	case recreated:
		r.Recreated = append(r.Recreated, it.ref)
	case repaired:
		r.Repaired = append(r.Repaired, it.repair)
	case deleted:
		r.Deleted = append(r.Deleted, it.ref)
	case released:
		r.Released = append(r.Released, it.say(it.note))
	case nothing:
	}
	if it.formerTool != "" || len(it.changedOnAdoption) > 0 {
		r.Adopted = append(r.Adopted, Adoption{it.ref, it.formerTool, it.changedOnAdoption})
	}
	if it.backup != nil {
		r.Backups = append(r.Backups, *it.backup)
	}
}

func (r *Report) addHealth(it *item) {
	r.due(it.statusDeadline())
	switch verdict := it.diagnosed(); verdict.State {
	case health.Failed:
		r.Failed = append(r.Failed, it.say(verdict.Message))
	case health.Progressing:
		r.Progressing = append(r.Progressing, it.say(verdict.Message))
	case health.Healthy:
	}
}

// diagnosed returns the object's health with what its Pods say. That comes first, since a message may be cut short.
func (it *item) diagnosed() health.Verdict {
	verdict := it.health()
	if it.diagnosis.reason != "" {
		verdict.Message = it.diagnosis.reason + "; " + verdict.Message
	}
	return verdict
}

// protection says how a mark restrains Nave in a way that Git does not show, if one does.
func protection(o *threeWay) string {
	byHand := o.live.byHand()
	switch {
	case o.frozen() != "":
		return "has " + o.frozen() + ", so it is left as it is"
	case byHand.IgnoreDrift != "" && o.manifest.Marks.IgnoreDrift == "":
		return "has " + byHand.IgnoreDrift + ", so its drift is not repaired"
	case byHand.Keep != "":
		return "has " + byHand.Keep + ", so it will not be deleted"
	}
	return ""
}

func sortItems(list []*item) {
	slices.SortStableFunc(list, func(a, b *item) int { return inventory.CompareRefs(a.ref, b.ref) })
}
