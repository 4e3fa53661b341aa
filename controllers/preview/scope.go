package preview

import (
	"fmt"
	"maps"
	"slices"
)

// A scope narrows a Report to some Syncs and one cluster, unless they are empty.
type scope struct {
	syncs   []string
	cluster string
}

// check refuses names that match nothing, which would pass for "no change".
func (s scope) check(f *fleet, plans plans) error {
	switch {
	case len(plans) == 0:
		return ErrUnused
	case len(f.clusters) == 0:
		return fmt.Errorf("there is no SpokeCluster, so Sync %s delivers nothing", sorted(plans)[0].Name)
	case s.cluster != "" && f.clusters[s.cluster] == nil:
		return fmt.Errorf("there is no SpokeCluster %q", s.cluster)
	}
	for _, name := range s.syncs {
		if !slices.ContainsFunc(sorted(plans), func(sync key) bool { return named(sync, name) }) {
			return fmt.Errorf("no Sync named %q uses this repository", name)
		}
	}
	return nil
}

func named(sync key, name string) bool { return name == sync.Name || name == sync.String() }

func (s scope) shows(sync key) bool {
	return len(s.syncs) == 0 || slices.ContainsFunc(s.syncs, func(name string) bool { return named(sync, name) })
}

func (s scope) clusters(f *fleet) []string {
	if s.cluster != "" {
		return []string{s.cluster}
	}
	return slices.Sorted(maps.Keys(f.clusters))
}
