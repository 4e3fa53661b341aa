package inspect

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
)

const (
	maxChanges         = 2000
	maxChangeBytes     = 32 << 10
	maxDifferenceBytes = 512 << 10
)

// A Difference is between what two releases give a cluster.
type Difference struct {
	// Changes are the first of Count.
	Changes []Change `json:"changes"`
	Count   int      `json:"count"`
	// Notes say what the changes cannot show.
	Notes []string `json:"notes,omitempty"`
}

// A Change is one object's.
type Change struct {
	Object v1alpha1.ObjectRef `json:"object"`
	// Action is Create, Update or Delete.
	Action  apply.Action `json:"action"`
	Summary string       `json:"summary,omitempty"`
	Diff    Text         `json:"diff"`
}

// Differ compares two Sets, either of which may be nil. It needs no cluster.
func Differ(from, to *apply.Set) (d Difference) {
	unknown := func(schema.GroupVersionKind) (_, known bool) { return false, false }
	before, after := cmp.Or(from, &apply.Set{}).Objects(unknown), cmp.Or(to, &apply.Set{}).Objects(unknown)
	all := maps.Clone(before)
	maps.Copy(all, after)
	room := maxDifferenceBytes
	for _, object := range slices.SortedFunc(maps.Keys(all), func(a, b ref) int { return cmp.Compare(a.String(), b.String()) }) {
		if before[object].Digest() == after[object].Digest() {
			continue
		}
		if d.Count++; d.Count > maxChanges {
			continue
		}
		change := Change{Object: object, Action: apply.Update}
		if _, had := before[object]; !had {
			change.Action = apply.Create
		}
		switch _, stays := after[object]; {
		case !stays:
			change.Action = apply.Delete
		case room <= 0:
			change.Diff.Missing = "the changes above have filled the page"
		case after[object].Content() == nil:
			change.Diff.Missing = "its manifest is not valid"
		default:
			result := compareManifests(before[object].Content(), after[object].Content())
			change.Summary, change.Diff.Text = result.Summary, clip(result.Diff, maxChangeBytes)
			room -= len(change.Diff.Text)
		}
		d.Changes = append(d.Changes, change)
	}
	return d
}
