package apply

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/nave-gitops/nave/api/due"
	"github.com/nave-gitops/nave/apply/internal/inventory"
	"github.com/nave-gitops/nave/apply/internal/manifest"
)

// locate gives each manifest its identity on a cluster, and sets aside the inventory's other entries as stale objects.
func locate(ctx context.Context, a *actor, stored inventory.Inventory, retries map[ref]retryState) items {
	set, unclaimed := a.order.Set, maps.Clone(stored.Entries)
	all := items{byManifest: make(map[*manifest.Manifest]*item, len(set.manifests))}
	all.runs, all.afterHooks = runsOf(a.order, stored.Releases), set.afterHooks
	byRef := make(map[ref]*item, len(set.manifests))
	mappingOf := mapper(ctx, a.cluster, discoveredSince(a.started, retries))
	for _, m := range set.manifests {
		mapping, err := mappingOf(m)
		it := wantedItem(set, m, mapping, unclaimed)
		if twin := byRef[it.ref]; twin != nil {
			twin.reject(invalid(errors.New("the render holds it twice")))
			all.byManifest[m] = twin
			continue
		}
		it.entry, it.listed = unclaimed[it.ref]
		delete(unclaimed, it.ref)
		it.entry.Cleared, it.entry.Approved = false, false
		if !it.changed() {
			it.entry.Shapes = m.Shapes
		}
		it.retry = retries[it.ref]
		it.retry.unserved = err != nil
		if m.Invalid != nil {
			it.reject(invalid(m.Invalid))
		} else if err != nil {
			it.reject(err)
		}
		byRef[it.ref], all.byManifest[m] = it, it
		all.wanted = append(all.wanted, it)
	}
	// An object that has become a hook is that hook's from now on.
	for _, m := range set.hooks() {
		if a.order.Spec.Remove == "" {
			delete(unclaimed, refOf(m, nil, unclaimed))
		}
	}
	for r, entry := range unclaimed {
		all.stale = append(all.stale, staleItem(r, entry, retries))
	}
	sortItems(all.stale)
	return all
}

// wantedItem returns the item for a manifest of a Set. Mapping and entries are as for refOf.
func wantedItem(set *Set, m *manifest.Manifest, mapping *meta.RESTMapping, entries map[ref]inventory.Entry) *item {
	return &item{threeWay: threeWay{
		ref: refOf(m, mapping, entries), mapping: mapping, manifest: m, rule: set.rules.For(m.GVK.GroupKind()),
	}}
}

// staleItem returns the item for an entry without a manifest.
func staleItem(r ref, entry inventory.Entry, retries map[ref]retryState) *item {
	return &item{threeWay: threeWay{ref: r, entry: entry, listed: true}, outcome: outcome{retry: retries[r]}}
}

// refOf returns a manifest's reference. Without a mapping, the inventory may remember the scope of its kind.
func refOf(m *manifest.Manifest, mapping *meta.RESTMapping, entries map[ref]inventory.Entry) ref {
	if mapping != nil {
		return m.Ref(mapping.Scope.Name() == meta.RESTScopeNameNamespace)
	}
	for _, namespaced := range []bool{true, false} {
		if _, listed := entries[m.Ref(namespaced)]; listed {
			return m.Ref(namespaced)
		}
	}
	return m.Ref(m.Namespace != "")
}

// mapper returns a function that finds the resource of a manifest. Discovery from before since cannot rule a kind out.
func mapper(ctx context.Context, cluster Cluster, since time.Time) func(*manifest.Manifest) (*meta.RESTMapping, error) {
	type answer struct {
		mapping *meta.RESTMapping
		err     error
	}
	answers := map[schema.GroupVersionKind]answer{}
	return func(m *manifest.Manifest) (*meta.RESTMapping, error) {
		if m.Definition != nil {
			return m.Definition.Mapping, nil
		}
		a, ok := answers[m.GVK]
		if !ok {
			if a.mapping, a.err = cluster.Mapping(ctx, m.GVK, since); meta.IsNoMatchError(a.err) {
				a.err = notServed(m.GVK)
			}
			answers[m.GVK] = a
		}
		return a.mapping, a.err
	}
}

func notServed(gvk schema.GroupVersionKind) error {
	return fmt.Errorf("the cluster does not serve %s in %s; is its CRD missing?", gvk.Kind, gvk.GroupVersion())
}

// discoveredSince returns how recent the news of a missing kind must be. While those that are missing back off, any will do.
func discoveredSince(now time.Time, retries map[ref]retryState) time.Time {
	since := now
	for _, t := range retries {
		if !t.unserved {
			continue
		}
		if !now.Before(t.retryAt) {
			return now
		}
		since = time.Time{}
	}
	return since
}

// retryTogether gives the objects of missing kinds one time for their retry. Each time of its own would cost a discovery.
func retryTogether(list []*item) {
	unserved := slices.DeleteFunc(slices.Clone(list), func(it *item) bool { return !it.retry.unserved })
	var first time.Time
	for _, it := range unserved {
		first = due.Earliest(first, it.retry.retryAt)
	}
	for _, it := range unserved {
		it.retry.retryAt = first
	}
}
