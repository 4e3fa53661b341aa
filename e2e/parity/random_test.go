package parity

import (
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
)

type fieldID struct {
	object objectID
	path   string
}

// randomFields are the fields that differed between two renders of the same input.
type randomFields sets.Set[fieldID]

// learn adds to what earlier renders showed, since a chart that looks its
// password up draws it only on installation.
func (r randomFields) learn(c *cluster, first, second []*unstructured.Unstructured) {
	c.t.Helper()
	if len(first) != len(second) {
		c.t.Fatalf("two renders of the same input have %d and %d objects", len(first), len(second))
	}
	for i, obj := range first {
		id, served := c.locate(obj)
		if !served {
			continue
		}
		other := flatten(second[i])
		for path, value := range flatten(obj) {
			if other[path] == value {
				continue
			}
			if key, found := strings.CutPrefix(path, ".stringData."); found && obj.GetKind() == "Secret" {
				path = ".data." + key
			}
			r[fieldID{id, path}] = sets.Empty{}
		}
	}
}

// mask hides the values of random fields, but not whether they are set.
func (r randomFields) mask(s state) state {
	masked := state{}
	for id, all := range s {
		masked[id] = maps.Clone(all)
	}
	for field := range r {
		if value, set := masked[field.object][field.path]; set && value != `""` {
			masked[field.object][field.path] = "(random)"
		}
	}
	return masked
}
