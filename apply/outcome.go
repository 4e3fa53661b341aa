package apply

import (
	"time"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// An outcome is what one pass has come to with one object. The Report is made of them.
type outcome struct {
	state state
	// note says why the object is pending, or was released.
	note string
	// retry, reading and diagnosis are left to the next pass.
	retry     retryState
	reading   reading
	diagnosis diagnosis

	did    deed
	repair v1alpha1.Drift
	// formerTool is the field manager from which this pass adopted the object.
	formerTool string
	// changedOnAdoption are the paths of the fields that its first apply changed.
	changedOnAdoption []string
	// backup is the copy that this pass made of it, or nil.
	backup *Backup
}

type state uint8

const (
	pending state = iota
	settled
	drifted
	failed
)

type deed uint8

const (
	nothing deed = iota
	applied
	recreated
	repaired
	deleted
	released
)

// delivered reports whether the object has had its manifest, so that its health counts.
func (o *outcome) delivered() bool { return o.state == settled || o.state == drifted }

// wait leaves an object to a watch event. A retry that was due has lost its point.
func (o *outcome) wait(note string) {
	o.state, o.note, o.retry.retryAt = pending, note, time.Time{}
}

// postponeDeletion leaves an object to the next pass.
func (o *outcome) postponeDeletion() {
	o.wait("is not deleted, since the order has been suspended or replaced")
	o.retry.retryAt = time.Now().Add(time.Second) // A pause may end before any event tells of it.
}

// settle forgets an object's failure or drift, but for the repairs that may become a fight.
func (o *outcome) settle() {
	t := o.retry
	o.state, o.retry = settled, retryState{}
	if time.Since(t.repairedAt) < fightCalm {
		o.retry = retryState{repairs: t.repairs, repairedAt: t.repairedAt}
	}
}

// settleUntil settles an object that is off its baseline, until it changes or is due for another look.
func (o *outcome) settleUntil(seen Live, due time.Time) {
	o.settle()
	o.retry.seen, o.retry.retryAt, o.retry.harmless = seen, due, true
}
