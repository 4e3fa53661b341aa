// Package inventory keeps, on a spoke, the record of what one Sync delivered
// there.
package inventory

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/secretstore"
)

const (
	// format is the version of the encoding: gzip of a JSON document.
	format   = 1
	maxBytes = 64 << 20
)

// Inventory is what a Sync has delivered to a cluster, or is about to.
type Inventory struct {
	Header
	Entries map[v1alpha1.ObjectRef]Entry
	// Releases are the Helm releases that were rendered at delivery, by key.
	Releases map[string]Release
}

// Header describes the delivery as a whole.
type Header struct {
	// Owner is the mark on the objects.
	Owner string `json:"owner"`
	// Hub is the identity of the hub that wrote it. Without one, it is the first writer's.
	Hub string `json:"hub,omitempty"`
	// TakenOver is when the takeover that gave it to that hub was approved.
	TakenOver time.Time `json:"takenOver,omitzero"`
	// Cluster is the ID of the cluster on which this was written.
	Cluster string `json:"cluster"`
	// Tenant says that the objects are applied with a tenant's rights.
	Tenant bool `json:"tenant,omitempty"`
	// Target, Generation and Content name the last order that was acted on.
	Target     types.UID `json:"target"`
	Generation int64     `json:"generation"`
	Content    string    `json:"content"`
	// Whole and Workloads count the objects and the workloads of the last content that
	// was delivered whole. Origin is where it came from, and Kustomized says how.
	Whole      int    `json:"whole,omitempty"`
	Workloads  int    `json:"workloads,omitempty"`
	Origin     string `json:"origin,omitempty"`
	Kustomized bool   `json:"kustomized,omitempty"`
}

// Entry describes one object. One that was written ahead of the first apply has
// no UID, and proves nothing until the object bears the owner's mark.
type Entry struct {
	Version string    `json:"version"`
	UID     types.UID `json:"uid,omitempty"`
	// Digest is that of the manifest last applied. It is empty while an apply
	// or a deletion is under way.
	Digest string `json:"digest,omitempty"`
	// Fingerprint is that of the response to that apply.
	Fingerprint string `json:"fingerprint,omitempty"`
	// Shapes are digests of that manifest without its name, by which a rename is recognised.
	Shapes [2]string `json:"shapes,omitzero"`
	// Prune is what the manifest's marks say: keep, confirm or allow.
	Prune string `json:"prune,omitempty"`
	// Release is the number of the release that brought the object.
	Release int64 `json:"release,omitempty"`
	// Adopted says that the object was there before, and AdoptedAt is set if no
	// delivery tool had it. Without a UID, AdoptedAt is when the first apply began.
	Adopted   bool      `json:"adopted,omitempty"`
	AdoptedAt time.Time `json:"adoptedAt,omitzero"`
	// BackedUp says that the adoption overwrote values, of which a copy was made.
	BackedUp bool `json:"backedUp,omitempty"`
	// Shared says that another Sync owns an identical Namespace.
	Shared bool `json:"shared,omitempty"`
	// Added says that the object is no part of the content that was last delivered whole,
	// and Updated that it changed with a change whose prune is undecided.
	Added   bool `json:"added,omitempty"`
	Updated bool `json:"updated,omitempty"`
	// Cleared says that the prune of which it is a part has passed as a whole,
	// and Approved that a person has allowed its deletion.
	Cleared  bool `json:"cleared,omitempty"`
	Approved bool `json:"approved,omitempty"`
	// StatusBefore is a digest of the status that it had when its spec changed, at ChangedAt.
	// They are set only for a status that names no generation.
	StatusBefore string    `json:"statusBefore,omitempty"`
	ChangedAt    time.Time `json:"changedAt,omitzero"`
	// Outcome is how a Job or a hook ended.
	Outcome Outcome `json:"outcome,omitempty"`
}

// Outcome is how a Job or a hook ended.
type Outcome string

// Outcomes.
const (
	// Running is for a Job that deletes itself, until its end is seen.
	Running  Outcome = "Running"
	Complete Outcome = "Complete"
	Failed   Outcome = "Failed"
)

type document struct {
	Format int `json:"format"`
	Header
	Objects  []record           `json:"objects"`
	Releases map[string]Release `json:"releases,omitempty"`
}

type record struct {
	v1alpha1.ObjectRef
	Entry
}

// CompareRefs orders references.
func CompareRefs(a, b v1alpha1.ObjectRef) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Group, b.Group), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

func encode(inv Inventory) ([]byte, error) {
	doc := document{Format: format, Header: inv.Header, Releases: inv.Releases}
	refs := slices.AppendSeq(make([]v1alpha1.ObjectRef, 0, len(inv.Entries)), maps.Keys(inv.Entries))
	slices.SortFunc(refs, CompareRefs)
	doc.Objects = slices.Grow(doc.Objects, len(refs))
	for _, ref := range refs {
		doc.Objects = append(doc.Objects, record{ref, inv.Entries[ref]})
	}
	plain, err := json.Marshal(doc)
	if err != nil {
		return nil, err
	}
	return secretstore.Pack(plain, maxBytes)
}

func decode(packed []byte) (Inventory, error) {
	plain, err := secretstore.Unpack(packed, maxBytes)
	if err != nil {
		return Inventory{}, err
	}
	var doc document
	// Another format may give the fields other types, and is then the better explanation.
	if err := json.Unmarshal(plain, &doc); err != nil && doc.Format <= format {
		return Inventory{}, err
	}
	if doc.Format != format {
		return Inventory{}, fmt.Errorf("this version of Nave cannot read format %d", doc.Format)
	}
	inv := Inventory{Header: doc.Header, Releases: doc.Releases, Entries: make(map[v1alpha1.ObjectRef]Entry, len(doc.Objects))}
	for _, r := range doc.Objects {
		if _, twice := inv.Entries[r.ObjectRef]; twice {
			return Inventory{}, fmt.Errorf("it lists %q twice", r.ObjectRef)
		}
		inv.Entries[r.ObjectRef] = r.Entry
	}
	return inv, nil
}
