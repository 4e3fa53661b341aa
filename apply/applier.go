// Package apply keeps the objects of one Sync on one cluster equal to a Set: it
// applies what changed, repairs or reports drift, prunes, and judges health.
//
// A pass is a pure diff of manifests, inventory and watches (diff.go, deletion.go),
// and the execution of its changes (execute.go, prune.go), with the hooks of Helm
// releases in between (hookrunner.go). Diff and DryRun make
// the same diff for an order that has not been given.
//
// A pass that finds nothing to do makes no request. A pass never waits: what it
// cannot finish is in its Report, and a watch event or Report.Next calls for the
// next one. An object is deleted only if the inventory lists it and it bears the
// owner's mark, and then only as package deletion decides.
package apply

import (
	"context"
	"errors"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/internal/dependents"
	"github.com/nave-gitops/nave/apply/internal/inventory"
	"github.com/nave-gitops/nave/apply/secretstore"
)

type ref = v1alpha1.ObjectRef

// UnconfirmedError means that an order would change what a later or different one
// left on the cluster, so it may come from a backup or a stale cache.
type UnconfirmedError struct {
	// Stale are the objects that the inventory lists and the order does not want.
	Stale []v1alpha1.ObjectRef
}

func (UnconfirmedError) Error() string { return "the cluster holds other content from another order" }

// Cluster is what an Applier needs of a connection.
type Cluster interface {
	dependents.Cluster
	// ID identifies the cluster.
	ID() string
	// Core has the cluster's own credentials, for inventories.
	Core() typedcorev1.CoreV1Interface
	// SecretVersions lists Secrets with those credentials, unless another Applier has within maxAge.
	SecretVersions(
		ctx context.Context, namespace, fieldSelector string, maxAge time.Duration,
	) (byName map[string]string, listed time.Time, err error)
	// Client speaks JSON as user, or with the cluster's own credentials if user is empty.
	Client(user string) (rest.Interface, error)
	// Watch subscribes to the objects of a resource that have the hub label.
	Watch(ctx context.Context, resource schema.GroupVersionResource) (Watch, error)
	// Retain ends the subscriptions to all other resources.
	Retain(resources []schema.GroupVersionResource)
	// Passes says how many passes of any Applier are under way on the cluster.
	Passes() int
	// Lock keeps the cluster's other Appliers from an object.
	Lock(object string) (unlock func())
}

// Watch knows the live objects of one resource. It may lag or miss some: an
// Applier reads an object before it concludes anything from a difference.
type Watch interface {
	Get(namespace, name string) (live Live, resourceVersion string, ok bool)
	LastSeen(namespace, name string) Live
	Observe(*unstructured.Unstructured)
	// Changes grows whenever Get may answer with another Live.
	Changes() uint64
	Verify(ctx context.Context, maxAge time.Duration) (verified time.Time, err error)
}

// Owner is a Sync of a hub. It holds no UID, so it survives a restore.
type Owner struct {
	Hub, Namespace, Sync string
}

// String returns the owner's mark.
func (o Owner) String() string { return o.Hub + "/" + o.Namespace + "/" + o.Sync }

func describeOwner(mark string) string {
	hub, sync, _ := strings.Cut(mark, "/")
	return "Sync " + sync + " of hub " + hub
}

// Applier makes passes for one owner on one cluster, and remembers the
// inventory between them. It is not safe for concurrent use.
type Applier struct {
	cluster Cluster
	owner   Owner
	user    string
	client  client

	inventory inventoryCache
	memory    memory
}

// Owner returns whose objects it applies.
func (a *Applier) Owner() Owner { return a.owner }

// New returns an Applier that makes its requests for objects as user, or with
// the cluster's own credentials if user is empty.
func New(cluster Cluster, owner Owner, user string) (*Applier, error) {
	c, err := cluster.Client(user)
	if err != nil {
		return nil, err
	}
	store := inventory.NewStore(cluster.Core(), owner.String())
	return &Applier{cluster: cluster, owner: owner, user: user, client: client{c}, inventory: inventoryCache{cluster: cluster, store: store}}, nil
}

// Pass works toward an order. Failures of single objects are in the Report; an
// error means that the inventory could not be used, or is
// an UnconfirmedError or an OtherHubError.
func (a *Applier) Pass(ctx context.Context, order Order) (Report, error) {
	if order.Spec.Remove != "" {
		order.Set = order.Set.forRemoval()
	}
	a.memory.follow(order, delivering)
	report, err := a.attempt(ctx, order)
	if errors.Is(err, secretstore.ErrChanged) {
		report, err = a.attempt(ctx, order)
	}
	return report, err
}

func (a *Applier) attempt(ctx context.Context, order Order) (Report, error) {
	report, err := a.pass(ctx, a.actorFor(order))
	if err != nil {
		a.inventory.checked = time.Time{} // A write that failed may still have happened.
		return Report{}, err
	}
	report.due(a.inventory.checked.Add(order.interval()))
	return report, nil
}

func (a *Applier) actorFor(order Order) *actor {
	p := policy{order: &order, mark: ownerMark(a.owner.String()), tenant: a.user != "", clusterID: a.cluster.ID(), started: time.Now()}
	return &actor{p, a.cluster, a.client}
}
