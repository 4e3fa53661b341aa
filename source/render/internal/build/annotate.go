package build

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/nave-gitops/nave/source/render/internal/chart"
)

// annotateReleases adds the annotations for hooks and generated fields to a finished
// build. Only now is it known where patches and replacements have left each field.
func annotateReleases(p project, encoded [][]byte) ([][]byte, error) {
	objects, byRelease, err := decodeReleases(encoded)
	if err != nil {
		return nil, err
	}
	generated, err := markGenerated(p, objects)
	if err != nil {
		return nil, err
	}
	for _, members := range byRelease {
		if err := chart.Translate(members, generated); err != nil {
			return nil, err
		}
	}
	for i, o := range objects {
		if encoded[i], err = json.Marshal(o.Object); err != nil {
			return nil, err
		}
	}
	return encoded[:len(objects)], nil
}

// markGenerated builds the project again with other random values, and marks the fields that then differ.
func markGenerated(p project, objects []*unstructured.Unstructured) (chart.Generated, error) {
	generated := chart.Generated{}
	if !slices.ContainsFunc(p.releases, func(r release) bool { return r.secondText != nil }) {
		return generated, nil
	}
	p.releases = slices.Clone(p.releases)
	for i, r := range p.releases {
		if r.secondText != nil {
			p.releases[i].text = r.secondText
		}
	}
	encoded, err := build(p, nil)
	if err != nil {
		return nil, err
	}
	others, _, err := decodeReleases(encoded)
	if err != nil {
		return nil, err
	}
	type key struct {
		apiVersion string
		id         objectID
	}
	second := map[key]*unstructured.Unstructured{}
	for _, o := range others {
		second[key{o.GetAPIVersion(), idOf(o)}] = o
	}
	for _, o := range objects {
		id := idOf(o)
		other, ok := second[key{o.GetAPIVersion(), id}]
		if !ok || len(others) != len(objects) {
			return nil, p.root.errorf("the name of a %s depends on a value that a chart makes up; "+
				"set that value, or disableNameSuffixHash", id.kind)
		}
		if err := generated.Mark(o, other); err != nil {
			return nil, p.declarations.positionOf(id, p.root).errorf("%s %v", id, err)
		}
	}
	return generated, nil
}

type objectsByRelease map[string][]*unstructured.Unstructured

// decodeReleases decodes all objects but the skipped hooks, and removes the annotation that names their release.
func decodeReleases(encoded [][]byte) (objects []*unstructured.Unstructured, _ objectsByRelease, _ error) {
	byRelease := objectsByRelease{}
	for _, data := range encoded {
		o := &unstructured.Unstructured{}
		if err := json.Unmarshal(data, &o.Object); err != nil {
			return nil, nil, err
		}
		if _, skipped := o.Object[skippedHookField]; skipped {
			continue
		}
		objects = append(objects, o)
		annotations := o.GetAnnotations()
		if id, ok := annotations[releaseAnnotation]; ok {
			byRelease[id] = append(byRelease[id], o)
			delete(annotations, releaseAnnotation)
			if len(annotations) == 0 {
				annotations = nil
			}
			o.SetAnnotations(annotations)
		}
	}
	return objects, byRelease, nil
}
