// Package assume lets a reconciler read its own writes before the informer has
// them. Otherwise it would send each write again, or compare with an outdated status.
package assume

import (
	"cmp"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/due"
)

// creationPatience is how long an object is assumed to exist that the informer has never shown.
// It may have been deleted before anybody looked.
const creationPatience = 5 * time.Second

// Cache holds the responses to writes, by the key of the reconciliation that made them.
// The zero Cache is ready for use. It is safe for concurrent use with different keys.
type Cache[P client.Object] struct {
	mu sync.Mutex
	// written holds the objects by key, and then by name.
	written map[types.NamespacedName]map[string]entry[P]
}

type entry[P client.Object] struct {
	obj P
	// expires is set for an object that the informer has yet to show at all.
	expires time.Time
}

// Created takes the response to a creation. The caller must not change it afterwards.
func (c *Cache[P]) Created(key types.NamespacedName, obj P) {
	c.put(key, entry[P]{obj, time.Now().Add(creationPatience)})
}

// Updated takes the response to an update. The caller must not change it afterwards.
func (c *Cache[P]) Updated(key types.NamespacedName, obj P) { c.put(key, entry[P]{obj: obj}) }

func (c *Cache[P]) put(key types.NamespacedName, next entry[P]) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.written == nil {
		c.written = map[types.NamespacedName]map[string]entry[P]{}
	}
	if c.written[key] == nil {
		c.written[key] = map[string]entry[P]{}
	}
	name := next.obj.GetName()
	next.expires = cmp.Or(next.expires, c.written[key][name].expires)
	c.written[key][name] = next
}

// Merge brings all that the informer has for a key up to date with the writes, and forgets those that it has caught up with.
// If the result holds an object that the informer lacks, recheck is when to merge again at the latest. It changes cached.
func (c *Cache[P]) Merge(key types.NamespacedName, cached []P) (merged []P, recheck time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	unseen, ahead := c.written[key], map[string]entry[P]{}
	for i, obj := range cached {
		if e, written := unseen[obj.GetName()]; written && later(e.obj, obj) {
			cached[i], ahead[obj.GetName()] = e.obj, entry[P]{obj: e.obj}
		}
		delete(unseen, obj.GetName())
	}
	for name, e := range unseen {
		if time.Now().Before(e.expires) {
			cached, ahead[name] = append(cached, e.obj), e
			recheck = due.Earliest(recheck, e.expires)
		}
	}
	if len(ahead) > 0 {
		c.written[key] = ahead
	} else {
		delete(c.written, key)
	}
	return cached, recheck
}

// Forget drops the writes of a key.
func (c *Cache[P]) Forget(key types.NamespacedName) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.written, key)
}

func later(obj, other client.Object) bool {
	order, err := resourceversion.CompareResourceVersion(obj.GetResourceVersion(), other.GetResourceVersion())
	return err == nil && order > 0
}
