package deliver

import (
	"bytes"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/source/bundle"
	"github.com/nave-gitops/nave/source/vars"
)

// A reusable object need not be decoded and prepared again for the next commit.
type reusable struct {
	line     bundle.LineID
	prepared apply.Prepared
}

// reusableUnder returns nothing for nil Content, or if that had other rules.
func (c *Content) reusableUnder(ignore []v1alpha1.IgnoreRule) map[bundle.LineID]apply.Prepared {
	if c == nil || !equality.Semantic.DeepEqual(c.ignore, ignore) {
		return nil
	}
	known := make(map[bundle.LineID]apply.Prepared, len(c.reusable))
	for _, r := range c.reusable {
		known[r.line] = r.prepared
	}
	return known
}

// A reading has an input and an ID for each line of a Bundle.
type reading struct {
	inputs []apply.Input
	// ids are zero for the lines that have a variable, or carry a SOPS file that other objects need.
	ids []bundle.LineID
	// decoded are the objects among the inputs.
	decoded []*unstructured.Unstructured
}

// readLines decodes the lines that are not known, and empties all.
func readLines(lines []bundle.Line, known map[bundle.LineID]apply.Prepared) (reading, error) {
	r := reading{inputs: make([]apply.Input, len(lines)), ids: make([]bundle.LineID, len(lines))}
	for i, line := range lines {
		lines[i] = nil
		if !vars.Mentioned(line) && !bytes.Contains(line, []byte(v1alpha1.EncryptedFilesField)) {
			r.ids[i] = line.ID()
		}
		if prepared, ok := known[r.ids[i]]; ok {
			r.inputs[i].Prepared = prepared
			continue
		}
		obj, err := line.Object()
		if err != nil {
			return r, err
		}
		r.inputs[i].Object, r.decoded = obj, append(r.decoded, obj)
	}
	return r, nil
}

// reusable leaves out what was decrypted, since the next keys may not open that.
func (r reading) reusable(prepared []apply.Prepared, decrypted []*unstructured.Unstructured) []reusable {
	all, secret := make([]reusable, 0, len(prepared)), sets.New(decrypted...)
	for i, p := range prepared {
		if p != (apply.Prepared{}) && r.ids[i] != (bundle.LineID{}) && !secret.Has(r.inputs[i].Object) {
			all = append(all, reusable{r.ids[i], p})
		}
	}
	return all
}
