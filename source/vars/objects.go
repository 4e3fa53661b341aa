package vars

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// Substitute resolves the variables in the string values of objects, in place.
func (v Values) Substitute(objects []*unstructured.Unstructured) error {
	resolve := v.resolver(maxAdded)
	for _, obj := range objects {
		if err := rewrite(obj, func(s string) (any, error) { return expand(s, resolve) }); err != nil {
			return err
		}
	}
	return nil
}

// Uses lists the variables that objects use, without their defaults, which may
// be secret. It refuses a malformed or misspelt placeholder.
func Uses(objects []*unstructured.Unstructured) ([]v1alpha1.Variable, error) {
	firstUser := map[v1alpha1.Variable]string{}
	for _, obj := range objects {
		user := describe(obj)
		note := func(e expression) (any, error) {
			use := v1alpha1.Variable{Name: e.name, Type: e.typ, Optional: e.fallback != nil}
			if first, ok := firstUser[use]; !ok || user < first {
				firstUser[use] = user
			}
			if use.Optional {
				return e.resolve(nil)
			}
			return "", nil
		}
		err := rewrite(obj, func(s string) (any, error) {
			_, err := expand(s, note)
			// A CRD's descriptions quote the syntax of other tools.
			if err == nil && obj.GetKind() != "CustomResourceDefinition" {
				err = checkSpelling(s)
			}
			return s, err
		})
		if err != nil {
			return nil, err
		}
	}
	var uses []v1alpha1.Variable
	for use, user := range firstUser {
		use.UsedBy = user
		uses = append(uses, use)
	}
	slices.SortFunc(uses, func(a, b v1alpha1.Variable) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	return uses, nil
}

// Select returns the values that uses need, having checked that Substitute
// will succeed with them.
func (v Values) Select(uses []v1alpha1.Variable) (Values, error) {
	var selected Values
	for _, use := range uses {
		value, ok := v[use.Name]
		if !ok && use.Optional {
			continue
		}
		if _, err := (expression{name: use.Name, typ: use.Type}).resolve(v); err != nil {
			return nil, fmt.Errorf("%s: %w", use.UsedBy, err)
		}
		if selected == nil {
			selected = Values{}
		}
		selected[use.Name] = value
	}
	return selected, nil
}

// Mentioned reports whether an object's JSON may hold a variable, or the escape of one. If not, no values change it.
func Mentioned(object []byte) bool { return bytes.Contains(object, []byte("${")) }

// Exempt reports whether an object keeps its placeholders. Those in Nave's own kinds are for the hub that receives them.
func Exempt(obj *unstructured.Unstructured) bool {
	return obj.GetAnnotations()[v1alpha1.SubstituteAnnotation] == "false" ||
		obj.GroupVersionKind().Group == v1alpha1.GroupVersion.Group
}

// rewrite maps the string values of obj, unless that is exempt.
func rewrite(obj *unstructured.Unstructured, f func(string) (any, error)) error {
	name := describe(obj)
	switch wanted, set := obj.GetAnnotations()[v1alpha1.SubstituteAnnotation]; {
	case Exempt(obj):
		return nil
	case set && wanted != "true":
		return fmt.Errorf(`%s: %s must be "true" or "false"`, name, v1alpha1.SubstituteAnnotation)
	}
	if _, err := rewriteValue(obj.Object, f); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func rewriteValue(value any, f func(string) (any, error)) (_ any, err error) {
	switch value := value.(type) {
	case string:
		return f(value)
	case []any:
		for i := range value {
			if value[i], err = rewriteValue(value[i], f); err != nil {
				return value, err
			}
		}
	case map[string]any:
		// Sorted, so that the same input always gives the same error.
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if value[key], err = rewriteValue(value[key], f); err != nil {
				return value, err
			}
		}
	}
	return value, nil
}

func describe(obj *unstructured.Unstructured) string {
	return v1alpha1.ObjectRef{Kind: obj.GetKind(), Namespace: obj.GetNamespace(), Name: obj.GetName()}.String()
}
