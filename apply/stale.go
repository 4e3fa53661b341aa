package apply

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/internal/manifest"
)

// ownStale returns the stale objects that exist and bear our mark. Those that
// certainly do not leave the inventory; in doubt, they stay.
func ownStale(ctx context.Context, w watches, all items, discoveredSince time.Time) []*item {
	if len(all.stale) == 0 {
		return nil
	}
	// One stored object can be served under two groups.
	wanted := sets.New[types.UID]()
	for _, it := range all.wanted {
		if it.delivered() {
			wanted.Insert(it.entry.UID)
		}
	}
	watched := w.subscribe(ctx, served(ctx, w.actor, all.stale, discoveredSince), v1alpha1.ReasonPruneFailed)
	inParallel(watched, func(it *item) {
		// A tenant learns from a watch only what a request of its own has reached.
		unproven := w.tenant && it.entry.UID == ""
		switch {
		case it.entry.Shared, !unproven && w.mark.owns(it.live):
		case it.backingOff(w.started):
			it.restoreOutcome()
		default:
			confirm(ctx, w.actor, it)
		}
	})
	var own []*item
	for _, it := range watched {
		if it.state != failed && (!w.mark.owns(it.live) || wanted.Has(it.live.uid)) {
			it.drop(nothing)
		} else if it.state == pending {
			own = append(own, it)
		}
	}
	return own
}

// served gives stale objects their mapping, and returns those that have one.
func served(ctx context.Context, a *actor, stale []*item, since time.Time) (found []*item) {
	undefined := map[schema.GroupKind]error{}
	for _, it := range stale {
		if !addressable(it.ref) {
			it.drop(nothing) // It was written ahead, and no request can have created it.
			continue
		}
		// The version that it was applied in probably has a watch already.
		kind := manifest.KindOf(it.ref)
		mapping, err := a.cluster.Mapping(ctx, kind.WithVersion(it.entry.Version), since)
		if err != nil {
			mapping, err = a.cluster.Mapping(ctx, kind.WithVersion(""), since)
		}
		if meta.IsNoMatchError(err) && it.backingOff(a.started) {
			it.restoreOutcome()
			continue
		}
		if meta.IsNoMatchError(err) {
			mapping, err = a.cluster.Mapping(ctx, kind.WithVersion(""), a.started)
		}
		it.retry.unserved = err != nil
		// A CRD that serves no version still stores its objects, so one of those is pruned once it can be reached.
		if meta.IsNoMatchError(err) {
			if _, asked := undefined[kind]; !asked {
				undefined[kind] = checkUndefined(ctx, a.cluster, kind)
			}
			err = undefined[kind]
		}
		switch {
		case err != nil:
			it.reject(reasonedError{v1alpha1.ReasonPruneFailed, err})
		case mapping == nil:
			it.drop(nothing)
		default:
			it.mapping = mapping
			found = append(found, it)
		}
	}
	return found
}

var crds = schema.GroupVersionResource{Group: manifest.CRD.Group, Version: "v1", Resource: "customresourcedefinitions"}

// checkUndefined fails unless the cluster is known to have no CRD for a kind.
func checkUndefined(ctx context.Context, cluster Cluster, kind schema.GroupKind) error {
	if !manifest.Custom(kind) {
		return nil
	}
	own, err := cluster.Client("")
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	all, err := cluster.Metadata().Resource(crds).List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("its kind is not served, and whether its CRD is gone is not known: %w", err)
	}
	for _, listed := range all.Items {
		if schema.ParseGroupResource(listed.Name).Group != kind.Group {
			continue
		}
		crd, err := client{own}.get(ctx, address{resource: crds, name: listed.Name})
		if err != nil {
			return err
		}
		if crd != nil && crd.GetDeletionTimestamp() == nil && manifest.TraitsOf(crd).Defines == kind {
			return fmt.Errorf("its CRD %s serves no version; it is pruned once one is served", listed.Name)
		}
	}
	return nil
}

func addressable(r ref) bool {
	return r.Name != "" && len(rest.IsValidPathSegmentName(r.Name))+len(rest.IsValidPathSegmentName(r.Namespace)) == 0
}

// confirm reads a stale object that the watch may have missed.
func confirm(ctx context.Context, a *actor, it *item) {
	switch _, err := a.read(ctx, it); {
	case err == nil:
	case apierrors.IsForbidden(err) && it.entry.UID == "":
		it.observe(nil) // It was only written ahead, by one who may not touch it.
	default:
		it.fail(v1alpha1.ReasonPruneFailed, err)
	}
}
