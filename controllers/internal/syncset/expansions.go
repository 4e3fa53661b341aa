package syncset

import (
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/plan/expand"
	"github.com/nave-gitops/nave/source/artifact"
)

const (
	recentSets = 1024
	// recentVersions has room for the stored spec and the one in a commit, at two commits.
	recentVersions = 4
)

// Expansions keeps a SyncSet from being expanded once for each of its Syncs. It is safe for concurrent use.
type Expansions struct {
	mu   sync.Mutex
	sets *lru.Cache
}

// NewExpansions returns empty Expansions.
func NewExpansions() *Expansions { return &Expansions{sets: lru.New(recentSets)} }

// Of expands a SyncSet that the hub stores. Files are those of its source, and artifact.None for a list.
func (e *Expansions) Of(set *v1alpha1.SyncSet, files artifact.Artifact) (expand.Expansion, error) {
	return e.OfVersion(set, fmt.Sprint(set.UID, set.Generation), files)
}

// OfVersion is Of for any SyncSet. Version differs whenever its spec does.
func (e *Expansions) OfVersion(set *v1alpha1.SyncSet, version string, files artifact.Artifact) (expand.Expansion, error) {
	e.mu.Lock()
	versions := getOrAdd(e.sets, client.ObjectKeyFromObject(set), func() *lru.Cache { return lru.New(recentVersions) })
	expansion := getOrAdd(versions, version+" "+files.ID(), func() func() (expand.Expansion, error) {
		return sync.OnceValues(func() (expand.Expansion, error) { return expand.Set(set, files) })
	})
	e.mu.Unlock()
	return expansion()
}

func (e *Expansions) forget(set types.NamespacedName) { e.sets.Remove(set) }

func getOrAdd[V any](cache *lru.Cache, key lru.Key, create func() V) V {
	if known, ok := cache.Get(key); ok {
		return known.(V)
	}
	value := create()
	cache.Add(key, value)
	return value
}
