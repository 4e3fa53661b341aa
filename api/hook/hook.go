// Package hook reads the annotations that make an object of a chart a Helm hook.
package hook

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Helm's annotations.
const (
	Annotation       = "helm.sh/hook"
	WeightAnnotation = "helm.sh/hook-weight"
	policyAnnotation = "helm.sh/hook-delete-policy"
)

// An Event is a moment at which hooks run.
type Event string

// The events at which Nave runs hooks.
const (
	PreInstall   Event = "pre-install"
	PostInstall  Event = "post-install"
	PreUpgrade   Event = "pre-upgrade"
	PostUpgrade  Event = "post-upgrade"
	PreRollback  Event = "pre-rollback"
	PostRollback Event = "post-rollback"
	PreDelete    Event = "pre-delete"
	PostDelete   Event = "post-delete"
)

var (
	run   = []Event{PreInstall, PostInstall, PreUpgrade, PostUpgrade, PreRollback, PostRollback, PreDelete, PostDelete}
	tests = []Event{"test", "test-success"}
)

// A Hook is what an object's annotations say of it. Any other object has the zero Hook.
type Hook struct {
	Events []Event
	Weight int
	// DeleteOnSuccess and DeleteOnFailure are the policies hook-succeeded and hook-failed.
	DeleteOnSuccess, DeleteOnFailure bool
}

// Of reads annotations as Helm does.
func Of(annotations map[string]string) (h Hook) {
	events, ok := annotations[Annotation]
	if !ok {
		return Hook{}
	}
	for _, event := range items(events) {
		h.Events = append(h.Events, Event(event))
	}
	h.Weight, _ = strconv.Atoi(annotations[WeightAnnotation]) // For Helm too, anything else is 0.
	policies := items(annotations[policyAnnotation])
	h.DeleteOnSuccess, h.DeleteOnFailure = slices.Contains(policies, "hook-succeeded"), slices.Contains(policies, "hook-failed")
	return h
}

func items(list string) []string {
	all := strings.Split(strings.ToLower(list), ",")
	for i := range all {
		all[i] = strings.TrimSpace(all[i])
	}
	return all
}

// Is reports whether the object is a hook at all.
func (h Hook) Is() bool { return len(h.Events) > 0 }

// On reports whether the hook has any of some events.
func (h Hook) On(events ...Event) bool {
	return slices.ContainsFunc(h.Events, func(event Event) bool { return slices.Contains(events, event) })
}

// IsTest reports whether `helm test` would run the hook.
func (h Hook) IsTest() bool { return h.On(tests...) }

// Runs reports whether Nave ever runs the hook. Helm drops one for a single event that it does not know.
func (h Hook) Runs() bool {
	unknown := func(event Event) bool { return !slices.Contains(run, event) && !slices.Contains(tests, event) }
	return h.On(run...) && !slices.ContainsFunc(h.Events, unknown)
}

// LastingName returns a name for a hook that has only a generateName. It is short enough for a Job, whose name becomes a label.
func LastingName(stem, seed string) string {
	sum := sha256.Sum256([]byte(stem + " " + seed))
	return fmt.Sprintf("%s-%x", strings.TrimRight(stem[:min(len(stem), 56)], "-."), sum[:3])
}
