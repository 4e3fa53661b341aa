package fields

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// Generated returns the fields that an object's nave.dev/generated annotation names.
func Generated(obj map[string]any) ([]Pointer, error) {
	raw, ok := Pointer{"metadata", "annotations", v1alpha1.GeneratedAnnotation}.get(obj)
	if !ok {
		return nil, nil
	}
	var paths []string
	annotation, _ := raw.(string)
	if json.Unmarshal([]byte(annotation), &paths) != nil ||
		slices.ContainsFunc(paths, func(p string) bool { return !strings.HasPrefix(p, "/") }) {
		return nil, fmt.Errorf("the annotation %s must be a JSON array of JSON pointers", v1alpha1.GeneratedAnnotation)
	}
	pointers := make([]Pointer, len(paths))
	for i, path := range paths {
		pointers[i] = ParsePointer(path)
	}
	return pointers, nil
}

// Without returns obj, or a copy of it in which the fields are null.
func Without(obj map[string]any, fields []Pointer) map[string]any { return Replaced(obj, fields, nil) }

// Replaced returns obj, or a copy of it in which the fields have one value.
func Replaced(obj map[string]any, fields []Pointer, value any) map[string]any {
	if len(fields) > 0 {
		obj = runtime.DeepCopyJSON(obj)
	}
	for _, p := range fields {
		if _, ok := p.get(obj); ok {
			p.set(obj, value)
		}
	}
	return obj
}

// KeepGenerated gives the generated fields of manifest the values that they have
// in live. Unlike an ignored field, one that live lacks is sent as rendered; and
// one that another manager owns is sent too, so that no takeover can remove it.
func KeepGenerated(manifest, live map[string]any, generated []Pointer) {
	before, _ := Generated(live) // One that somebody has spoiled names nothing.
	for _, p := range generated {
		if value, ok := p.counterpart(manifest, live, generated, before); ok {
			p.set(manifest, runtime.DeepCopyJSONValue(value))
		}
	}
}

// counterpart returns what live has for the field that p names in manifest. Now
// and before are the generated fields of each.
func (p Pointer) counterpart(manifest, live any, now, before []Pointer) (_ any, ok bool) {
	var inLive Pointer
	for i, token := range p {
		list, inList := manifest.([]any)
		if manifest, ok = step(manifest, token); !ok {
			return nil, false
		}
		if inList {
			items, _ := live.([]any)
			name := itemName(manifest)
			is, was := positions(now, p[:i]), positions(before, inLive)
			switch rank := slices.Index(is, token); {
			case name != "" && !slices.ContainsFunc(now, func(q Pointer) bool { return slices.Equal(q, slices.Concat(p[:i+1], Pointer{"name"})) }):
				token = strconv.Itoa(slices.IndexFunc(items, func(item any) bool { return itemName(item) == name }))
			// An item without a name, such as an argument, moves when another is put before it.
			case len(is) == len(was):
				token = was[rank]
			case len(list) != len(items) || len(was) > 0:
				return nil, false
			}
		}
		if live, ok = step(live, token); !ok {
			return nil, false
		}
		inLive = append(inLive, token)
	}
	return live, live != nil
}

// positions returns, in order, the items of a list that hold any of the fields.
func positions(fields []Pointer, list Pointer) []string {
	var found []string
	for _, p := range fields {
		if len(p) > len(list) && slices.Equal(p[:len(list)], list) {
			found = append(found, p[len(list)])
		}
	}
	slices.SortFunc(found, func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
	return slices.Compact(found)
}
