package flux

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

const partOfLabel = "app.kubernetes.io/part-of"

// contents sum up what a Kustomization applies.
type contents struct {
	known bool
	// flux is for Flux's custom resources, and installation for Flux itself. Nave takes over neither.
	flux, installation bool
	// others is for all else, and workloads for those of them that take time to become healthy.
	others, workloads bool
	// objects are the others that Flux says it has applied.
	objects []v1alpha1.ObjectRef
}

// add reports whether an object is among the others.
func (c *contents) add(kind schema.GroupKind, installation bool) bool {
	switch {
	case strings.HasSuffix(kind.Group, ".fluxcd.io"):
		c.flux = true
	case installation:
		c.installation = true
	default:
		inert := kind.Group == "rbac.authorization.k8s.io" || kind.Kind == "NetworkPolicy" ||
			kind.Group == "" && slices.Contains([]string{"Namespace", "ConfigMap", "Secret", "ServiceAccount", "LimitRange", "ResourceQuota"}, kind.Kind)
		c.others, c.workloads = true, c.workloads || !inert
		return true
	}
	return false
}

// inventory returns the contents that a Kustomization's status lists, each as NAMESPACE_NAME_GROUP_KIND.
func inventory(obj *unstructured.Unstructured) (c contents) {
	entries, _, _ := unstructured.NestedSlice(obj.Object, "status", "inventory", "entries")
	var ids [][]string
	installs := false
	for _, entry := range entries {
		fields, _ := entry.(map[string]any)
		id, _ := fields["id"].(string)
		if parts := strings.Split(id, "_"); len(parts) >= 4 {
			ids, installs = append(ids, parts), installs || parts[1] == "kustomizations."+kustomizeGroup
		}
	}
	home := obj.GetNamespace()
	for _, id := range ids {
		kind := schema.GroupKind{Group: id[len(id)-2], Kind: id[len(id)-1]}
		// An inventory has no labels, so Flux's own objects are told by their names.
		own := id[0] == home && kind.Kind != "ConfigMap" && kind.Kind != "Secret" ||
			id[0] == "" && (strings.HasSuffix(id[1], home) || strings.HasSuffix(id[1], ".fluxcd.io"))
		if c.add(kind, installs && own) {
			// A colon in a name is written as two underscores.
			name := strings.ReplaceAll(strings.Join(id[1:len(id)-2], "_"), "__", ":")
			c.objects = append(c.objects, v1alpha1.ObjectRef{Group: kind.Group, Kind: kind.Kind, Namespace: id[0], Name: name})
		}
	}
	c.known = len(ids) > 0
	return c
}
