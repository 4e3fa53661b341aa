package mailbox

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nave-gitops/nave/api/agentproto"
	"github.com/nave-gitops/nave/api/v1alpha1"
)

var shop = Caller{Cluster: "shop", Keys: "keys"}

func targetOn(cluster string) *v1alpha1.SyncTarget {
	return &v1alpha1.SyncTarget{
		ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: "web." + cluster, UID: "uid", Generation: 2},
		Spec:       v1alpha1.SyncTargetSpec{ClusterName: cluster},
	}
}

func newSet() *Set {
	return NewSet(Options{
		Targets: func(cluster string) []types.NamespacedName {
			return []types.NamespacedName{{Namespace: "a", Name: "web." + cluster}}
		},
		Reported: func(types.NamespacedName) {}, PresenceChanged: func(string) {},
	})
}

// post leaves an order, or only a placeholder, and returns the status that was reported for it.
func post(t *testing.T, s *Set, target *v1alpha1.SyncTarget, order bool) *v1alpha1.SyncTargetStatus {
	t.Helper()
	p := Posting{Keys: shop.Keys}
	if order {
		p.Order = &agentproto.Order{ClusterID: "id", Target: *target}
	}
	reported, _, err := s.Post(target, p)
	if err != nil {
		t.Fatal(err)
	}
	return reported
}

func collect(t *testing.T, s *Set, c Caller, clusterID string) (entries []agentproto.Entry, epoch string) {
	t.Helper()
	orders, _, _, err := s.Collect(c, clusterID, "")
	if err != nil {
		t.Fatal(err)
	}
	if len(orders.Entries) > 0 {
		order, _ := agentproto.DecodeOrder(orders.Entries[0].Order) // Without one, there is no epoch.
		epoch = order.Epoch
	}
	return orders.Entries, epoch
}

func TestANewLeaderNamesEveryTargetBeforeItHasAnOrderForIt(t *testing.T) {
	s, target := newSet(), targetOn("shop")
	if entries, epoch := collect(t, s, shop, "id"); len(entries) != 1 || epoch != "" {
		t.Errorf("before the first order: %v", entries)
	}
	post(t, s, target, true)
	for name, c := range map[string]struct {
		caller    Caller
		clusterID string
		given     bool
	}{
		"the agent": {shop, "id", true}, "other keys": {Caller{"shop", "new"}, "id", false}, "another cluster": {shop, "rebuilt", false},
	} {
		if entries, epoch := collect(t, s, c.caller, c.clusterID); len(entries) != 1 || (epoch != "") != c.given {
			t.Errorf("%s gets %v", name, entries)
		}
	}
	s.Refuse(target)
	if entries, _ := collect(t, s, shop, "id"); len(entries) != 0 {
		t.Errorf("once it is refused: %v", entries)
	}
}

func TestOnlyTheLatestStatusForTheStandingOrderCounts(t *testing.T) {
	s, target := newSet(), targetOn("shop")
	post(t, s, target, true)
	_, epoch := collect(t, s, shop, "id")
	send := func(from Caller, sequence int64, epoch string, generation int64, objects int32) {
		status := &v1alpha1.SyncTargetStatus{Objects: objects, CommonStatus: v1alpha1.CommonStatus{ObservedGeneration: generation}}
		report := agentproto.Report{Key: agentproto.Key{Namespace: "a", Name: "web.shop"}, Epoch: epoch, Status: status}
		s.Receive(from, agentproto.Reports{Run: "run", Sequence: sequence, Items: []agentproto.Report{report}})
	}
	_, before, _, _ := s.Collect(shop, "id", "")
	send(shop, 2, epoch, 2, 1)
	send(shop, 1, epoch, 2, 2)                         // It was delayed.
	send(shop, 3, "earlier", 2, 3)                     // It rests on a status that the hub has replaced.
	send(shop, 4, epoch, 3, 4)                         // No such order was given.
	send(Caller{"factory", shop.Keys}, 5, epoch, 2, 5) // It is not that agent's target.
	if got := post(t, s, target, true); got == nil || got.Objects != 1 {
		t.Errorf("the status is %+v", got)
	}
	if orders, _, _, _ := s.Collect(shop, "id", before); orders != nil {
		t.Error("a report has the agent fetch its orders again")
	}

	// The hub writes a status of its own while it gives no order.
	post(t, s, target, false)
	if got := post(t, s, target, true); got != nil {
		t.Errorf("after a gap, the status is still %+v", got)
	}
	if _, next := collect(t, s, shop, "id"); next == epoch {
		t.Error("the epoch has stayed over a gap")
	}
}

func TestAnAgentIsSilentOnceNoPollHasWaitedForAWhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSet()
		defer s.Close("shop")
		want := func(after time.Duration, state string) {
			t.Helper()
			time.Sleep(after)
			synctest.Wait()
			p := s.Expect("shop", shop.Keys, "")
			if got := map[[2]bool]string{{}: "awaited", {true, false}: "connected", {false, true}: "silent"}[[2]bool{p.Connected, p.Silent}]; got != state {
				t.Errorf("it is %s, want %s", got, state)
			}
		}
		hear := func(clusterID string) (func(), error) {
			return s.Heartbeat("shop", shop.Keys, "id", agentproto.Heartbeat{ClusterID: clusterID})
		}
		want(0, "awaited")
		want(39*time.Second, "awaited")
		want(time.Second, "silent")

		endStalled, _ := hear("id")
		want(30*time.Second, "connected")
		end, _ := hear("id")
		endStalled()
		want(24*time.Second, "connected")
		if _, err := hear("clone"); !errors.Is(err, ErrOtherCluster) {
			t.Errorf("a clone is told %v", err)
		}
		end()
		want(14*time.Second, "connected")
		want(time.Second, "silent")
	})
}

func TestRepairsThatAreReportedBeforeANewLeaderHasPostedAreKept(t *testing.T) {
	s, target := newSet(), targetOn("shop")
	s.Receive(shop, agentproto.Reports{Run: "1", Items: []agentproto.Report{
		{Key: agentproto.Key{Namespace: target.Namespace, Name: target.Name}, Activity: agentproto.Activity{Repaired: 3}},
	}})
	if _, activity, err := s.Post(target, Posting{Keys: shop.Keys}); err != nil || activity.Repaired != 3 {
		t.Errorf("got %+v, %v", activity, err)
	}
}
