package apply

// An operation is what a wanted object needs.
type operation uint8

const (
	// noOperation is for an object that is as the last apply left it, or whose differences do not count.
	noOperation operation = iota
	// leaveAlone is for one that a mark forbids changing.
	leaveAlone
	// backOff is for one whose failure or drift from an earlier pass still stands.
	backOff
	// applyManifest is for one whose manifest the cluster has not had.
	applyManifest
	// checkDrift is for one that differs from its baseline. Only a request can tell whether that is drift.
	checkDrift
)

// A change is an object with the operation that it needs.
type change struct {
	*item
	operation operation
}

func (c change) needsRequests() bool {
	return c.operation == applyManifest || c.operation == checkDrift
}

// diff compares the manifest, the inventory entry and the live object of each wanted item. It changes nothing.
func (p policy) diff(wanted []*item) []change {
	changes := make([]change, len(wanted))
	for i, it := range wanted {
		changes[i] = change{it, p.operationFor(it)}
	}
	return changes
}

func (p policy) operationFor(it *item) operation {
	switch {
	case it.frozen() != "" && p.mark.isOn(it.live) && it.entry.UID == it.live.uid:
		return leaveAlone
	case !it.changed() && !p.mayHaveDrifted(it):
		return noOperation
	case it.backingOff(p.started):
		return backOff
	case it.changed():
		return applyManifest
	}
	return checkDrift
}

// mayHaveDrifted reports whether an object differs from its baseline in a way that counts.
func (p policy) mayHaveDrifted(it *item) bool {
	switch {
	case it.atBaseline(), it.entry.Shared, it.collected():
		return false
	case p.mark.foreign(it.live):
		return true
	case it.live.terminating, it.live.byHand().IgnoreDrift != "":
		return false
	}
	// An object that the watch lacks may only have lost its label.
	return !it.live.exists() || p.detectsDrift(it)
}

// updateEntry enters in the inventory what the watch has shown since the last pass.
func (p policy) updateEntry(it *item) {
	if it.entry.Shared && !p.mark.foreign(it.live) {
		it.entry.Digest = "" // Its owner has let go, so it is ours to take.
	}
	if !it.changed() {
		it.noteOutcome()
	}
	if p.reruns(it) {
		it.entry.Digest = ""
	}
}
