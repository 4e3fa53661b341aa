package extension

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	pb "github.com/nave-gitops/nave/api/extension/v1alpha1"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/vars"
)

// redact empties the values of a Secret, and adds the variables that they use to secret.
func redact(obj *unstructured.Unstructured, secret sets.Set[string]) error {
	// Whatever object has these files, they may hold the clear values of a Secret.
	delete(obj.Object, v1alpha1.EncryptedFilesField)
	delete(obj.Object, v1alpha1.HelmReleaseField)
	if obj.GroupVersionKind().GroupKind() != (schema.GroupKind{Kind: "Secret"}) {
		return nil
	}
	// An exported Secret has a copy of itself there.
	unstructured.RemoveNestedField(obj.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)

	values := &unstructured.Unstructured{Object: map[string]any{}}
	values.SetAnnotations(obj.GetAnnotations()) // One of them can turn variables off.
	for field, value := range obj.Object {
		switch field {
		case "apiVersion", "kind", "metadata", "type", "immutable":
		default: // Not only data and stringData: a misspelt field is as secret.
			values.Object[field], obj.Object[field] = value, keysOf(value)
		}
	}
	uses, err := vars.Uses([]*unstructured.Unstructured{values})
	insertPrivate(secret, uses)
	return err
}

// insertPrivate leaves out a cluster's name and labels, which are in every request.
func insertPrivate(secret sets.Set[string], uses []v1alpha1.Variable) {
	for _, use := range uses {
		if strings.HasPrefix(use.Name, "vars.") || strings.HasPrefix(use.Name, "cluster.vars.") {
			secret.Insert(use.Name)
		}
	}
}

// insertUnseen adds the variables of a render that none of its objects shows. A chart or a generator may encode them into a Secret.
func insertUnseen(secret sets.Set[string], render v1alpha1.Render, objects []*unstructured.Unstructured) error {
	if len(render.Variables) == 0 {
		return nil
	}
	shown, err := vars.Uses(objects)
	insertPrivate(secret, slices.DeleteFunc(slices.Clone(render.Variables), func(use v1alpha1.Variable) bool {
		return slices.ContainsFunc(shown, func(other v1alpha1.Variable) bool { return other.Name == use.Name })
	}))
	return err
}

func keysOf(value any) map[string]any {
	values, _ := value.(map[string]any)
	keys := make(map[string]any, len(values))
	for key := range values {
		keys[key] = ""
	}
	return keys
}

// withhold takes the values of the secret variables out of a request.
func withhold(request *pb.AfterRenderRequest, secret sets.Set[string]) {
	names := sets.List(secret)
	for _, render := range request.GetRenders() {
		for _, to := range render.GetDestinations() {
			for _, name := range names {
				if _, used := to.GetVariables()[name]; used {
					delete(to.GetVariables(), name)
					to.WithheldVariables = append(to.WithheldVariables, name)
				}
			}
		}
	}
}
