package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

// Question asks the extension whether a wave may start.
type Question struct {
	Wave string
	// Clusters are the wave's, and Earlier those of the waves before it that have the release.
	Clusters, Earlier []*v1alpha1.SpokeCluster
}

// Answer is the extension's word on a wave. The zero Answer allows it.
type Answer struct {
	// Until, if set, delays the wave, and is when to ask again.
	Until   time.Time
	Fails   bool
	Message string
}

// A gate is what stops a cluster in an open wave. The zero gate is none.
type gate struct {
	// state, message and until are for the wave, and waiting is for the cluster.
	state   v1alpha1.WaveState
	message string
	until   time.Time
	waiting status.Verdict
	// asks says that the extension has yet to answer, and veto why it has failed the wave.
	asks bool
	veto string
}

// admit gives the release to the pending clusters of an open wave that no gate stops.
func admit(w Snapshot, v *wave) {
	// Where a superseded release has not proved itself, the new one goes first.
	unproven := func(c *candidate) bool { return c.Spec != nil && (c.health().FailedSince != nil || !c.soaked()) }
	queue := slices.Concat(
		slices.DeleteFunc(slices.Clone(v.pending), func(c *candidate) bool { return !unproven(c) }),
		slices.DeleteFunc(slices.Clone(v.pending), unproven))
	limit := max(1, scaled(v.MaxConcurrent, len(v.members), len(v.members), true))
	limit -= len(v.unchecked())
	opens := nextOpening(v.Windows, w.Now)
	v.pending = nil
	for _, c := range queue {
		switch g := gateFor(w, c, v, opens); {
		case g != gate{}:
			v.stopAt(g)
			v.pending, c.Waiting = append(v.pending, c), g.waiting
		case len(v.arriving) >= limit:
			v.pending, c.Waiting = append(v.pending, c), turn(v)
		default:
			c.update()
			c.limitToWindow(v, w.Now)
			if !c.urgent && (c.Target != nil || !v.passed) {
				c.checks.record = checkerFor(w, v).begin()
			}
			v.arriving = append(v.arriving, c)
		}
	}
}

func turn(v *wave) status.Verdict {
	return status.False(v1alpha1.ReasonWaitingForWave, "waits its turn in the wave "+v.Name)
}

// stopAt enters a gate in the state of a wave. That is the first gate's, unless a later one needs a person.
func (v *wave) stopAt(g gate) {
	if g.state != "" && (v.state == "" || g.state == v1alpha1.WaveAwaitingApproval) {
		v.state, v.message = g.state, g.message
	}
	v.until = cmp.Or(v.until, g.until)
	v.asks, v.veto = v.asks || g.asks, cmp.Or(g.veto, v.veto)
}

// gateFor returns the first gate that stops a cluster. The wave's window is open from opens.
func gateFor(w Snapshot, c *candidate, v *wave, opens time.Time) (g gate) {
	closed := func(state v1alpha1.WaveState, reason, message string) gate {
		return gate{state: state, message: message, waiting: status.False(reason, "the wave "+v.Name+" "+message)}
	}
	answer, answered := w.Answers[v.Name]
	switch unmet := w.dependencies().unmet(c); {
	case c.Failure.IsFalse():
		g = closed(v1alpha1.WaveProgressing, v1alpha1.ReasonWaitingForWave, "has nothing for "+c.Cluster+" yet")
	case v.Approval && !c.approved:
		g = closed(v1alpha1.WaveAwaitingApproval, v1alpha1.ReasonAwaitingApproval,
			fmt.Sprintf("waits for approval of %s; run: nave approve %s -n %s",
				ReleaseName(w.Release), w.Sync.Name, w.Sync.Namespace))
	case !c.urgent && opens.After(w.Now):
		g = closed(v1alpha1.WaveOutsideWindow, v1alpha1.ReasonOutsideWindow, "waits for its window, which opens at "+clock(opens))
		g.until = opens
	case unmet != status.Verdict{}:
		g = gate{state: v1alpha1.WaveProgressing, message: "waits for a dependency on " + c.Cluster, waiting: unmet}
	case c.urgent, v.passed, w.Answers == nil:
	case !answered:
		g = closed(v1alpha1.WaveDelayed, v1alpha1.ReasonWaitingForWave, "waits for the extension")
		g.asks = true
	case answer.Fails:
		g.veto = status.Clip("the extension has failed it: "+answer.Message, maxWaveMessage)
	case !answer.Until.IsZero():
		g = closed(v1alpha1.WaveDelayed, v1alpha1.ReasonWaitingForWave, "is delayed by the extension: "+answer.Message)
		g.until = answer.Until
	}
	return g
}

// questionFor returns what the extension is asked about a wave that comes after some others.
func questionFor(v *wave, earlier []*wave) *Question {
	q := &Question{Wave: v.Name}
	for _, c := range v.members {
		q.Clusters = append(q.Clusters, c.cluster)
	}
	for _, other := range earlier {
		for _, c := range other.members {
			if c.updated() {
				q.Earlier = append(q.Earlier, c.cluster)
			}
		}
	}
	slices.SortFunc(q.Earlier, byName)
	return q
}
