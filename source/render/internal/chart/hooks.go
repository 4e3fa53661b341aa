package chart

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/api/hook"
	"github.com/nave-gitops/nave/api/stage"
	"github.com/nave-gitops/nave/api/v1alpha1"
)

const resourcePolicyAnnotation = "helm.sh/resource-policy"

// twinMark follows the name of a hook while kustomize runs, if another object has that name too.
var twinMark = lazy(`-nave-twin-\d+`)

// nameHooks gives each hook a name that kustomize can tell from all others. Under Helm a hook may have
// only a generateName, or the name of an object that never exists at the same time.
func nameHooks(releaseName string, objects []Object) {
	seen := map[[3]string]int{}
	id := func(o Object) [3]string { return [3]string{o.GetKind(), o.GetNamespace(), o.GetName()} }
	for _, o := range objects {
		if !o.hook().Is() {
			seen[id(o)]++
		}
	}
	for i, o := range objects {
		if o.GetName() == "" && (o.hook().Is() || o.GetAnnotations()[stage.ArgoHook] != "") {
			o.SetName(hook.LastingName(cmp.Or(o.GetGenerateName(), releaseName), fmt.Sprint(releaseName, o.File)))
			o.SetGenerateName("")
		}
		if !o.hook().Is() {
			continue
		}
		if seen[id(o)]++; seen[id(o)] > 1 {
			o.SetName(fmt.Sprint(o.GetName(), "-nave-twin-", i))
		}
	}
}

func (o Object) hook() hook.Hook { return hook.Of(o.GetAnnotations()) }

// Describe names a hook with its events.
func Describe(o *unstructured.Unstructured) string {
	var events []string
	for _, event := range hook.Of(o.GetAnnotations()).Events {
		events = append(events, string(event))
	}
	return fmt.Sprintf("%s %s (%s)", o.GetKind(), cmp.Or(o.GetName(), o.GetGenerateName()+"*"), strings.Join(events, ", "))
}

// withOwnNames returns the hooks whose name is not taken.
func withOwnNames(hooks, taken []Object) (named []Object) {
	for _, o := range hooks {
		same := func(other Object) bool { return other.GetKind() == o.GetKind() && other.GetName() == o.GetName() }
		if o.GetName() != "" && !slices.ContainsFunc(slices.Concat(taken, named), same) {
			named = append(named, o)
		}
	}
	return named
}

// Finish follows kustomize. It gives a hook its name back, and adds Nave's mark to
// an object that Helm would keep, unless a patch has set that mark. Those of crds/ get it only for a delivery.
// It reports whether the object is one of those, which Helm counts to no release.
func Finish(o *unstructured.Unstructured, forDelivery bool) (fromCRDs bool) {
	annotations := o.GetAnnotations()
	if hook.Of(annotations).Is() {
		o.SetName(twinMark().ReplaceAllString(o.GetName(), ""))
	}
	_, marked := annotations[v1alpha1.PruneAnnotation]
	kept := strings.EqualFold(strings.TrimSpace(annotations[resourcePolicyAnnotation]), "keep")
	if _, fromCRDs = o.Object[crdsField]; !marked && (kept || fromCRDs && forDelivery) {
		Annotate(o, v1alpha1.PruneAnnotation, v1alpha1.PruneKeep)
	}
	delete(o.Object, crdsField)
	return fromCRDs
}
