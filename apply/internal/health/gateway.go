package health

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// unsupported are the reasons for which a controller refuses the spec itself. Any other refusal may end when
// another object arrives, such as a Secret, a Service or a ReferenceGrant.
var unsupported = []string{
	"Unsupported", "UnsupportedAddress", "UnsupportedProtocol", "UnsupportedValue", "IncompatibleFilters",
}

func refused(r report) Verdict { return r.failsOn("Accepted", "False", unsupported...) }

func gatewayClass(obj *unstructured.Unstructured) Verdict {
	r := reportOf(obj)
	return worst(refused(r), r.requires("Accepted"))
}

func gateway(obj *unstructured.Unstructured) Verdict {
	own := reportOf(obj)
	verdicts := []Verdict{refused(own)}
	// Listeners come first, because their reasons are more precise than the Gateway's summary.
	for _, listener := range list(obj.Object, "status", "listeners") {
		r := report{conditionsIn(listener), obj.GetGeneration()}
		v := worst(refused(r), r.forbids("True", "Conflicted"), r.forbids("False", "Accepted", "ResolvedRefs"))
		if _, ok := r.get("Programmed"); ok {
			v = worst(v, r.requires("Programmed"))
		}
		verdicts = append(verdicts, v.about("listener "+text(listener, "name")))
	}
	_, programmed := own.get("Programmed")
	if _, ready := own.get("Ready"); ready && !programmed {
		// Early releases of the API had Ready in place of Programmed.
		return worst(append(verdicts, own.requires("Ready"))...)
	}
	return worst(append(verdicts, own.requires("Accepted", "Programmed"))...)
}

// route goes by the parents in the spec, because the status may lack a new one and still list a former one.
func route(obj *unstructured.Unstructured) Verdict {
	var verdicts []Verdict
	for _, ref := range list(obj.Object, "spec", "parentRefs") {
		parent := parentOf(ref, obj.GetNamespace())
		var entries []any
		for _, entry := range list(obj.Object, "status", "parents") {
			if parentOf(field(entry, "parentRef"), obj.GetNamespace()).covers(parent) {
				entries = append(entries, entry)
			}
		}
		verdicts = append(verdicts, attached(entries, obj.GetGeneration()).about(parent.String()))
	}
	return worst(verdicts...)
}

// gatewayPolicy does not wait for a status, which a policy gets only once a route leads to its target.
func gatewayPolicy(obj *unstructured.Unstructured) Verdict {
	if ancestors := list(obj.Object, "status", "ancestors"); len(ancestors) > 0 {
		return attached(ancestors, obj.GetGeneration())
	}
	return Verdict{State: Healthy}
}

// attached judges what controllers say of a route or a policy. It skips entries that are wholly about an
// earlier spec, because a controller that is no longer in charge may leave its entry behind for good.
func attached(entries []any, generation int64) Verdict {
	var verdicts []Verdict
	for _, entry := range entries {
		r := report{conditionsIn(entry), generation}
		if slices.ContainsFunc(r.conditions, func(c condition) bool { return !r.stale(c) }) {
			verdicts = append(verdicts, refused(r), r.failsOn("PartiallyInvalid", "True", unsupported...),
				r.forbids("True", "PartiallyInvalid"), r.requires("Accepted"), r.forbids("False", "ResolvedRefs"))
		}
	}
	if len(verdicts) == 0 {
		return Verdict{Progressing, "no controller has reported on the present spec"}
	}
	return worst(verdicts...)
}

// routeParent is a parentRef with its defaults. It has no group, since controllers spell the core group differently.
type routeParent struct {
	kind, namespace, name, section string
	port                           int64
}

func parentOf(ref any, namespace string) routeParent {
	return routeParent{
		kind:      cmp.Or(text(ref, "kind"), "Gateway"),
		namespace: cmp.Or(text(ref, "namespace"), namespace),
		name:      text(ref, "name"),
		section:   text(ref, "sectionName"),
		port:      number(ref, "port"),
	}
}

// covers says whether a status for p is about wanted. Either may name a whole Gateway, and the other a listener.
func (p routeParent) covers(wanted routeParent) bool {
	return p.kind == wanted.kind && p.namespace == wanted.namespace && p.name == wanted.name &&
		(p.section == wanted.section || p.section == "" || wanted.section == "") &&
		(p.port == wanted.port || p.port == 0 || wanted.port == 0)
}

func (p routeParent) String() string {
	return p.kind + " " + joined("/", p.namespace, p.name, p.section)
}
