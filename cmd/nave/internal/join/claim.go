package join

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
)

// claim is the evidence of which accounts on a spoke are one registration's to revoke.
type claim struct {
	owner owner
	// token is the UID of the account whose token the hub stores for the registration.
	token types.UID
	// presumed says that the hub has no such token, but that the spoke is the registration's.
	presumed bool
	// registered are the names of the hub's other SpokeClusters.
	registered sets.Set[string]
	// users names, by account, the hub's other SpokeClusters that have a token of it.
	users map[types.UID]string
	// hubs is how many other hubs have inventories on the spoke.
	hubs int
}

// partition returns the registration's own accounts, and says why others that may
// have tokens of it must stay.
func (c claim) partition(all []account) (own []account, kept []string) {
	// A hub with an account of its own needs none of those without a hub.
	provided := sets.New[string]()
	for _, a := range all {
		if a.owner.hub != "" && !c.covers(a) && a.owner.hub != c.owner.hub {
			provided.Insert(a.owner.hub)
		}
	}
	for _, a := range all {
		switch reason := c.objection(a, c.hubs > provided.Len()); {
		case reason != "":
			kept = append(kept, fmt.Sprintf("the ServiceAccount %s stays and its tokens are not revoked, since %s; "+
				"to revoke them, run on the spoke: kubectl delete serviceaccount -n %s %s", a, reason, spokeNamespace, a.name))
		case c.covers(a):
			own = append(own, a)
		}
	}
	return own, kept
}

func (c claim) hasToken(a account) bool { return a.uid != "" && a.uid == c.token }

// covers reports whether the registration has, or had, tokens of an account.
func (c claim) covers(a account) bool {
	switch {
	case a.foreign:
		return false
	case c.hasToken(a):
		// This also holds for a hub that was restored into a new cluster.
		return true
	case a.owner == owner{}:
		return c.presumed || a.uid == ""
	case a.owner.hub != "" && a.owner.hub == c.owner.hub:
		// The SpokeCluster may have been deleted, and the cluster joined under another name.
		return !c.registered.Has(a.owner.cluster)
	}
	return a.owner == owner{cluster: c.owner.cluster}
}

// objection says who else may depend on an account that may have tokens of the registration.
func (c claim) objection(a account, otherHub bool) string {
	unowned := a.owner == owner{}
	switch {
	case a.foreign && c.hasToken(a):
		return "nave join did not make it"
	case a.foreign || a.uid == "":
		return ""
	case !c.covers(a) && !unowned && a.owner.cluster == c.owner.cluster:
		return "it was made for another hub, or for this one before it was rebuilt"
	case !c.covers(a) && !unowned:
		return ""
	case c.users[a.uid] != "":
		return "the SpokeCluster " + c.users[a.uid] + " uses it"
	case !c.covers(a):
		return "this hub has no record of it"
	case otherHub && (unowned || a.owner.hub == "" && !c.hasToken(a)):
		return "another hub may use it: the spoke has inventories of Syncs that this hub lacks"
	}
	return ""
}

// claimOn gathers the evidence about a spoke's accounts.
func (r *record) claimOn(ctx context.Context, s *spoke, all []account) (claim, error) {
	c := claim{owner: owner{cluster: r.name}, token: r.account.UID, users: map[types.UID]string{}}
	c.registered = sets.New[string]()
	c.presumed = c.token == "" && r.known().ID == s.id && !r.foreign()
	// Who may not read it gets an account like an export's, which the controller marks.
	system, err := r.hub.Builtin.Core.Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
	if err == nil {
		c.owner.hub = string(system.UID)
	} else if !apierrors.IsForbidden(err) {
		return c, hub.Explain(err)
	}
	if len(all) == 0 {
		return c, nil
	}
	for _, other := range r.others {
		c.registered.Insert(other.Name)
		if id := other.Known().ID; other.Spec.KubeconfigRef == nil || id != "" && id != s.id {
			continue
		}
		stored, err := readCredentials(ctx, r.hub, other.Spec)
		if err != nil && !apierrors.IsForbidden(err) {
			return c, err
		}
		c.users[stored.account.UID] = other.Name
	}
	if slices.ContainsFunc(all, func(a account) bool { return a.uid != "" && a.owner.hub == "" }) {
		c.hubs, err = r.countOtherHubs(ctx, s)
		return c, err
	}
	return c, nil
}

func (r *record) countOtherHubs(ctx context.Context, s *spoke) (int, error) {
	inventories, err := s.inventories(ctx)
	if err != nil || len(inventories) == 0 {
		return 0, err
	}
	var syncs v1alpha1.SyncList
	// To whoever may not list Syncs, every inventory is another hub's, so the account stays.
	err = r.hub.List(ctx, &syncs, client.InNamespace(metav1.NamespaceAll))
	if err != nil && !apierrors.IsForbidden(err) {
		return 0, err
	}
	here := sets.New[string]()
	for _, sync := range syncs.Items {
		here.Insert(sync.Namespace + "/" + sync.Name)
	}
	return otherHubs(inventories, here.Has), nil
}

// otherHubs counts the hubs besides this one among the owners of inventories. The
// command line does not know this hub's name, so that shows only in a Sync that is here.
func otherHubs(owners []string, isHere func(sync string) bool) int {
	names, thisHub := sets.New[string](), 0
	for _, owner := range owners {
		name, sync, _ := strings.Cut(owner, "/")
		names.Insert(name)
		if isHere(sync) {
			thisHub = 1
		}
	}
	return names.Len() - thisHub
}

// inventories returns the owner of each, as "HUB/NAMESPACE/SYNC".
func (s *spoke) inventories(ctx context.Context) (owners []string, _ error) {
	heads := metav1.ListOptions{FieldSelector: "type=nave.dev/inventory"}
	secrets, err := s.client.Core.Secrets(spokeNamespace).List(ctx, heads)
	if err != nil {
		return nil, s.explain(err)
	}
	for _, secret := range secrets.Items {
		owners = append(owners, secret.Annotations[v1alpha1.OwnerAnnotation])
	}
	return owners, nil
}
