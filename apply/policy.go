package apply

import (
	"cmp"
	"time"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// policy is what holds for every object of one pass. It never changes, and its methods make no request.
type policy struct {
	// order is a pointer because it is large, and every step copies the policy onto the stack.
	order *Order
	mark  ownerMark
	// tenant says that the requests for objects are made as a tenant.
	tenant    bool
	clusterID string
	// started is when the pass began.
	started time.Time
}

func (p policy) driftMode() v1alpha1.DriftMode {
	return cmp.Or(p.order.Spec.Content.Drift.Mode, v1alpha1.DriftCorrect)
}

// detectsDrift reports whether an object's drift is to be looked for.
func (p policy) detectsDrift(it *item) bool {
	return p.driftMode() != v1alpha1.DriftDisabled && !it.driftIgnored()
}

func (p policy) repairsDrift(it *item) bool {
	return p.driftMode() == v1alpha1.DriftCorrect && p.detectsDrift(it)
}

// An ownerMark is the value of the owner annotation on a Sync's objects.
type ownerMark string

// offered is the mark of an object that is kept only until another Sync takes it.
// No inventory goes by that name, so no Sync takes the object for somebody's.
func (m ownerMark) offered() string { return string(m) + "/offered" }

func (m ownerMark) isOn(live Live) bool { return live.owner == string(m) }

func (m ownerMark) owns(live Live) bool { return m.isOn(live) || live.owner == m.offered() }

func (m ownerMark) foreign(live Live) bool { return live.owner != "" && !m.isOn(live) }
