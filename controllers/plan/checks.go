package plan

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/digest"
	"github.com/nave-gitops/nave/api/due"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

// checking is how a cluster stands with the checks of its wave.
type checking struct {
	// record is nil if its objects have none to pass.
	record *v1alpha1.CheckRecord
	// probes are to be measured, and results are their latest measurements.
	probes  []Probe
	results []v1alpha1.CheckResult
	// holding says that the latest measurement of every check holds, and until when that must go on.
	holding bool
	until   time.Time
	// overdue, if set, has been without a value for so long that a person must look. Else due is when one will have been.
	overdue *v1alpha1.CheckResult
	due     time.Time
}

// pending reports whether the checks have neither passed nor failed.
func (k checking) pending() bool {
	return k.record != nil && k.record.Outcome == v1alpha1.ChecksPending
}

// A checker takes the clusters of one wave through its checks.
type checker struct {
	wave     *wave
	now      time.Time
	readings map[string]Reading
	// request is the Sync's last reconcile request. A new one has failed checks run again.
	request string
}

func checkerFor(w Snapshot, v *wave) checker {
	return checker{v, w.Now, w.Readings, w.Sync.Annotations[v1alpha1.ReconcileAnnotation]}
}

// begin returns the record for objects that have yet to face the checks, or nil if there are none.
func (ch checker) begin() *v1alpha1.CheckRecord {
	if len(ch.wave.Checks) == 0 {
		return nil
	}
	return &v1alpha1.CheckRecord{Outcome: v1alpha1.ChecksPending, Checks: digest.Of(ch.wave.Checks), Request: ch.request}
}

// advance takes a cluster's record further, by the readings that there are.
func (ch checker) advance(c *candidate) checking {
	record, fresh := c.checks.record, ch.begin()
	switch {
	case record != nil && record.Outcome == v1alpha1.ChecksPassed:
		return checking{record: record, results: record.Results}
	case fresh == nil, c.updated() && c.urgent:
		return checking{}
	// What a later release has superseded is not measured any more, and stays unproven.
	case !c.updated() || c.rollback != nil:
		return checking{record: record}
	// Checks that are added to a wave concern only a release that has yet to pass it.
	case record == nil && (ch.wave.passed || !c.moved):
		return checking{}
	case record == nil, record.Checks != fresh.Checks, record.Outcome == v1alpha1.ChecksFailed && record.Request != fresh.Request:
		record = fresh
	case record.Outcome == v1alpha1.ChecksFailed:
		return checking{record: record, results: record.Results}
	}
	healthySince := c.reportedHealth().HealthySince
	if healthySince == nil || c.away != (status.Verdict{}) {
		return checking{record: record}
	}
	var probes []Probe
	in, _ := InputFor(c.releases.newest().Template, c.cluster) // The cluster has content, so this has succeeded before.
	for _, check := range ch.wave.Checks {
		p := Probe{Soak: c.soak}
		p.Check, p.Err = resolveCheck(check, in.Values)
		p.ID = digest.Of([]string{c.Cluster, c.given, digest.Of(p.Check), record.Request, healthySince.String(), c.soak.String()})
		probes = append(probes, p)
	}
	return ch.read(c, checking{record: record, probes: probes})
}

// read enters the readings of a cluster's probes.
func (ch checker) read(c *candidate, k checking) checking {
	passed, settled := true, *ch.begin()
	k.holding = true
	for i, p := range k.probes {
		reading := ch.readings[p.ID]
		result := reading.Last
		if !ofWholeWave(ch.wave.Checks[i]) {
			result.Cluster = c.Cluster
		}
		passed, k.holding = passed && reading.Passed, k.holding && result.Verdict == v1alpha1.CheckHolds
		switch patienceEnd := reading.patienceEnd(c.Spec.Content.Health.TimeoutOrDefault(), p.Soak); {
		case reading.Failed:
			settled.Outcome, settled.Results = v1alpha1.ChecksFailed, []v1alpha1.CheckResult{result}
			settled.FailedAt = new(metav1.NewTime(ch.now).Rfc3339Copy())
			return checking{record: &settled, probes: k.probes, results: settled.Results}
		case result.Verdict == "":
			continue
		case result.Verdict == v1alpha1.CheckHolds && reading.Since.Add(p.Soak).After(k.until):
			k.until = reading.Since.Add(p.Soak)
		case result.Verdict == v1alpha1.CheckUnknown && patienceEnd.After(ch.now):
			k.due = due.Earliest(k.due, patienceEnd)
		case result.Verdict == v1alpha1.CheckUnknown:
			k.overdue = cmp.Or(k.overdue, &result)
		}
		k.results = append(k.results, result)
	}
	// A cluster that fails its own soak at the last moment has not passed.
	if passed && c.reportedHealth().Soaked.Duration >= c.soak {
		settled.Outcome, settled.Results = v1alpha1.ChecksPassed, k.results
		k.record = &settled
	}
	return k
}

