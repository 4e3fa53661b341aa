package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nave-gitops/nave/api/agentproto"
	"github.com/nave-gitops/nave/api/digest"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/secretstore"
)

const (
	recordKind secretstore.Kind = agentproto.OrderSecrets
	// recordFormat is the version of the encoding: gzip of a JSON document.
	recordFormat   = 1
	maxRecordBytes = 512 << 20
)

// A record is the last order that was begun for a target, with all that it takes to keep the cluster so.
type record struct {
	Format int    `json:"format"`
	Order  *order `json:"order"`
	// Bundle has its parts. A removal has none.
	Bundle []v1alpha1.BundleSpec `json:"bundle,omitempty"`
	// Suspension is the one that was last heard of. Its time is by this machine's clock.
	Suspension *agentproto.Suspension `json:"suspension,omitempty"`
}

// newRecord leaves out what holds only while the hub stands behind the order.
func newRecord(o *order, parts []v1alpha1.BundleSpec) *record {
	kept := &order{Order: o.Order, Secrets: o.Secrets}
	kept.Epoch, kept.Target.Annotations, kept.Target.Status = "", nil, v1alpha1.SyncTargetStatus{}
	return &record{Format: recordFormat, Order: kept, Bundle: parts}
}

// id tells it from another without reading its Bundle, which the order names by its content.
func (r *record) id() string {
	if r == nil {
		return ""
	}
	return digest.Of(record{Order: r.Order, Suspension: r.Suspension})
}

func (r *record) encode() ([]byte, error) {
	plain, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	return secretstore.Pack(plain, maxRecordBytes)
}

func decodeRecord(packed []byte) (*record, error) {
	plain, err := secretstore.Unpack(packed, maxRecordBytes)
	if err != nil {
		return nil, err
	}
	var raw struct {
		Format int             `json:"format"`
		Order  json.RawMessage `json:"order"`
	}
	r := &record{}
	// The parser's own error can quote a password.
	switch {
	case json.Unmarshal(plain, &raw) == nil && raw.Format > recordFormat:
		return nil, fmt.Errorf("this version of Nave cannot read format %d", raw.Format)
	case json.Unmarshal(plain, r) != nil, r.Format != recordFormat, r.Order == nil:
		return nil, errors.New("it is damaged")
	}
	// After a downgrade, the order may hold what this agent would overlook.
	_, err = agentproto.DecodeOrder(raw.Order)
	return r, err
}

// loadRecords leaves out those that it cannot read. The hub's next order replaces them.
func loadRecords(ctx context.Context, core typedcorev1.CoreV1Interface) (records []*record, _ error) {
	all, err := recordKind.All(ctx, core)
	if err != nil {
		return nil, fmt.Errorf("reading the stored orders: %w", err)
	}
	for name, packed := range all {
		if r, err := decodeRecord(packed); err != nil {
			log.FromContext(ctx).Error(err, "Cannot read a stored order, so its objects are left as they are until the hub gives another", "Secret", name)
		} else {
			records = append(records, r)
		}
	}
	return records, nil
}

// A recordStore holds one target's record. It is not safe for concurrent use.
type recordStore struct {
	store *secretstore.Store
	// saved is the id of what the cluster has.
	saved string
}

func newRecordStore(core typedcorev1.CoreV1Interface, target types.NamespacedName, found *record) *recordStore {
	return &recordStore{secretstore.New(core, recordKind, target.String()), found.id()}
}

// save writes a record, unless the cluster has it.
func (s *recordStore) save(ctx context.Context, r *record) error {
	id := r.id()
	if id == s.saved {
		return nil
	}
	packed, err := r.encode()
	if err != nil {
		return fmt.Errorf("the order cannot be kept on the cluster: %w", err)
	}
	s.saved = "" // A write that fails may still have happened.
	if err = s.store.Write(ctx, packed); errors.Is(err, secretstore.ErrChanged) {
		// Only this agent writes it, so what is there is its own from before a restart. Reading it learns its version.
		if _, err = s.store.Read(ctx); err == nil || s.store.Exists() {
			err = s.store.Write(ctx, packed)
		}
	}
	if err == nil {
		s.saved = id
	}
	return err
}

func (s *recordStore) delete(ctx context.Context) error {
	if _, err := s.store.Read(ctx); err != nil && !s.store.Exists() {
		return err
	}
	return s.store.Delete(ctx)
}
