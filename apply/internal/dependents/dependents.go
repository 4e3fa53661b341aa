// Package dependents finds what a cluster deletes along with an object: what it
// owns, however many owners lie between, and what a Namespace or a CRD holds.
// It only lists metadata, and each kind once for each namespace.
package dependents

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/metadata"

	"github.com/nave-gitops/nave/apply/internal/deletion"
	"github.com/nave-gitops/nave/apply/internal/inventory"
	"github.com/nave-gitops/nave/apply/internal/manifest"
)

// Cluster is what a survey needs of a connection.
type Cluster interface {
	// Metadata has the cluster's own credentials, so a tenant's rights hide no claim.
	Metadata() metadata.Interface
	// Mapping finds a kind. A no-match error must be confirmed after since.
	Mapping(ctx context.Context, gvk schema.GroupVersionKind, since time.Time) (*meta.RESTMapping, error)
	// DeletableKinds returns the kinds that can go with an owner, as known after since.
	DeletableKinds(ctx context.Context, since time.Time) ([]*meta.RESTMapping, error)
}

// Depth says how much a survey looks for.
type Depth uint8

// Depths.
const (
	// ToDecide finds claims, the Secrets of custom resources, and all that a Namespace or a CRD holds.
	ToDecide Depth = iota
	// ToShow also finds whatever else the objects own. It takes a request for each kind.
	ToShow
)

// Finding is what a survey has found out about one object.
type Finding struct {
	// Dependents are sorted.
	Dependents []deletion.Dependent
	// Unsurveyed says why there may be more.
	Unsurveyed string
}

// Survey returns a Finding for each object, by UID. An error means that the cluster failed.
func Survey(
	ctx context.Context, cluster Cluster, objects []deletion.Object, depth Depth,
) (map[types.UID]Finding, error) {
	s := newSurvey(cluster, objects)
	if err := s.listClaims(ctx); err != nil {
		return nil, err
	}
	unknownSecrets, err := s.listSecrets(ctx, objects)
	if err != nil {
		return nil, err
	}
	data := s.nodes
	for _, n := range data {
		s.takenBy(ctx, n)
	}
	unknownClaims := cmp.Or(s.unknownClaims, s.unknownOwners)

	shown := data
	if len(s.containers) > 0 || depth == ToShow {
		if err := s.listContents(ctx, depth); err != nil {
			return nil, err
		}
		shown = s.nodes
	}
	found := map[types.UID][]deletion.Dependent{}
	for _, n := range shown {
		for uid := range s.takenBy(ctx, n) {
			found[uid] = append(found[uid], n.Dependent)
		}
	}
	findings := make(map[types.UID]Finding, len(objects))
	for _, o := range objects {
		slices.SortFunc(found[o.UID], func(a, b deletion.Dependent) int { return inventory.CompareRefs(a.Ref, b.Ref) })
		findings[o.UID] = Finding{found[o.UID], cmp.Or(s.unknownContents[o.UID], unknownClaims, unknownSecrets[o.UID])}
	}
	return findings, ctx.Err()
}

// Claims returns the claims of a namespace.
func Claims(ctx context.Context, cluster Cluster, namespace string) (claims []deletion.Dependent, _ error) {
	nodes, err := newIndex(cluster).fetch(ctx, listing{manifest.Claim, namespace})
	for _, n := range nodes {
		claims = append(claims, n.Dependent)
	}
	return claims, err
}

type survey struct {
	*index
	objects    sets.Set[types.UID]
	containers []deletion.Object
	// namespaces are those of the objects, with "" for cluster-scoped ones, which can own anything.
	namespaces sets.Set[string]

	ancestors map[types.UID]sets.Set[types.UID]
	// These say what could not be listed.
	unknownClaims, unknownOwners string
	unknownContents              map[types.UID]string
}

func newSurvey(cluster Cluster, objects []deletion.Object) *survey {
	s := &survey{
		index: newIndex(cluster), objects: sets.New[types.UID](), namespaces: sets.New[string](),
		ancestors: map[types.UID]sets.Set[types.UID]{}, unknownContents: map[types.UID]string{},
	}
	for _, o := range objects {
		s.objects.Insert(o.UID)
		s.namespaces.Insert(o.Ref.Namespace)
		if o.IsContainer() {
			s.containers = append(s.containers, o)
		}
	}
	return s
}

