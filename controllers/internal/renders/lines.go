package renders

import (
	"bytes"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/plan"
	"github.com/nave-gitops/nave/source/bundle"
	"github.com/nave-gitops/nave/source/vars"
)

// plainLines name the objects of a render of which the planner needs no more than that: they have no variable
// and no mark to be kept, and go into a Bundle as they were rendered. The next render need not decode those again.
type plainLines map[bundle.LineID]v1alpha1.ObjectRef

// An analysis is what the planner needs of a render's objects.
type analysis struct {
	lines     []bundle.Line
	manifests plan.Manifests
	uses      []v1alpha1.Variable
	plain     plainLines
}

// analyse decodes the objects that the last render, whose plain lines may be nil, has not had. It empties rendered.
func analyse(rendered [][]byte, last plainLines) (a analysis, err error) {
	a = analysis{lines: make([]bundle.Line, len(rendered)), plain: make(plainLines, len(last))}
	var known []v1alpha1.ObjectRef
	var decoded []*unstructured.Unstructured
	// candidates are the indices in decoded of those that are plain unless they have a mark.
	candidates := map[int]bundle.LineID{}
	for i, data := range rendered {
		a.lines[i], rendered[i] = data, nil
		id := a.lines[i].ID()
		if ref, ok := last[id]; ok {
			a.plain[id], known = ref, append(known, ref)
			continue
		}
		obj, err := a.lines[i].Object()
		if err != nil {
			return a, err
		}
		if a.lines[i], err = bundle.LineOf(obj); err != nil {
			return a, err
		}
		if bytes.Equal(a.lines[i], data) && !vars.Mentioned(data) {
			candidates[len(decoded)] = id
		}
		decoded = append(decoded, obj)
	}
	if a.uses, err = vars.Uses(decoded); err != nil {
		return a, err
	}
	a.manifests = plan.ManifestsOf(decoded)
	for i, id := range candidates {
		if !a.manifests.Marked(i) {
			a.plain[id] = a.manifests.Refs[i]
		}
	}
	a.manifests.Refs = append(a.manifests.Refs, known...)
	return a, nil
}
