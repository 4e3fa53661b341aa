package bundles

import (
	"context"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/bundle"
)

// A shelf is the Bundles of one Sync, as the cache has them.
type shelf struct {
	cache client.Reader
	sync  types.NamespacedName
}

// A lack is what has to be stored for one render.
type lack struct {
	// first has its first part or nothing.
	first, chunks []*v1alpha1.Bundle
	// replaces is a first part of the same name that cannot be completed, or nil.
	replaces *metav1.PartialObjectMetadata
}

func (s shelf) lacks(ctx context.Context, parts []v1alpha1.BundleSpec) (l lack) {
	name, listed := bundle.Name(s.sync.Name, parts[0]), strings.Join(parts[0].Chunks, " ")
	stored := s.find(ctx, name)
	if stored != nil && stored.Annotations[chunksAnnotation] != listed {
		// The same render may be stored in an earlier format, which serves as well. There the first part has data.
		if stored.Annotations[sizeAnnotation] != "0" && s.hasNumberedParts(ctx, stored) {
			return l
		}
		l.replaces, stored = stored, nil
	}
	if stored == nil {
		first := s.newPart(name, parts[0])
		if first.Annotations[headAnnotation] = name; listed != "" {
			first.Annotations[chunksAnnotation] = listed
		}
		l.first = append(l.first, first)
	}
	for id, spec := range bundle.Chunks(parts) {
		if chunk := bundle.ChunkName(name, id); s.find(ctx, chunk) == nil {
			l.chunks = append(l.chunks, s.newPart(chunk, spec))
		}
	}
	return l
}

// hasNumberedParts needs no data, since only a part that is full has another after it.
func (s shelf) hasNumberedParts(ctx context.Context, first *metav1.PartialObjectMetadata) bool {
	for i, part := 1, first; part != nil; i++ {
		if size, _ := strconv.Atoi(part.Annotations[sizeAnnotation]); size < bundle.PartBytes {
			return true
		}
		part = s.find(ctx, bundle.PartName(first.Name, v1alpha1.BundleSpec{}, i))
	}
	return false
}

// find returns nil for a part that is not there.
func (s shelf) find(ctx context.Context, name string) *metav1.PartialObjectMetadata {
	part := &metav1.PartialObjectMetadata{}
	part.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("Bundle"))
	if s.cache.Get(ctx, types.NamespacedName{Namespace: s.sync.Namespace, Name: name}, part) != nil {
		return nil
	}
	return part
}

func (s shelf) newPart(name string, spec v1alpha1.BundleSpec) *v1alpha1.Bundle {
	return &v1alpha1.Bundle{Spec: spec, ObjectMeta: metav1.ObjectMeta{
		Namespace: s.sync.Namespace, Name: name, Labels: map[string]string{v1alpha1.SyncLabel: s.sync.Name},
		Annotations: map[string]string{sizeAnnotation: strconv.Itoa(sizeOf(spec))},
	}}
}
