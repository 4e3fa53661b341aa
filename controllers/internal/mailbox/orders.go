package mailbox

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/agentproto"
	"github.com/nave-gitops/nave/api/digest"
	"github.com/nave-gitops/nave/api/v1alpha1"
)

// A Posting is what the hub has for one target.
type Posting struct {
	// Keys are those of the agent that may have it.
	Keys       agentproto.PublicKeys
	Suspension *agentproto.Suspension
	// Order is nil if the agent is to keep what it has. It lacks its Epoch, its Secrets and its target's status.
	Order   *agentproto.Order
	Secrets agentproto.Secrets
}

type slot struct {
	// refused says that the agent is to stop working on the target.
	refused    bool
	keys       agentproto.PublicKeys
	suspension *agentproto.Suspension
	// order has the latest status, and reported says that this is the agent's.
	order    *agentproto.Order
	reported bool
	// digest is that of the Posting. Polls go by revision instead, since that tells nothing of secret values.
	digest, revision string
	activity         agentproto.Activity
}

// Post replaces what a target's agent is told. It returns the agent's last status for that order, or nil, and takes its activity.
func (s *Set) Post(target *v1alpha1.SyncTarget, p Posting) (*v1alpha1.SyncTargetStatus, agentproto.Activity, error) {
	b, own := s.lockSlot(target.Spec.ClusterName, client.ObjectKeyFromObject(target))
	defer b.mu.Unlock()
	activity := own.activity
	own.activity = agentproto.Activity{}
	if sum := digest.Of(p); own.digest != sum {
		order, err := own.follow(target, p)
		if err != nil {
			return nil, activity, err
		}
		own.reported = own.reported && order != nil && order.Epoch == own.order.Epoch
		own.refused, own.keys, own.suspension, own.order = false, p.Keys, p.Suspension, order
		own.digest, own.revision = sum, rand.Text()
		b.wake()
	}
	if !own.reported {
		return nil, activity, nil
	}
	return own.order.Target.Status.DeepCopy(), activity, nil
}

// follow completes the order of a Posting. While one order follows another, the agent has the last word on the status.
func (s *slot) follow(target *v1alpha1.SyncTarget, p Posting) (*agentproto.Order, error) {
	if p.Order == nil {
		return nil, nil
	}
	order := *p.Order
	order.Epoch, order.Target.Status = rand.Text(), *target.Status.DeepCopy()
	if last := s.order; last != nil && last.Target.UID == target.UID && last.ClusterID == order.ClusterID && s.keys == p.Keys {
		order.Epoch, order.Target.Status = last.Epoch, last.Target.Status
	}
	plain, err := json.Marshal(p.Secrets)
	if err == nil && string(plain) != "{}" {
		order.Sealed, err = p.Keys.Seal(plain)
	}
	return &order, err
}

// Refuse has a target's agent, if it has one, stop working on it.
func (s *Set) Refuse(target *v1alpha1.SyncTarget) {
	s.mu.Lock()
	_, hasAgent := s.boxes[target.Spec.ClusterName]
	s.mu.Unlock()
	if !hasAgent {
		return
	}
	b, own := s.lockSlot(target.Spec.ClusterName, client.ObjectKeyFromObject(target))
	defer b.mu.Unlock()
	if !own.refused {
		*own = slot{refused: true}
		b.wake()
	}
}

func (s *Set) lockSlot(cluster string, key types.NamespacedName) (*box, *slot) {
	s.mu.Lock()
	s.clusterOf[key] = cluster
	s.mu.Unlock()
	b := s.lock(cluster)
	if b.slots[key] == nil {
		b.slots[key] = &slot{}
	}
	return b, b.slots[key]
}

// Forget drops a target that is gone, or no longer an agent's.
func (s *Set) Forget(target types.NamespacedName) {
	s.mu.Lock()
	b := s.boxes[s.clusterOf[target]]
	delete(s.clusterOf, target)
	s.mu.Unlock()
	if b != nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.slots, target)
		b.wake()
	}
}

