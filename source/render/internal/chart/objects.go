package chart

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/nave-gitops/nave/api/hook"
)

// crdsField marks, while kustomize runs, an object of a crds/ folder. Helm never deletes those.
const crdsField = "naveFromCRDs"

// An Object is one that a chart renders.
type Object struct {
	*unstructured.Unstructured
	// File is its template.
	File string
}

// objects parses a render, and sets aside the hooks that never run.
func (c *Chart) objects(r Release, files map[string]string) (objects, skipped []Object, err error) {
	if !r.SkipCRDs {
		if objects, err = c.crds(); err != nil {
			return nil, nil, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		found, err := c.parse(name, files[name])
		if err != nil {
			return nil, nil, err
		}
		for _, o := range found {
			switch h := o.hook(); {
			case !h.Is():
				objects = append(objects, o)
			case r.SkipHooks, r.SkipTests && h.IsTest():
			case !h.Runs():
				skipped = append(skipped, o)
			default:
				objects = append(objects, o)
			}
		}
	}
	nameHooks(r.Name, objects)
	if i := slices.IndexFunc(objects, func(o Object) bool { return o.GetName() == "" }); i >= 0 {
		return nil, nil, fmt.Errorf("%s: a %s has no metadata.name", objects[i].File, objects[i].GetKind())
	}
	return objects, skipped, nil
}

// crds returns what the crds/ folders hold. Of several with one name Helm creates the first, and skips the others.
func (c *Chart) crds() (crds []Object, err error) {
	if c.parsedCRDs != nil {
		return slices.Clone(c.parsedCRDs), nil
	}
	for _, file := range c.helm.CRDObjects() {
		found, err := c.parse(file.Filename, string(file.File.Data))
		if err != nil {
			return nil, err
		}
		for _, o := range found {
			same := func(other Object) bool { return other.GetName() == o.GetName() && other.GetKind() == o.GetKind() }
			if !slices.ContainsFunc(crds, same) {
				o.Object[crdsField] = true
				crds = append(crds, o)
			}
		}
	}
	c.parsedCRDs = slices.Clone(crds)
	return crds, nil
}

// parse reads a template's output as Helm does: as YAML 1.1, in which the last of two equal keys wins.
func (c *Chart) parse(name, text string) (objects []Object, err error) {
	documents := releaseutil.SplitManifests(text)
	for i := range len(documents) {
		var value any
		// Helm ends each document with a line break, which a last block of text keeps.
		data, err := yaml.YAMLToJSON([]byte(documents[fmt.Sprintf("manifest-%d", i)] + "\n"))
		if err != nil {
			if line, reason, ok := syntaxFault(err); ok {
				return nil, c.errorf(inside(name), "renders invalid YAML, at line %s of document %d: %s", line, i+1, reason)
			}
			return nil, c.errorf(inside(name), "renders invalid YAML in document %d", i+1)
		}
		if err = json.Unmarshal(data, &value); err == nil {
			objects, err = appendObjects(objects, path.Join(c.origin, inside(name)), value)
		}
		if err != nil {
			return nil, c.errorf(inside(name), "document %d of its output %v", i+1, err)
		}
	}
	return objects, nil
}

func appendObjects(objects []Object, file string, value any) (_ []Object, err error) {
	fields, isMapping := value.(map[string]any)
	o := Object{&unstructured.Unstructured{Object: fields}, file}
	items, hasItems := fields["items"]
	switch {
	case value == nil, isMapping && len(fields) == 0:
		return objects, nil
	case o.GetKind() == "":
		return nil, errors.New("is not a Kubernetes object: it has no kind")
	case !hasItems || !strings.HasSuffix(o.GetKind(), "List"):
		return append(objects, o), spellAnnotations(fields)
	}
	list, isList := items.([]any)
	if !isList && items != nil {
		return nil, errors.New("has items that are not a list")
	}
	if err := spellAnnotations(fields); err != nil {
		return nil, err
	}
	first := len(objects)
	for _, item := range list {
		if objects, err = appendObjects(objects, file, item); err != nil {
			return nil, err
		}
	}
	// Helm decides by the document, so the items of a list that is a hook are hooks.
	for key, value := range o.GetAnnotations() {
		for _, item := range objects[first:] {
			if strings.HasPrefix(key, hook.Annotation) {
				Annotate(item.Unstructured, key, value)
			}
		}
	}
	return objects, nil
}

// spellAnnotations makes strings of them all, such as a hook's weight that lacks its quotes.
func spellAnnotations(object map[string]any) error {
	metadata, _ := object["metadata"].(map[string]any)
	annotations, ok := metadata["annotations"].(map[string]any)
	if !ok && metadata["annotations"] != nil {
		return errors.New("has metadata.annotations that are not a mapping")
	}
	for key, value := range annotations {
		switch value.(type) {
		case map[string]any, []any:
			return errors.New("has an annotation that is not a string")
		default:
			annotations[key] = fmt.Sprint(cmp.Or(value, any("")))
		}
	}
	return nil
}

// Annotate sets one annotation of an object.
func Annotate(o *unstructured.Unstructured, key, value string) {
	annotations := o.GetAnnotations()
	if annotations == nil {
		annotations = map[string]string{}
	}
	annotations[key] = value
	o.SetAnnotations(annotations)
}
