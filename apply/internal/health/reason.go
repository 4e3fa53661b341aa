package health

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

type condition struct {
	kind, status, reason, message string
	// generation is 0 if the condition names none.
	generation int64
}

// complaints are the conditions that say why an object is not healthy, the most telling first.
var complaints = []struct{ kind, status string }{
	{"Stalled", "True"}, {"Failed", "True"}, {"ReplicaFailure", "True"}, {"Degraded", "True"}, {"Suspended", "True"},
	{"NamesAccepted", "False"}, {"PodScheduled", "False"}, {"Progressing", "False"},
	{"Ready", "False"}, {"Available", "False"}, {"Reconciling", "True"}, {"Ready", "Unknown"}, {"Available", "Unknown"},
}

func conditionsOf(obj *unstructured.Unstructured) []condition {
	return conditionsIn(obj.Object["status"])
}

// conditionsIn reads the conditions of a status, or of a part of one, such as a Gateway's listener.
func conditionsIn(status any) (all []condition) {
	for _, c := range list(status, "conditions") {
		generation, _ := generationOf(field(c, observedGeneration))
		all = append(all, condition{text(c, "type"), text(c, "status"), text(c, "reason"), text(c, "message"), generation})
	}
	return all
}

func find(conditions []condition, kind, status string) (_ condition, ok bool) {
	for _, c := range conditions {
		if c.kind == kind && c.status == status {
			return c, true
		}
	}
	return condition{}, false
}

func (c condition) String() string { return joined(": ", c.kind+"="+c.status, c.reason, c.message) }

// ownReason returns what an object says about its trouble, if anything.
func ownReason(obj *unstructured.Unstructured) string {
	conditions := conditionsOf(obj)
	for _, complaint := range complaints {
		if c, ok := find(conditions, complaint.kind, complaint.status); ok {
			return c.String()
		}
	}
	status := obj.Object["status"]
	if own := joined(": ", text(status, "phase"), text(status, "reason"), text(status, "message")); own != "" {
		return own
	}
	// Whether True is good or bad news is unknown, but a reason is better than none.
	if i := slices.IndexFunc(conditions, func(c condition) bool { return c.status != "True" }); i >= 0 {
		return conditions[i].String()
	}
	return ""
}

// explained adds the object's own reason to a summary, and repeats nothing.
func explained(summary string, obj *unstructured.Unstructured) string {
	switch own := ownReason(obj); {
	case strings.Contains(own, summary):
		return own
	case strings.Contains(summary, own):
		return summary
	default:
		return summary + "; " + own
	}
}

func joined(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), separator)
}

// field returns nil for what is missing. A status may have any shape.
func field(value any, path ...string) any {
	for _, name := range path {
		fields, _ := value.(map[string]any)
		value = fields[name]
	}
	return value
}

func text(value any, path ...string) string {
	s, _ := field(value, path...).(string)
	return s
}

func number(value any, path ...string) int64 {
	n, _ := field(value, path...).(int64)
	return n
}

func list(value any, path ...string) []any {
	items, _ := field(value, path...).([]any)
	return items
}
