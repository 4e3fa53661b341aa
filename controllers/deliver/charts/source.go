package charts

import (
	"cmp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/api/hook"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/bundle"
	"github.com/nave-gitops/nave/source/render"
	"github.com/nave-gitops/nave/source/render/answers"
	"github.com/nave-gitops/nave/source/vars"
)

// maxSamples bounds the reads that tell whether a cluster already has a release.
const maxSamples = 16

// A Source is a Bundle that each cluster renders for itself. It never changes.
type Source struct {
	Recipe *render.Recipe
	// samples are some objects of each release, as stand-in answers give them.
	samples map[string][]answers.Lookup
}

// NewSource takes the content of a Bundle that has a recipe, and the variables of an order.
func NewSource(content bundle.Content, values vars.Values) *Source {
	return &Source{Recipe: content.Recipe, samples: samplesOf(content.Objects, values)}
}

func samplesOf(objects []*unstructured.Unstructured, values vars.Values) map[string][]answers.Lookup {
	samples := map[string][]answers.Lookup{}
	for _, obj := range objects {
		key, at := releaseOf(obj), addressOf(obj)
		// Namespaces and CRDs often come before a release, and outlast it.
		if key == "" || isHook(obj) || at.Kind == "Namespace" || at.Kind == "CustomResourceDefinition" {
			continue
		}
		name, nameErr := values.Expand(at.Name)
		namespace, err := values.Expand(at.Namespace)
		if at.Name, at.Namespace = name, namespace; cmp.Or(nameErr, err) == nil && len(samples[key]) < maxSamples {
			samples[key] = append(samples[key], at)
		}
	}
	return samples
}

// releaseOf returns the key of an object's Helm release, or "".
func releaseOf(obj *unstructured.Unstructured) string {
	key, _ := obj.Object[v1alpha1.HelmReleaseField].(string)
	return key
}

func isHook(obj *unstructured.Unstructured) bool {
	return releaseOf(obj) != "" && hook.Of(obj.GetAnnotations()).Is()
}

func isSecret(obj *unstructured.Unstructured) bool {
	return obj.GetAPIVersion() == "v1" && obj.GetKind() == "Secret"
}

// addressOf gives every object a namespace, which a cluster-scoped kind ignores.
func addressOf(obj *unstructured.Unstructured) answers.Lookup {
	return answers.Lookup{
		APIVersion: obj.GetAPIVersion(), Kind: obj.GetKind(), Namespace: cmp.Or(obj.GetNamespace(), "default"), Name: obj.GetName(),
	}
}

// An identity tells the objects of a render apart. A hook may have the name of another object.
type identity struct {
	answers.Lookup
	events string
}

func identityOf(obj *unstructured.Unstructured) identity {
	return identity{addressOf(obj), obj.GetAnnotations()[hook.Annotation]}
}

func byIdentity(objects []*unstructured.Unstructured) map[identity]*unstructured.Unstructured {
	index := make(map[identity]*unstructured.Unstructured, len(objects))
	for _, obj := range objects {
		index[identityOf(obj)] = obj
	}
	return index
}

func annotate(obj *unstructured.Unstructured, key, value string) {
	annotations := obj.GetAnnotations()
	if annotations == nil {
		annotations = map[string]string{}
	}
	annotations[key] = value
	obj.SetAnnotations(annotations)
}
