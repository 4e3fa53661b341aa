package lease

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationv1client "k8s.io/client-go/kubernetes/typed/coordination/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// memoryLeases holds one Lease, so that the clock can be the test's.
type memoryLeases struct {
	coordinationv1client.LeaseInterface
	mu       sync.Mutex
	lease    *coordinationv1.Lease
	revision int
	// strict refuses an update of an outdated copy.
	strict bool
}

func (m *memoryLeases) Get(context.Context, string, metav1.GetOptions) (*coordinationv1.Lease, error) {
	lease, _ := m.read()
	if lease == nil {
		return nil, apierrors.NewNotFound(coordinationv1.Resource("leases"), "nave")
	}
	return lease, nil
}

func (m *memoryLeases) Create(
	_ context.Context, l *coordinationv1.Lease, _ metav1.CreateOptions,
) (*coordinationv1.Lease, error) {
	return m.store(l), nil
}

func (m *memoryLeases) Update(
	_ context.Context, l *coordinationv1.Lease, _ metav1.UpdateOptions,
) (*coordinationv1.Lease, error) {
	if stored, _ := m.read(); m.strict && stored.ResourceVersion != l.ResourceVersion {
		return nil, apierrors.NewConflict(coordinationv1.Resource("leases"), "nave", errors.New("it has changed"))
	}
	return m.store(l), nil
}

func (m *memoryLeases) read() (_ *coordinationv1.Lease, writes int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.lease.DeepCopy(), m.revision
}

func (m *memoryLeases) store(lease *coordinationv1.Lease) *coordinationv1.Lease {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.revision++
	m.lease = lease.DeepCopy()
	m.lease.ResourceVersion = strconv.Itoa(m.revision)
	return m.lease.DeepCopy()
}

func (m *memoryLeases) wantHolder(t *testing.T, want string) {
	t.Helper()
	if lease, _ := m.read(); *lease.Spec.HolderIdentity != want {
		t.Errorf("the holder is %q, want %q", *lease.Spec.HolderIdentity, want)
	}
}

func TestOnlyAVersionThatGoesBackIsARestore(t *testing.T) {
	after100 := map[string]bool{"100": false, "101": false, "1000": false, "99": true, "opaque": false}
	for version, restored := range after100 {
		hub := &memoryLeases{revision: 99}
		var told error
		c := &Client{LeaseInterface: hub, onRestored: func(err error) { told = err }}
		lease, err := c.Create(t.Context(), &coordinationv1.Lease{}, metav1.CreateOptions{})
		if err != nil {
			t.Fatal(err)
		}
		hub.lease.ResourceVersion, hub.revision = version, 2000
		_, readErr := c.Get(t.Context(), "nave", metav1.GetOptions{})
		_, writeErr := c.Update(t.Context(), lease, metav1.UpdateOptions{})
		for _, err := range []error{told, readErr, writeErr} {
			if errors.Is(err, ErrRestored) != restored {
				t.Errorf("from version 100 to %s: got %v, want a restore: %t", version, err, restored)
			}
		}
		if wrote := hub.revision > 2000; wrote == restored {
			t.Errorf("from version 100 to %s: the Lease was written: %t", version, wrote)
		}
	}
}

func startHeartbeat(t *testing.T, hub *memoryLeases) (_ *Client, stop func()) {
	t.Helper()
	c := &Client{LeaseInterface: hub, duration: 15 * time.Second}
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		if err := NewHeartbeat(c).Start(ctx); err != nil {
			t.Error(err)
		}
	}()
	return c, func() {
		cancel()
		synctest.Wait()
	}
}

func TestAHeartbeatRenewsEveryFiveSecondsAndReleases(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hub := &memoryLeases{}
		_, stop := startHeartbeat(t, hub)
		time.Sleep(59 * time.Second)
		hub.wantHolder(t, Unelected)
		if _, writes := hub.read(); writes != 12 {
			t.Errorf("%d writes in a minute, want 12", writes)
		}
		stop()
		hub.wantHolder(t, "")
	})
}

func TestAHeartbeatLeavesTheLeaseToALeaderThatRenews(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hub := &memoryLeases{}
		leaders := &coordinationv1.Lease{Spec: coordinationv1.LeaseSpec{HolderIdentity: new("leader")}}
		hub.store(leaders)
		_, stop := startHeartbeat(t, hub)
		defer stop()
		for range 30 {
			time.Sleep(2 * time.Second)
			hub.wantHolder(t, "leader")
			hub.store(leaders)
		}
		time.Sleep(21 * time.Second)
		hub.wantHolder(t, Unelected)
	})
}

func TestAHeartbeatGivesWayToALeaderThatComesLater(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hub := &memoryLeases{strict: true}
		_, stop := startHeartbeat(t, hub)
		defer stop()
		time.Sleep(11 * time.Second)
		hub.store(&coordinationv1.Lease{Spec: coordinationv1.LeaseSpec{HolderIdentity: new("leader")}})
		time.Sleep(10 * time.Second)
		hub.wantHolder(t, "leader")
	})
}

func TestTheLeaseSaysSinceWhenWorkIsStuck(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hub := &memoryLeases{}
		c, stop := startHeartbeat(t, hub)
		defer stop()
		for _, step := range []struct {
			since time.Time
			want  string
		}{{time.Unix(60, 0), "1970-01-01T00:01:00Z"}, {time.Time{}, ""}} {
			c.SetStuckSince(step.since)
			time.Sleep(6 * time.Second)
			if lease, _ := hub.read(); lease.Annotations[v1alpha1.StuckAnnotation] != step.want {
				t.Errorf("the annotations are %v, want %q", lease.Annotations, step.want)
			}
		}
	})
}
