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
	a.manifests.Refs = make([]v1alpha1.ObjectRef, 0, len(rendered))
	var decoded []*unstructured.Unstructured
	for i, data := range rendered {
		a.lines[i], rendered[i] = data, nil
		id := a.lines[i].ID()
		if ref, ok := last[id]; ok {
			a.plain[id], a.manifests.Refs = ref, append(a.manifests.Refs, ref)
			continue
		}
		obj, err := a.lines[i].Object()
		if err != nil {
			return a, err
		}
		if a.lines[i], err = bundle.LineOf(obj); err != nil {
			return a, err
		}
		if marked := a.manifests.Add(obj); !marked && !vars.Mentioned(data) && bytes.Equal(a.lines[i], data) {
			a.plain[id] = a.manifests.Refs[i]
		}
		decoded = append(decoded, obj)
	}
	a.uses, err = vars.Uses(decoded)
	return a, err
}
