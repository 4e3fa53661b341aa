package build

import (
	"cmp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/resid"
)

// An objectID names an object in a message.
type objectID struct {
	kind, namespace, name string
}

func (id objectID) String() string {
	if id.namespace == "" {
		return strings.TrimSpace(id.kind + " " + id.name)
	}
	return id.kind + " " + id.namespace + "/" + id.name
}

// A declaration is an object as a file has it.
type declaration struct {
	id objectID
	at position
}

type declarations []declaration

// positions returns where an object is declared. It looks in other namespaces if its own has
// fewer than want, since a kustomization may have moved it. A renamed object is not found.
func (all declarations) positions(id objectID, want int) []position {
	var here, anywhere []position
	for _, d := range all {
		if d.id.kind != id.kind || d.id.name != id.name || slices.Contains(anywhere, d.at) {
			continue
		}
		anywhere = append(anywhere, d.at)
		if cmp.Or(d.id.namespace, resid.DefaultNamespace) == cmp.Or(id.namespace, resid.DefaultNamespace) {
			here = append(here, d.at)
		}
	}
	if len(here) >= want {
		return here
	}
	return anywhere
}

// positionOf returns where an object is declared, or otherwise if that is not certain.
func (all declarations) positionOf(id objectID, otherwise position) position {
	if found := all.positions(id, 1); len(found) == 1 {
		return found[0]
	}
	return otherwise
}

func (all declarations) duplicateError(id objectID, at position) error {
	switch found := all.positions(id, 2); len(found) {
	case 0:
		return at.errorf("%s is defined twice", id)
	case 1:
		return at.errorf("%s is defined twice; one comes from %s", id, found[0])
	default:
		return found[1].errorf("%s is also defined at %s", id, found[0])
	}
}