// verdict says why the checks keep a cluster from being ready, if so. Each change of its message costs two writes.
func (k checking) verdict() status.Verdict {
	switch failure := k.record.Failure(); {
	case failure != nil:
		return status.False(v1alpha1.ReasonCheckFailed, failure.String())
	case !k.pending():
		return status.Verdict{}
	case k.overdue != nil:
		return status.False(v1alpha1.ReasonCheckUnavailable, k.overdue.String())
	}
	return status.False(v1alpha1.ReasonChecking, "has yet to pass the checks of its wave")
}

// checkResults returns the worst measurement of each of a wave's checks.
func (v *wave) checkResults() (worst []v1alpha1.CheckResult) {
	order := []v1alpha1.CheckVerdict{v1alpha1.CheckMisses, v1alpha1.CheckUnknown, v1alpha1.CheckHolds}
	for _, check := range v.Checks {
		var all []v1alpha1.CheckResult
		for _, c := range v.members {
			if i := slices.IndexFunc(c.checks.results, func(r v1alpha1.CheckResult) bool { return r.Name == check.Name }); i >= 0 && c.updated() {
				all = append(all, c.checks.results[i])
			}
		}
		if len(all) > 0 {
			worst = append(worst, slices.MinFunc(all, func(a, b v1alpha1.CheckResult) int {
				return cmp.Or(slices.Index(order, a.Verdict)-slices.Index(order, b.Verdict), cmp.Compare(margin(check, a), margin(check, b)))
			}))
		}
	}
	return worst
}

// margin returns how far a value is within the nearer of a query's limits.
func margin(check v1alpha1.Check, result v1alpha1.CheckResult) float64 {
	value, err := strconv.ParseFloat(result.Value, 64)
	if err != nil || check.Prometheus == nil {
		return 0
	}
	room := math.Inf(1)
	if most, err := strconv.ParseFloat(check.Prometheus.Max, 64); err == nil {
		room = most - value
	}
	if least, err := strconv.ParseFloat(check.Prometheus.Min, 64); err == nil {
		room = min(room, value-least)
	}
	return room
}

// unchecked returns the soaking clusters whose checks do not hold yet. They keep their slots, or a release that
// answers with errors would reach a whole wave before its first measurement.
func (v *wave) unchecked() []*candidate {
	return slices.DeleteFunc(slices.Clone(v.soaking), func(c *candidate) bool { return !c.checks.pending() || c.checks.holding })
}

// awaitChecks sets the state of a wave in which the checks of some clusters do not hold yet.
func (v *wave) awaitChecks(clusters []*candidate) {
	v.state, v.message = v1alpha1.WaveSoaking, "waits for its checks to hold on "+names(clusters)
	for _, result := range v.checkResults() {
		if result.Verdict == v1alpha1.CheckUnknown {
			v.state, v.message = v1alpha1.WaveDelayed, "is delayed, since "+result.String()
			return
		}
	}
}

// failsWholeCheck reports whether a check of the whole wave has failed. No budget covers that.
func (v *wave) failsWholeCheck() bool {
	return slices.ContainsFunc(v.failed, func(c *candidate) bool {
		failure := c.checks.record.Failure()
		return failure != nil && failure.Cluster == "" && c.updated()
	})
}
