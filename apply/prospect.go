package apply

import (
	"context"
	"errors"
	"time"
	"unique"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/internal/health"
	"github.com/nave-gitops/nave/apply/internal/inventory"
	"github.com/nave-gitops/nave/apply/internal/manifest"
)

// A Prospect is an order that has not been given, and what is known of its cluster.
type Prospect struct {
	Spec v1alpha1.SyncTargetSpec
	// Had are the objects that the owner has on the cluster, or takes over from another Sync.
	Had, Wanted Objects
	// Whole is the content that was last delivered whole.
	Whole Whole
	// Cleared are those of Had that are guarded, and all that is left of an earlier prune.
	Cleared sets.Set[v1alpha1.ObjectRef]
	// NewNamespace, if set, is one that the owner would create unless it exists.
	NewNamespace string
	// Conflicts says, of the wanted objects that are another's, whose they are.
	Conflicts map[v1alpha1.ObjectRef]string
	// Failing are the objects that cannot be applied as they are.
	Failing sets.Set[v1alpha1.ObjectRef]
	// Kept are the objects that any Sync keeps on the cluster.
	Kept []v1alpha1.ObjectRef
	// Arriving are the objects that any Sync is about to create or change.
	Arriving sets.Set[v1alpha1.ObjectRef]
	// Masked are the wanted objects that hold stand-ins for encrypted values.
	Masked sets.Set[v1alpha1.ObjectRef]
}

// Whole describes content that was delivered whole.
type Whole struct {
	Objects Objects
	// Origin is that of its order, and Kustomized says that a kustomization gave it.
	Origin     string
	Kustomized bool
}

// header stands in for that of the inventory.
func (w Whole) header() inventory.Header {
	header := inventory.Header{Origin: w.Origin, Kustomized: w.Kustomized}
	for _, o := range w.Objects {
		if o.applied() {
			header.Whole++
		}
		if o.applied() && o.manifest.Workload() {
			header.Workloads++
		}
	}
	return header
}

func (p Prospect) order() Order {
	order := Order{Spec: p.Spec, Set: &Set{}}
	order.Spec.Approved = "" // It was given for what the cluster has now.
	for _, o := range p.Wanted {
		if !o.applied() && !o.isHook() {
			order.Set.skipped = append(order.Set.skipped, o.manifest)
		}
	}
	return order
}

// items returns the objects as a pass would find them, if the cluster had all of Had, unchanged and healthy.
func (p Prospect) items(mark ownerMark) (all items) {
	for r, o := range p.Wanted {
		if o.applied() {
			all.wanted = append(all.wanted, p.item(r, o.manifest, mark))
		}
	}
	for r, o := range p.Had {
		if o.applied() && !p.Wanted[r].applied() && !p.Wanted[r].isHook() {
			all.stale = append(all.stale, p.item(r, nil, mark))
		}
	}
	sortItems(all.wanted)
	sortItems(all.stale)
	return all
}

// item takes a nil manifest for a stale object.
func (p Prospect) item(r ref, wanted *manifest.Manifest, mark ownerMark) *item {
	it := &item{threeWay: threeWay{ref: r, manifest: wanted, listed: true}, watch: unwatched{}}
	it.entry.Cleared = p.Cleared.Has(r)
	it.entry.Added = !it.entry.Cleared && !p.Whole.Objects[r].applied()
	if wanted != nil {
		it.state = settled
	}
	had := p.Had[r]
	if !had.applied() {
		return it
	}
	it.live = Live{
		uid: types.UID(r.Group + "/" + r.String()), owner: string(mark), health: health.Verdict{State: health.Healthy},
		described: unique.Make(description{Traits: had.manifest.Traits, marks: had.manifest.Marks}),
	}
	it.entry.UID, it.entry.Digest = it.live.uid, had.Digest()
	it.entry.Prune, it.entry.Shapes = had.manifest.Prune, had.manifest.Shapes
	if wanted != nil {
		it.entry.Fingerprint = it.fingerprint()
	}
	return it
}

// unwatched is the Watch of the objects of a Prospect.
type unwatched struct{}

func (unwatched) Get(_, _ string) (Live, string, bool) { return Live{}, "", false }
func (unwatched) LastSeen(_, _ string) Live            { return Live{} }
func (unwatched) Changes() uint64                      { return 0 }

func (unwatched) Observe(*unstructured.Unstructured) {}
func (unwatched) Verify(context.Context, time.Duration) (time.Time, error) {
	return time.Time{}, errors.ErrUnsupported
}
