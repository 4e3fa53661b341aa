package bundles

import (
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/lru"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// recentBytes holds a few large renders, or thousands of small ones.
const recentBytes, bytesPerPart = 32 << 20, 1 << 10

// recent has the parts that were used last. It is safe for concurrent use.
type recent struct {
	mu    sync.Mutex
	parts *lru.Cache
	bytes int
}

func newRecent() *recent {
	r := &recent{}
	r.parts = lru.NewWithEvictionFunc(0, func(_ lru.Key, part any) { r.bytes -= bytesPerPart + sizeOf(part.(v1alpha1.BundleSpec)) })
	return r
}

func (r *recent) get(key types.NamespacedName) (v1alpha1.BundleSpec, bool) {
	value, _ := r.parts.Get(key)
	part, found := value.(v1alpha1.BundleSpec)
	return part, found
}

func (r *recent) add(key types.NamespacedName, part v1alpha1.BundleSpec) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.parts.Remove(key)
	r.parts.Add(key, part)
	for r.bytes += bytesPerPart + sizeOf(part); r.bytes > recentBytes; {
		r.parts.RemoveOldest()
	}
}

func (r *recent) remove(key types.NamespacedName) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.parts.Remove(key)
}
