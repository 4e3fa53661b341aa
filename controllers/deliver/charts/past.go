package charts

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/render"
	"github.com/nave-gitops/nave/source/render/answers"
)

// past knows what a cluster's objects held before a render. It reads each at most once.
type past struct {
	reader reader
	// kept are the objects of the last render, if the cluster has not had other content since.
	kept map[identity]*unstructured.Unstructured
	// installed holds the keys of the releases that have been applied whole.
	installed sets.Set[string]
	read      map[answers.Lookup]*unstructured.Unstructured
	// owner is the mark of the Sync's objects, and releases are those of the render.
	owner    string
	releases []answers.Release
}

// live returns an object of the cluster, or nil.
func (p past) live(ctx context.Context, at answers.Lookup) (_ *unstructured.Unstructured, err error) {
	if _, known := p.read[at]; !known {
		if p.read[at], err = p.reader.getIfAllowed(ctx, at); err != nil {
			return nil, err
		}
	}
	return p.read[at], nil
}

// before returns what an object of a render was: as it was last rendered, or else as the cluster has it, or nil.
func (p past) before(ctx context.Context, obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if kept := p.kept[identityOf(obj)]; kept != nil {
		return kept, nil
	}
	return p.live(ctx, addressOf(obj))
}

// lookups returns what answers the lookups of all renders for one order alike. An object of
// the Sync's own that has been deleted is found all the same, since repair is about to restore it.
func (p past) lookups() render.Lookup {
	known := map[answers.Lookup][]byte{}
	return func(ctx context.Context, what answers.Lookup) (_ []byte, err error) {
		if answer, ok := known[what]; ok {
			return answer, nil
		}
		obj, err := p.reader.get(ctx, what, "")
		if apierrors.IsForbidden(err) {
			return nil, render.RefusedError("the Sync may not look up " + describe(what))
		} else if err != nil {
			return nil, clusterError{err}
		}
		if kept := p.kept[identity{Lookup: what}]; obj == nil && kept != nil && p.installed.Has(releaseOf(kept)) {
			obj = asStored(kept)
			p.markAsHelms(obj)
		} else if obj != nil {
			p.markOwn(obj)
		}
		known[what], err = json.Marshal(cmp.Or(obj, &unstructured.Unstructured{Object: map[string]any{}}).Object)
		return known[what], err
	}
}

// markOwn is markAsHelms for an object, or the items of a list, that the Sync has applied.
func (p past) markOwn(obj *unstructured.Unstructured) {
	if obj.GetAnnotations()[v1alpha1.OwnerAnnotation] == p.owner {
		p.markAsHelms(obj)
	}
	items, _ := obj.Object["items"].([]any)
	for _, item := range items {
		if fields, ok := item.(map[string]any); ok {
			p.markOwn(&unstructured.Unstructured{Object: fields})
		}
	}
}

// markAsHelms makes an object look as Helm would have left it. A chart may leave out what seems to be another's.
func (p past) markAsHelms(obj *unstructured.Unstructured) {
	kept := cmp.Or(p.kept[identityOf(obj)], &unstructured.Unstructured{})
	for _, release := range p.releases {
		if len(p.releases) == 1 || release.Key == releaseOf(kept) {
			obj.SetLabels(labels.Merge(obj.GetLabels(), labels.Set{"app.kubernetes.io/managed-by": "Helm"}))
			obj.SetAnnotations(labels.Merge(obj.GetAnnotations(), labels.Set{
				"meta.helm.sh/release-name": release.Name, "meta.helm.sh/release-namespace": release.Namespace,
			}))
		}
	}
}

// A clusterError ends a render through no fault of its files.
type clusterError struct{ error }

func (e clusterError) Unwrap() error { return e.error }

// asStored returns a copy of a manifest with a Secret's stringData where the server puts it.
func asStored(obj *unstructured.Unstructured) *unstructured.Unstructured {
	stored := obj.DeepCopy()
	plain, _ := stored.Object["stringData"].(map[string]any)
	if !isSecret(obj) || len(plain) == 0 {
		return stored
	}
	data, _ := stored.Object["data"].(map[string]any)
	if data == nil {
		data = map[string]any{}
	}
	for key, value := range plain {
		text, _ := value.(string)
		data[key] = base64.StdEncoding.EncodeToString([]byte(text))
	}
	stored.Object["data"] = data
	delete(stored.Object, "stringData")
	return stored
}
