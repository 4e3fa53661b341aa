package inventory

import (
	"context"
	"fmt"
	"maps"
	"slices"

	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/secretstore"
)

const (
	// Namespace holds the inventories on every spoke.
	Namespace = secretstore.Namespace
	// Kind names their Secrets.
	Kind secretstore.Kind = "inventory"
)

// Store reads and writes one owner's inventory. It is not safe for concurrent use.
type Store struct{ *secretstore.Store }

// NewStore returns the Store of an owner.
func NewStore(core typedcorev1.CoreV1Interface, owner string) *Store {
	return &Store{secretstore.New(core, Kind, owner)}
}

// Load reads the inventory. It is empty only if the spoke says that there is none.
func (s *Store) Load(ctx context.Context) (Inventory, error) {
	packed, err := s.Read(ctx)
	if err != nil {
		return Inventory{}, err
	}
	if !s.Exists() {
		return Inventory{Entries: map[v1alpha1.ObjectRef]Entry{}}, nil
	}
	return open(s.Name(), packed)
}

// All reads every inventory on the spoke.
func All(ctx context.Context, core typedcorev1.CoreV1Interface) (all []Inventory, _ error) {
	byName, err := Kind.All(ctx, core)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		inv, err := open(name, byName[name])
		if err != nil {
			return nil, err
		}
		all = append(all, inv)
	}
	return all, nil
}

func open(name string, packed []byte) (Inventory, error) {
	inv, err := decode(packed)
	if err != nil {
		return inv, fmt.Errorf("the inventory in Secret %s/%s cannot be read (deleting it makes Nave adopt the objects anew): %w", Namespace, name, err)
	}
	return inv, nil
}

// Save replaces the inventory.
func (s *Store) Save(ctx context.Context, inv Inventory) error {
	packed, err := encode(inv)
	if err != nil {
		return fmt.Errorf("writing the inventory: %w", err)
	}
	return s.Write(ctx, packed)
}
