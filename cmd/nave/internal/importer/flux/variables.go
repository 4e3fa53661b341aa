package flux

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/nave-gitops/nave/cmd/nave/internal/importer"
)

var placeholder = regexp.MustCompile(`\$\{#?([_a-zA-Z]\w*)`)

// variables are those of a Kustomization's postBuild.
type variables struct {
	// active is false if Flux leaves the manifests as they are.
	active bool
	values map[string]string
	secret sets.Set[string]
	// missing names the ConfigMaps and Secrets that could not be read.
	missing []string
}

func (t *translator) variables(u *unit) variables {
	f := u.Spec.At("postBuild")
	v := variables{values: map[string]string{}, secret: sets.New[string]()}
	for _, from := range f.At("substituteFrom").Items() {
		ref := reference(u.Subject, from, "")
		data := t.Catalog.Data(ref)
		// Files need not hold all that a cluster has.
		if optional := from.At("optional").Bool(); data == nil && (!optional || !t.Catalog.Live() || ref.Kind == "Secret") {
			v.missing = append(v.missing, ref.String())
		}
		for key, value := range data {
			if v.values[key] = strings.ReplaceAll(string(value), "\n", ""); ref.Kind == "Secret" {
				v.secret.Insert(key)
			}
		}
		if ref.Kind == "Secret" {
			t.Output.Secrets.Learn(data)
		}
	}
	maps.Copy(v.values, importer.Read[map[string]string](f.At("substitute")))
	v.active = f.At("substituteStrategy").Text() == "Always" || len(v.values)+len(v.missing) > 0
	return v
}

// usedBy returns the names of the variables that Flux replaces in an object, and the object's text.
func (v variables) usedBy(obj *unstructured.Unstructured) (names []string, text string) {
	const optOut = kustomizeGroup + "/substitute"
	if !v.active || obj.GetLabels()[optOut] == "disabled" || obj.GetAnnotations()[optOut] == "disabled" {
		return nil, ""
	}
	data, _ := yaml.Marshal(obj.Object) // It came from JSON.
	for _, match := range placeholder.FindAllSubmatch(data, -1) {
		names = append(names, string(match[1]))
	}
	return names, string(data)
}

// substitute replaces the variables in an object as Flux does. Its error quotes no value.
func (v variables) substitute(obj *unstructured.Unstructured) error {
	names, text := v.usedBy(obj)
	for _, name := range names {
		if _, set := v.values[name]; !set && len(v.missing) > 0 {
			return fmt.Errorf("${%s} may be in %s, which could not be read; import from the cluster", name, strings.Join(v.missing, " or "))
		}
	}
	if len(names) == 0 && !strings.Contains(text, "$$") {
		return nil
	}
	text, err := envsubst.Eval(text, func(name string) (string, bool) { return v.values[name], true })
	if err == nil {
		obj.Object, err = importer.ParseValues([]byte(text))
	}
	if err != nil {
		return errors.New("its variables cannot be substituted")
	}
	return nil
}

// addTo gives a Sync the variables that some objects use, or all if those are not known.
func (v variables) addTo(u *unit, secrets *importer.Detector, objects []*unstructured.Unstructured) {
	used := sets.New[string]()
	for _, obj := range objects {
		names, text := v.usedBy(obj)
		used.Insert(names...)
		if strings.Contains(text, "$$") {
			u.Lose("postBuild", importer.Blocking("Flux makes $ of $$ in its manifests, and Nave does not"))
		}
		if strings.Contains(text, "ENC[AES256_GCM,") {
			u.Lose("postBuild", importer.Blocking("Flux substitutes in its encrypted values too, and Nave does not; see that they use no variable"))
		}
	}
	switch {
	case v.active && objects == nil:
		used = sets.KeySet(v.values)
		u.Lose("postBuild", importer.Blocking("if its manifests use ${NAME}, write ${vars.NAME} there once Flux has let go"))
	case len(used) > 0:
		u.Lose("postBuild", importer.Blocking("its manifests use "+strings.Join(sets.List(used), ", ")+"; write ${vars.NAME} for ${NAME} once Flux has let go"))
	}
	var withheld []string
	for _, name := range slices.Sorted(maps.Keys(v.values)) {
		switch {
		case !used.Has(name):
		case v.secret.Has(name) || secrets.Value(name, v.values[name]):
			withheld = append(withheld, name)
		case u.spec.Vars == nil:
			u.spec.Vars = map[string]string{name: v.values[name]}
		default:
			u.spec.Vars[name] = v.values[name]
		}
	}
	if len(withheld) > 0 {
		u.Lose("postBuild", importer.Blocking("variables are not secret, so these are left out, and belong in files encrypted with SOPS: "+strings.Join(withheld, ", ")))
	}
}
