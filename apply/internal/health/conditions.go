package health

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// report is a list of conditions, with the generation that they should be about.
type report struct {
	conditions []condition
	generation int64
}

func reportOf(obj *unstructured.Unstructured) report {
	return report{conditionsOf(obj), obj.GetGeneration()}
}

func (r report) get(kind string) (_ condition, ok bool) {
	if i := slices.IndexFunc(r.conditions, func(c condition) bool { return c.kind == kind }); i >= 0 {
		return r.conditions[i], true
	}
	return condition{}, false
}

func (r report) stale(c condition) bool { return c.generation > 0 && c.generation < r.generation }

// current finds a condition, unless it is about an earlier spec.
func (r report) current(kind, status string) (_ condition, ok bool) {
	c, ok := find(r.conditions, kind, status)
	return c, ok && !r.stale(c)
}

// requires is healthy if all these conditions are True for the present spec.
func (r report) requires(kinds ...string) Verdict {
	for _, kind := range kinds {
		switch c, ok := r.get(kind); {
		case !ok:
			return Verdict{Progressing, "has no " + kind + " condition yet"}
		case r.stale(c):
			return Verdict{Progressing,
				fmt.Sprintf("its generation is %d, but its %s condition is about %d", r.generation, kind, c.generation)}
		case c.status != "True":
			return Verdict{Progressing, c.String()}
		}
	}
	return Verdict{State: Healthy}
}

// forbids is healthy unless one of these conditions has that status. They need not be present.
func (r report) forbids(status string, kinds ...string) Verdict {
	for _, kind := range kinds {
		if c, ok := r.current(kind, status); ok {
			return Verdict{Progressing, c.String()}
		}
	}
	return Verdict{State: Healthy}
}

// failsOn is failed if a condition has that status for one of the reasons, or for any reason if none is given.
func (r report) failsOn(kind, status string, reasons ...string) Verdict {
	if c, ok := r.current(kind, status); ok && (len(reasons) == 0 || slices.Contains(reasons, c.reason)) {
		return Verdict{Failed, c.String()}
	}
	return Verdict{State: Healthy}
}

// worst returns the first verdict that is failed, or else the first that is in progress.
func worst(verdicts ...Verdict) Verdict {
	for _, state := range []State{Failed, Progressing} {
		if i := slices.IndexFunc(verdicts, func(v Verdict) bool { return v.State == state }); i >= 0 {
			return verdicts[i]
		}
	}
	return Verdict{State: Healthy}
}

// about names the part of an object that a verdict is for.
func (v Verdict) about(part string) Verdict {
	if v.State != Healthy {
		v.Message = part + ": " + v.Message
	}
	return v
}