func (s *survey) listClaims(ctx context.Context) error {
	var wanted []listing
	if s.namespaces.Has("") {
		wanted = []listing{{manifest.Claim, ""}, {manifest.Volume, ""}}
	} else {
		for _, namespace := range sets.List(s.namespaces) {
			wanted = append(wanted, listing{manifest.Claim, namespace})
		}
	}
	for i, err := range s.list(ctx, wanted) {
		if apierrors.IsForbidden(err) {
			s.unknownClaims = cannotList(wanted[i].kind)
		} else if err != nil {
			return fmt.Errorf("looking for claims that would go too: %w", err)
		}
	}
	return nil
}

// listSecrets lists the Secrets that custom resources may own, and says for which that is forbidden.
func (s *survey) listSecrets(ctx context.Context, objects []deletion.Object) (unknown map[types.UID]string, _ error) {
	unknown = map[types.UID]string{}
	for _, o := range objects {
		if !manifest.Custom(manifest.KindOf(o.Ref)) {
			continue
		}
		if err := s.list(ctx, []listing{{manifest.Secret, o.Ref.Namespace}})[0]; apierrors.IsForbidden(err) {
			unknown[o.UID] = cannotList(manifest.Secret)
		} else if err != nil {
			return nil, fmt.Errorf("looking for Secrets that would go too: %w", err)
		}
	}
	return unknown, nil
}

func (s *survey) listContents(ctx context.Context, depth Depth) error {
	kinds, err := s.cluster.DeletableKinds(ctx, s.began)
	if err != nil {
		return err
	}
	for _, o := range s.containers {
		wanted := []listing{{o.Defines, ""}}
		if manifest.KindOf(o.Ref) == manifest.Namespace {
			wanted = everyKind(kinds, o.Ref.Name)
		}
		for i, err := range s.list(ctx, wanted) {
			if err != nil {
				s.unknownContents[o.UID] = cannotList(wanted[i].kind)
			}
		}
	}
	if depth == ToShow {
		for _, namespace := range sets.List(s.namespaces) {
			s.list(ctx, everyKind(kinds, namespace)) // What cannot be listed is only not shown.
		}
	}
	return nil
}

// everyKind returns the listings of a namespace or, without one, of the cluster-scoped kinds.
func everyKind(kinds []*meta.RESTMapping, namespace string) (all []listing) {
	for _, m := range kinds {
		if m.GroupVersionKind.Kind != "Event" && namespaced(m) == (namespace != "") {
			all = append(all, listing{m.GroupVersionKind.GroupKind(), namespace})
		}
	}
	return all
}

func cannotList(kind schema.GroupKind) string {
	return "Nave cannot list the cluster's " + kind.Kind + " objects"
}

// takenBy returns those of the surveyed objects whose deletion would delete n.
func (s *survey) takenBy(ctx context.Context, n *node) sets.Set[types.UID] {
	if known, ok := s.ancestors[n.UID]; ok {
		return known
	}
	ancestors := sets.New[types.UID]()
	s.ancestors[n.UID] = ancestors // This ends a cycle of owners.
	for _, o := range s.containers {
		if o.UID != n.UID && o.Contains(n.Ref) {
			ancestors.Insert(o.UID)
		}
	}
	for _, parent := range s.parents(ctx, n) {
		if s.objects.Has(parent) {
			ancestors.Insert(parent)
		}
		if above := s.byUID[parent]; above != nil {
			ancestors.Insert(s.takenBy(ctx, above).UnsortedList()...)
		}
	}
	return ancestors
}

// parents returns the owners and the Namespace of n, and sees to it that they are listed.
func (s *survey) parents(ctx context.Context, n *node) (parents []types.UID) {
	var wanted []listing
	for _, owner := range n.owners {
		parents = append(parents, owner.UID)
		if s.byUID[owner.UID] == nil {
			wanted = append(wanted, listing{schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind(), n.Ref.Namespace})
		}
	}
	// Only a cluster-scoped object can own a Namespace.
	if n.Ref.Namespace != "" && s.namespaces.Has("") {
		wanted = append(wanted, listing{manifest.Namespace, ""})
	}
	for i, err := range s.list(ctx, wanted) {
		if err != nil {
			s.unknownOwners = cmp.Or(s.unknownOwners, cannotList(wanted[i].kind))
		}
	}
	if uid, listed := s.namespaceUIDs[n.Ref.Namespace]; listed {
		parents = append(parents, uid)
	}
	return parents
}
