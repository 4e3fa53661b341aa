package clusters

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
)

// kinds maps kinds to resources. Unlike client-go's mappers it tells a kind
// that is gone from a group that failed to answer, which decides whether an
// inventory entry may be dropped.
type kinds struct {
	server discovery.DiscoveryInterfaceWithContext

	mu     sync.Mutex
	read   time.Time
	served map[schema.GroupKind][]*meta.RESTMapping // the preferred version first
	// deletable are the kinds that can be listed and deleted, in the preferred version.
	deletable []*meta.RESTMapping
	failed    map[schema.GroupVersion]error
	apis      APIs
}

// Mapping finds a kind's resource and scope, in the preferred version if gvk
// has none. Before it gives up, it asks the cluster again, unless it has done
// so since the given time. The error satisfies meta.IsNoMatchError only if the
// cluster has confirmed that it does not serve the kind.
func (s *Session[T]) Mapping(
	ctx context.Context, gvk schema.GroupVersionKind, since time.Time,
) (*meta.RESTMapping, error) {
	k := &s.kinds
	k.mu.Lock()
	defer k.mu.Unlock()
	mapping, err := k.find(gvk)
	if err == nil || k.read.After(since) {
		return mapping, err
	}
	if err := k.refresh(ctx); err != nil {
		return nil, fmt.Errorf("discovering kinds: %w", err)
	}
	return k.find(gvk)
}

// DeletableKinds asks the cluster for the kinds that its garbage collector can
// delete, unless it has done so since the given time. Groups that fail to answer are left out.
func (s *Session[T]) DeletableKinds(ctx context.Context, since time.Time) ([]*meta.RESTMapping, error) {
	k := &s.kinds
	k.mu.Lock()
	defer k.mu.Unlock()
	if !k.read.After(since) {
		if err := k.refresh(ctx); err != nil {
			return nil, fmt.Errorf("discovering kinds: %w", err)
		}
	}
	return k.deletable, nil
}

// forget makes the next look-up ask the cluster.
func (k *kinds) forget() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.read, k.served = time.Time{}, nil
}

func (k *kinds) find(gvk schema.GroupVersionKind) (*meta.RESTMapping, error) {
	for _, m := range k.served[gvk.GroupKind()] {
		if gvk.Version == "" || gvk.Version == m.GroupVersionKind.Version {
			return m, nil
		}
	}
	for gv := range k.failed {
		if gv.Group == gvk.Group {
			return nil, fmt.Errorf("the cluster's API group %s is unavailable", gv.Group)
		}
	}
	noMatch := &meta.NoKindMatchError{GroupKind: gvk.GroupKind()}
	if gvk.Version != "" {
		noMatch.SearchedVersions = []string{gvk.Version}
	}
	return nil, noMatch
}

func (k *kinds) refresh(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	started := time.Now()
	groups, lists, err := k.server.ServerGroupsAndResourcesWithContext(ctx)
	partial, ok := errors.AsType[*discovery.ErrGroupDiscoveryFailed](err)
	if err != nil && !ok {
		return err
	}
	k.read, k.served = started, map[schema.GroupKind][]*meta.RESTMapping{}
	k.deletable, k.failed, k.apis = nil, nil, APIs{}
	if ok {
		k.failed = partial.Groups
	}
	for _, group := range groups {
		// Versions come in the server's order of preference.
		for _, version := range group.Versions {
			i := slices.IndexFunc(lists, func(l *metav1.APIResourceList) bool { return l.GroupVersion == version.GroupVersion })
			if i >= 0 {
				k.add(schema.GroupVersion{Group: group.Name, Version: version.Version}, lists[i].APIResources)
			}
		}
	}
	for version := range k.failed {
		k.apis.Unavailable = append(k.apis.Unavailable, version.String())
	}
	slices.Sort(k.apis.Unavailable)
	slices.Sort(k.apis.Served)
	k.apis.Served = slices.Compact(k.apis.Served)
	return nil
}

func (k *kinds) add(gv schema.GroupVersion, resources []metav1.APIResource) {
	k.apis.Served = append(k.apis.Served, gv.String())
	for _, r := range resources {
		k.apis.Served = append(k.apis.Served, gv.String()+"/"+r.Kind)
		if strings.Contains(r.Name, "/") {
			continue
		}
		m := &meta.RESTMapping{Resource: gv.WithResource(r.Name), GroupVersionKind: gv.WithKind(r.Kind)}
		m.Scope = meta.RESTScopeRoot
		if r.Namespaced {
			m.Scope = meta.RESTScopeNamespace
		}
		gk := m.GroupVersionKind.GroupKind()
		if k.served[gk] == nil && slices.Contains(r.Verbs, "list") && slices.Contains(r.Verbs, "delete") {
			k.deletable = append(k.deletable, m)
		}
		k.served[gk] = append(k.served[gk], m)
	}
}
