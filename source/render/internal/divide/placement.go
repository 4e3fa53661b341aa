package divide

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/nave-gitops/nave/source/render/manifest"
)

// A placement is the namespace that kustomize takes for an object's original one, and the one that the object states.
type placement struct{ original, stated string }

func placementOf(o manifest.Object) (_ placement, namespaced bool) {
	group, version := resid.ParseGroupVersion(o.APIVersion)
	stated := cmp.Or(o.Namespace, resid.DefaultNamespace)
	previous := manifest.Text(manifest.Field(manifest.Field(o.Node, "metadata"), "annotations"), internalDomain+"/previousNamespaces")
	return placement{cmp.Or(previous, stated), stated}, !resid.NewGvk(group, version, o.Kind).IsClusterScoped()
}

// mixesOrigins reports whether objects may move into a namespace that others have from the start. For a reference with
// that namespace, kustomize then looks only at the latter. So one object, whatever its name, decides whether another is found.
func mixesOrigins(kustomizations map[string]Kustomization, pieces []piece) bool {
	origins, destinations := sets.New[string](), sets.New[string]()
	for _, k := range kustomizations {
		if slices.ContainsFunc(k.PatchDocuments, moves) {
			return true
		}
		destinations.Insert(k.Namespace)
		for _, g := range k.generators() {
			origins.Insert(cmp.Or(g.Namespace, resid.DefaultNamespace))
		}
	}
	for _, p := range pieces {
		for _, at := range p.placements {
			if origins.Insert(at.original); at.stated != at.original {
				destinations.Insert(at.stated)
			}
		}
	}
	return len(origins) > 1 && origins.HasAny(destinations.UnsortedList()...)
}
