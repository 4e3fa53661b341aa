package planner

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/bundles"
	"github.com/nave-gitops/nave/controllers/internal/renders"
	"github.com/nave-gitops/nave/controllers/plan"
	"github.com/nave-gitops/nave/source/artifact"
)

// declarations finds the Syncs that a parent delivers. It keeps its objects from being read once for each of its children.
type declarations struct {
	bundles *bundles.Store
	recent  *lru.Cache
}

func (d declarations) inOutput(parent *v1alpha1.Sync, result plan.Result) (plan.Declarations, error) {
	if !result.Output.DeclaresSyncs() {
		return nil, nil
	}
	return d.get(parent, result.Output.Render.Bundle, result.Output.Objects)
}

func (d declarations) inBundle(
	ctx context.Context, parent *v1alpha1.Sync, content v1alpha1.Objects,
) (plan.Declarations, error) {
	read := func() ([]*unstructured.Unstructured, error) {
		return d.bundles.Objects(ctx, parent.Namespace, content.Bundle)
	}
	return d.get(parent, content.Bundle, read)
}

// inFiles is for a commit at which the parent cannot be rendered.
func (d declarations) inFiles(parent *v1alpha1.Sync, commit artifact.Artifact, in plan.Input) plan.Declarations {
	read := func() ([]*unstructured.Unstructured, error) { return renders.DocumentsIn(commit, in.Path) }
	declared, _ := d.get(parent, commit.ID()+in.Path, read) // The render's error says more.
	return declared
}

type objectReader func() ([]*unstructured.Unstructured, error)

// get returns the declarations among the objects that read returns, and that content names.
func (d declarations) get(parent *v1alpha1.Sync, content string, read objectReader) (plan.Declarations, error) {
	key := types.NamespacedName{Namespace: parent.Namespace, Name: content}
	if declared, ok := d.recent.Get(key); ok {
		return declared.(plan.Declarations), nil
	}
	objects, err := read()
	if err != nil {
		return nil, err
	}
	declared := plan.DeclarationsOf(objects, parent.Namespace)
	d.recent.Add(key, declared)
	return declared, nil
}

// contents sums up Bundles. It reads only one that its Sync has not rendered lately.
type contents struct {
	bundles *bundles.Store
	renders *renders.Cache
	recent  *lru.Cache
}

// manifests reports false if the Bundle is gone.
func (c contents) manifests(
	ctx context.Context, sync types.NamespacedName, bundle string,
) (_ plan.Manifests, found bool, _ error) {
	key := types.NamespacedName{Namespace: sync.Namespace, Name: bundle}
	if known, ok := c.recent.Get(key); ok {
		return known.(plan.Manifests), true, nil
	}
	manifests, ok := c.renders.Recent(sync)[bundle]
	if !ok {
		objects, err := c.bundles.Objects(ctx, key.Namespace, key.Name)
		if err != nil {
			return plan.Manifests{}, false, client.IgnoreNotFound(err)
		}
		manifests = plan.ManifestsOf(objects)
	}
	c.recent.Add(key, manifests)
	return manifests, true, nil
}

// addRefs adds the objects of some content of a Sync, and reports whether it could.
func (c contents) addRefs(
	ctx context.Context, refs plan.Refs, sync types.NamespacedName, content v1alpha1.Objects,
) (found bool, _ error) {
	manifests, found, err := c.manifests(ctx, sync, content.Bundle)
	return found && plan.AddRefs(refs, manifests.Refs, content.Vars) == nil, err
}
