package inventory

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/secretstore"
	"github.com/nave-gitops/nave/e2e/local"
)

// largeInventory is the number of objects that need several Secrets.
const largeInventory = 10000

// spoke is a real API server, on which each subtest is an owner.
type spoke struct {
	*testing.T
	core typedcorev1.CoreV1Interface
}

func TestStore(t *testing.T) {
	plane, err := local.Start(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(plane.Close)
	cluster, err := plane.NewCluster(t.Context(), "spoke", local.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for name, test := range map[string]func(spoke){
		"splits a large inventory and leaves no part behind": splitsAndJoins,
		"refuses a writer that is behind":                    comparesAndSwaps,
		"takes a failed read for no empty inventory":         failsWhole,
	} {
		t.Run(name, func(t *testing.T) { test(spoke{t, typedcorev1.NewForConfigOrDie(cluster.Config())}) })
	}
}

func splitsAndJoins(s spoke) {
	store := s.open()
	for _, objects := range []int{1, largeInventory, largeInventory, 1, largeInventory} {
		inv := s.inventory(objects)
		s.want(nil, store.Save(s.Context(), inv))
		s.wantStored(inv)
		if n := len(s.secrets()); n != 1+len(s.parts()) || (n > 2) != (objects == largeInventory) {
			s.Errorf("%d objects are in %d Secrets, of which the head names %d", objects, n, len(s.parts()))
		}
	}
	all, err := All(s.Context(), s.core)
	s.want(nil, err)
	sizes := map[string]int{}
	for _, inv := range all {
		sizes[inv.Owner] = len(inv.Entries)
	}
	if sizes[s.Name()] != largeInventory {
		s.Errorf("the sizes of all inventories are %v, want %d for this one", sizes, largeInventory)
	}

	s.want(nil, s.open().Delete(s.Context()))
	if left := len(s.secrets()); left > 0 || s.open().Exists() {
		s.Errorf("%d Secrets are left", left)
	}
}

func comparesAndSwaps(s spoke) {
	ctx := s.Context()
	for _, objects := range []int{1, 1, largeInventory} { // The first creates it.
		winner, loser, inv := s.open(), s.open(), s.inventory(objects)
		s.want(nil, loser.Check(ctx))
		s.want(nil, winner.Save(ctx, inv))
		s.want(nil, winner.Check(ctx))
		s.want(secretstore.ErrChanged, loser.Check(ctx))
		s.want(secretstore.ErrChanged, loser.Save(ctx, s.inventory(objects)))
		if loser.Exists() {
			s.want(secretstore.ErrChanged, loser.Delete(ctx))
		}
		s.wantStored(inv)
	}
	winner, loser := s.open(), s.open()
	s.want(nil, winner.Delete(ctx))
	s.want(secretstore.ErrChanged, loser.Check(ctx))
	s.want(secretstore.ErrChanged, loser.Save(ctx, s.inventory(1)))
}

func failsWhole(s spoke) {
	store := s.open()
	s.want(nil, store.Save(s.Context(), s.inventory(largeInventory)))
	expired, cancel := context.WithTimeout(s.Context(), 0)
	defer cancel()
	_, err := store.Load(expired)
	s.want(context.DeadlineExceeded, err)

	part := s.parts()[0]
	s.want(nil, s.core.Secrets(Namespace).Delete(s.Context(), part, metav1.DeleteOptions{}))
	if _, err := store.Load(s.Context()); err == nil || !strings.Contains(err.Error(), part) {
		s.Errorf("without a part, Load gives the error %v, want one that names it", err)
	}
	if _, err := All(s.Context(), s.core); err == nil {
		s.Error("without a part, All succeeds")
	}
	s.want(nil, store.Delete(s.Context()))
}

// inventory has random entries, which compress badly.
func (s spoke) inventory(objects int) Inventory {
	inv := Inventory{Header: Header{Owner: s.Name()}, Entries: map[v1alpha1.ObjectRef]Entry{}}
	for range objects {
		ref := v1alpha1.ObjectRef{Kind: "ConfigMap", Namespace: rand.Text(), Name: rand.Text() + rand.Text() + rand.Text()}
		inv.Entries[ref] = Entry{Version: "v1", UID: types.UID(rand.Text()), Digest: rand.Text(), Fingerprint: rand.Text()}
	}
	return inv
}

func (s spoke) open() *Store {
	s.Helper()
	store := NewStore(s.core, s.Name())
	_, err := store.Load(s.Context())
	s.want(nil, err)
	return store
}

// parts returns the Secrets that the head names.
func (s spoke) parts() []string {
	s.Helper()
	head, err := s.core.Secrets(Namespace).Get(s.Context(), Kind.Name(s.Name()), metav1.GetOptions{})
	s.want(nil, err)
	return strings.Fields(string(head.Data["parts"]))
}

func (s spoke) secrets() (own []corev1.Secret) {
	s.Helper()
	list, err := s.core.Secrets(Namespace).List(s.Context(), metav1.ListOptions{})
	s.want(nil, err)
	for _, secret := range list.Items {
		if secret.Annotations[v1alpha1.OwnerAnnotation] == s.Name() {
			own = append(own, secret)
		}
	}
	return own
}

func (s spoke) wantStored(want Inventory) {
	s.Helper()
	got, err := NewStore(s.core, s.Name()).Load(s.Context())
	if s.want(nil, err); got.Header != want.Header || !maps.Equal(got.Entries, want.Entries) {
		s.Fatalf("the spoke has another inventory, of %d objects, than the one of %d that was saved", len(got.Entries), len(want.Entries))
	}
}

func (s spoke) want(want, got error) {
	s.Helper()
	if !errors.Is(got, want) {
		s.Fatalf("got the error %v, want %v", got, want)
	}
}