// Posted lists the targets of all agents.
func (s *Set) Posted() []types.NamespacedName {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.clusterOf))
}

// A Caller is an agent that has proved who it is.
type Caller struct {
	Cluster string
	Keys    agentproto.PublicKeys
}

// Collect returns an agent's orders, or nil if their tag is the known one. Changed is closed once it is worth calling again.
func (s *Set) Collect(c Caller, clusterID, known string) (_ *agentproto.Orders, tag string, changed <-chan struct{}, _ error) {
	b := s.lock(c.Cluster)
	defer b.mu.Unlock()
	// The list comes from the hub, so a target that this leader has yet to look at is not taken for one that is gone.
	targets := slices.DeleteFunc(s.Targets(c.Cluster), func(key types.NamespacedName) bool { return b.slots[key] != nil && b.slots[key].refused })
	slices.SortFunc(targets, func(a, b types.NamespacedName) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	orders := &agentproto.Orders{Entries: []agentproto.Entry{}, Probe: b.probe, Inquiries: slices.Sorted(maps.Keys(b.inquiries))}
	parts := append([]string{string(c.Keys), clusterID, b.probe}, orders.Inquiries...)
	for _, key := range targets {
		parts = append(parts, key.String(), cmp.Or(b.slots[key], &slot{}).revision)
	}
	if tag = `"` + digest.Of(parts) + `"`; tag == known {
		return nil, tag, b.changed, nil
	}
	for _, key := range targets {
		own := cmp.Or(b.slots[key], &slot{})
		entry := agentproto.Entry{Key: agentproto.Key(key), Suspension: own.suspension}
		if own.isFor(c) && own.order.ClusterID == clusterID {
			order := *own.order
			order.Target.Status.Inventory = nil // It is the bulk of a status, and each pass makes it anew.
			var err error
			if entry.Order, err = json.Marshal(&order); err != nil {
				return nil, "", nil, err
			}
		}
		orders.Entries = append(orders.Entries, entry)
	}
	return orders, tag, b.changed, nil
}

func (s *slot) isFor(c Caller) bool { return s != nil && s.order != nil && s.keys == c.Keys }

// Names reports whether one of an agent's orders names a Bundle.
func (s *Set) Names(c Caller, bundle types.NamespacedName) bool {
	b := s.lock(c.Cluster)
	defer b.mu.Unlock()
	if b.presence.ClusterID == "" {
		return false
	}
	for key, own := range b.slots {
		if own.isFor(c) && key.Namespace == bundle.Namespace && own.order.Target.Spec.Content.Bundle == bundle.Name &&
			own.order.ClusterID == b.presence.ClusterID {
			return true
		}
	}
	return false
}

// Receive takes an agent's reports. It ignores those on any target that is not in the agent's own box.
func (s *Set) Receive(c Caller, reports agentproto.Reports) {
	// A new leader may hear of what was repaired meanwhile before it has looked at the target.
	targets := sets.New(s.Targets(c.Cluster)...)
	for _, r := range reports.Items {
		if key := types.NamespacedName(r.Key); targets.Has(key) {
			b, _ := s.lockSlot(c.Cluster, key)
			b.mu.Unlock()
		}
	}
	b := s.lock(c.Cluster)
	defer b.mu.Unlock()
	if reports.Run == b.run && reports.Sequence <= b.sequence {
		return
	}
	b.run, b.sequence = reports.Run, reports.Sequence
	for _, r := range reports.Items {
		own := b.slots[types.NamespacedName(r.Key)]
		if own == nil || own.refused {
			continue
		}
		own.activity = own.activity.Then(r.Activity)
		if next := r.Status; next != nil && own.isFor(c) && r.Epoch == own.order.Epoch && next.ObservedGeneration <= own.order.Target.Generation {
			// An agent that has made no pass yet has no list of its own.
			if last := own.order.Target.Status; next.Inventory == nil && next.Content == last.Content && next.Objects == last.Objects {
				next.Inventory = last.Inventory
			}
			own.order.Target.Status, own.reported = *next, true
		}
		s.Reported(types.NamespacedName(r.Key))
	}
}
