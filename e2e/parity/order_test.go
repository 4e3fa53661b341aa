package parity

import (
	"maps"
	"net/http"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/e2e/internal/harness"
)

type action string

const (
	created action = "created"
	updated action = "updated"
	deleted action = "deleted"
)

// write is a request that succeeded.
type write struct {
	object objectID
	action action
}

// writesOf orders writes by their arrival. The audit log has a request by the
// time that its client has the answer, so a tool that has finished has left all.
func writesOf(requests harness.Requests) (all []write) {
	requests = requests.Writes()
	slices.SortStableFunc(requests, func(a, b harness.Request) int { return a.Received.Compare(b.Received) })
	for _, r := range requests {
		if r.Code >= http.StatusMultipleChoices || r.Subresource != "" {
			continue
		}
		w := write{objectID{schema.GroupResource{Group: r.Group, Resource: r.Resource}, r.Namespace, r.Name}, updated}
		// The audit log puts a Namespace inside itself.
		if r.Group == "" && r.Resource == "namespaces" {
			w.object.namespace = ""
		}
		if r.Verb == "delete" {
			w.action = deleted
		} else if r.Code == http.StatusCreated {
			w.action = created
		}
		all = append(all, w)
	}
	return all
}

// release tells a chart's hooks from its other objects. One name may be among both.
type release struct {
	hooks, ordinary sets.Set[objectID]
}

// otherObjects stands for any number of writes to objects that are not hooks.
const otherObjects = "(other objects)"

// order lists those writes of a step that any tool must make to get from before
// to after. Helm recreates a hook that Nave updates or leaves alone, so only
// Jobs and Pods count more than once, or when they have not changed.
func (r release) order(writes []write, before, after state) (order []string) {
	seen := sets.New[objectID]()
	for _, w := range writes {
		id := w.object
		if r.hooks.Has(id) && id.runs() {
			if w.action == created {
				order = append(order, id.String())
			}
			continue
		}
		if seen.Has(id) || !r.needed(w, before, after) {
			continue
		}
		seen.Insert(id)
		if !r.ordinary.Has(id) {
			order = append(order, id.String())
		} else if len(order) == 0 || order[len(order)-1] != otherObjects {
			order = append(order, otherObjects)
		}
	}
	return order
}

// needed leaves out what an upgrade prunes, since the release no longer has it.
// Nave may hold that back for an approval while the hooks go on.
func (r release) needed(w write, before, after state) bool {
	was, existed := before[w.object]
	is, exists := after[w.object]
	ordinary := r.ordinary.Has(w.object)
	switch {
	case !ordinary && !r.hooks.Has(w.object):
		return false
	case w.action == deleted:
		return ordinary && existed && !exists
	default:
		return !existed || exists && !maps.Equal(was, is)
	}
}
