package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
)

// Holds prints what an approval would delete. Clusters that would lose the same
// objects share a list, and no cluster or ID is folded away.
func (p *Printer) Holds(holds []fleet.Hold) {
	alike := func(h fleet.Hold) string {
		return fmt.Sprintf("%#v %#v %#v %#v %s", h.Objects, h.Guarded, h.Hooks, dependentLines(h), heldAction(h)+h.Cause)
	}
	for _, group := range groupBy(holds, alike) {
		hold := group[0]
		p.line(span{fmt.Sprintf("On %s, %s", count(len(group), "cluster"), heldAction(hold)), bold})
		if hold.Cause != "" {
			p.Linef("  Held because: %s", hold.Cause)
		}
		for _, same := range groupBy(group, func(h fleet.Hold) string { return h.ID }) {
			p.Linef("  Hold %s: %s", same[0].ID, strings.Join(collect(same, func(h fleet.Hold) string { return h.Cluster }), ", "))
		}
		p.heldContents(hold)
		p.line()
	}
}

func (p *Printer) heldContents(hold fleet.Hold) {
	if hold.Unlisted() {
		p.Linef("    The cluster cannot be asked now, so guarded objects, such as claims and Namespaces, will stay.")
		return
	}
	for i, name := range heldObjects(hold, len(hold.Objects)) {
		if i < len(hold.Objects) && hold.GuardOf(hold.Objects[i]) != "" {
			p.line(span{text: "    " + name + ": "}, span{hold.GuardOf(hold.Objects[i]), yellow})
		} else {
			p.Linef("    %s", name)
		}
	}
	if hold.DependentCount > 0 {
		p.Linef("  The cluster would also delete %s:", count(hold.DependentCount, "object"))
	}
	for _, line := range dependentLines(hold) {
		p.Linef("    %s", line)
	}
	if len(hold.Hooks) > 0 {
		p.Linef("  These delete hooks run, and may destroy data: %s", strings.Join(collect(hold.Hooks, v1alpha1.ObjectRef.String), ", "))
	}
}

// transient are the kinds that controllers make and replace by themselves. Their names
// differ from cluster to cluster and say nothing, so they are counted.
var transient = []string{"Pod", "ReplicaSet", "ControllerRevision", "EndpointSlice", "Endpoints"}

func dependentLines(hold fleet.Hold) (lines []string) {
	counts := map[string]int{}
	for _, d := range hold.Dependents {
		if slices.Contains(transient, d.Object.Kind) {
			counts[d.Object.Kind]++
		} else {
			lines = append(lines, fmt.Sprintf("%s, with %s", d.Object, d.Of))
		}
	}
	for _, kind := range transient {
		if counts[kind] > 0 {
			lines = append(lines, count(counts[kind], strings.TrimSuffix(kind, "s")))
		}
	}
	if more := int(hold.DependentCount) - len(hold.Dependents); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return lines
}

func heldAction(hold fleet.Hold) string {
	switch hold.Kind {
	case fleet.Removal:
		if hold.Count == 0 {
			return "delete nothing: each object is kept, moves to another Sync or is still in Git"
		}
		return fmt.Sprintf("remove all that the Sync delivered (%s)", count(hold.Count, "object"))
	case fleet.Recreation:
		return "delete and create anew " + count(hold.Count, "object")
	default:
		return "delete " + count(hold.Count, "object")
	}
}

// heldObjects names up to n objects, and counts the rest.
func heldObjects(hold fleet.Hold, n int) []string {
	names := collect(hold.Objects[:min(len(hold.Objects), n)], v1alpha1.ObjectRef.String)
	if more := int(hold.Count) - len(names); more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return names
}
