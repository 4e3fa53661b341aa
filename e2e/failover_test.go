package e2e

import (
	"errors"
	"flag"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nave-gitops/nave/e2e/internal/harness"
)

var timed = flag.Bool("failover.timed", false, "fail if a failover takes longer than promised; for a quiet machine")

const (
	elected = "--leader-elect=true"
	// longLease outlasts any test. Its holder cannot lose it to a busy machine,
	// and nobody else gets it unless it is released.
	longLease = "--leader-elect-lease-duration=1h"

	defaultLease = 15 * time.Second
	leaseHolder  = "spec.holderIdentity"
)

// election is a relay, and the replica that holds the Lease.
type election struct {
	*relay
	leader *harness.Controller
	lease  harness.Object
}

func TestElection(t *testing.T) {
	f := harness.NewFleet(t, harness.Options{Spokes: 1, Dialled: true})
	f.Controller.Stop()
	for _, c := range []struct {
		name  string
		flags []string
		test  func(election)
	}{
		{"a standby writes nothing and takes over warm", []string{longLease}, testWarmStandby},
		{"a shutdown finishes the apply and releases the Lease", []string{longLease}, testCleanShutdown},
		{"a standby finishes the apply of a killed leader", nil, testKilledLeader},
		{"a leader frozen past its Lease writes nothing and exits", nil, testFrozenLeader},
		{"a leader outlasts a short outage of the hub", []string{longLease}, testShortHubOutage},
		{"a leader exits in a long outage of the hub", nil, testLongHubOutage},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := f.For(t)
			leader := f.NewReplica(append(c.flags, elected)...)
			waitMetric(f, leader, 1, "nave_leader")
			r := newRelay(t, f)
			c.test(election{r, leader, f.Hub.Object("Lease", harness.Namespace, "nave")})
			// If it stayed, the next case's prunes would wait for a fetch of its source, and could take a second order.
			r.Remove()
			r.WaitGone()
		})
	}
}

// standby returns a replica that is ready, and has seen the leader's Lease.
func (e election) standby() *harness.Controller {
	e.t.Helper()
	since := e.f.Hub.Mark()
	standby := e.f.NewReplica(elected, longLease)
	e.f.Eventually(func() error {
		if len(since().Where(standby.Sent).Verb("get").Where(forLease)) == 0 {
			return errors.New("the standby has not read the Lease")
		}
		return nil
	})
	return standby
}

func forLease(r harness.Request) bool { return r.Resource == "leases" }

func (e election) transitions() float64 {
	e.t.Helper()
	n, err := strconv.ParseFloat(e.lease.Value("spec.leaseTransitions"), 64)
	if err != nil {
		e.t.Fatal(err)
	}
	return n
}

func (e election) took(what string, began time.Time, promised time.Duration) {
	e.t.Helper()
	took := time.Since(began).Round(10 * time.Millisecond)
	if e.t.Logf("%s took %s; the promise is %s", what, took, promised); *timed && took > promised {
		e.t.Errorf("%s was too slow", what)
	}
}

func testWarmStandby(e election) {
	f, changes, sinceStart := e.f, e.transitions(), e.f.Hub.Mark()
	standby := e.standby()
	e.paint("blue")
	e.converges()
	e.repairs()
	e.Settle()
	sent := sinceStart().Where(standby.Sent)
	sent.Writes().WantNone(e.t)
	if len(sent.Verb("watch")) == 0 {
		e.t.Error("the standby watches nothing")
	}
	if m := standby.Metrics(); m.Has("nave_spoke_responses_total") || m.Has("nave_sync_ready") {
		e.t.Error("the standby has reached a spoke, or reports on the fleet")
	}
	waitMetric(f, standby, 0, "nave_leader")
	waitMetric(f, standby, changes, "nave_leader_changes_total")
	waitMetric(f, e.leader, changes, "nave_leader_changes_total")

	e.colour = "green"
	e.Source.Commit(e.files()) // Only a new leader fetches unasked.
	sinceStop, stopped := f.Hub.Mark(), time.Now()
	e.leader.Stop()
	e.waitPainted(e.spoke)
	e.took("delivery after a clean shutdown", stopped, 3*time.Second)
	e.converges()
	e.repairs()
	sinceStop().Where(standby.Sent).Verb("list", "watch").WantNone(e.t)
	waitMetric(f, standby, 1, "nave_leader")
	waitMetric(f, standby, changes+1, "nave_leader_changes_total")
	waitMetric(f, standby, 1, "nave_sync_ready", "sync", e.Name)
}

func testCleanShutdown(e election) {
	holder := e.lease.Value(leaseHolder)
	release := e.paintHalfway("blue")
	stopped := e.leader.BeginStop()
	e.f.Eventually(func() error {
		if !strings.Contains(e.leader.Log(), "waiting for all workers to finish") {
			return errors.New("the leader has not begun to stop")
		}
		return nil
	})
	e.lease.WantValue(leaseHolder, holder)
	release()
	stopped()
	e.lease.WantValue(leaseHolder, "")
	if err := e.painted(e.spoke); err != nil {
		e.t.Errorf("the leader left its work undone: %v", err)
	}
	e.Target(e.spoke).Wait(harness.Ready)

	since := e.spoke.Mark()
	e.leader.Start()
	e.Settle()
	e.converges()
	since().Writes().WantNone(e.t)
}

func testKilledLeader(e election) {
	standby, changes := e.standby(), e.transitions()
	release := e.paintHalfway("blue")
	killed := time.Now()
	e.leader.Kill()
	// The held apply must die with its sender, whenever the proxy learns of that.
	e.proxy.Cut()
	e.proxy.Mend()
	release()
	e.waitPainted(e.spoke)
	e.took("finishing the apply of a killed leader", killed, defaultLease+5*time.Second)
	e.converges()
	waitMetric(e.f, standby, 1, "nave_leader")
	waitMetric(e.f, standby, changes+1, "nave_leader_changes_total")

	// This prunes what the killed leader created.
	e.paint("green")
	e.converges()
}

func testFrozenLeader(e election) {
	standby := e.standby()
	release := e.paintHalfway("blue")
	e.leader.Freeze()
	release() // It will wake to the answer, with the last stage still to be made blue.
	waitMetric(e.f, standby, 1, "nave_leader")
	e.paint("green")
	e.converges()
	e.Settle()
	successor, changes := e.lease.Value(leaseHolder), e.transitions()

	onHub, onSpoke := e.f.Hub.Mark(), e.spoke.Mark()
	e.leader.Thaw()
	if code := e.leader.WaitExit(); code != 1 {
		e.t.Errorf("the exit code is %d, want 1", code)
	}
	onSpoke().Writes().WantNone(e.t)
	// It may have been frozen in the middle of a renewal, which the hub then refuses.
	onHub().Where(e.leader.Sent).Writes().Where(func(r harness.Request) bool {
		return !forLease(r) || r.Code != http.StatusConflict
	}).WantNone(e.t)
	e.lease.WantValue(leaseHolder, successor)
	e.converges()

	e.leader.Start()
	waitMetric(e.f, e.leader, changes, "nave_leader_changes_total")
	waitMetric(e.f, e.leader, 0, "nave_leader")
}

func testShortHubOutage(e election) {
	holder := e.lease.Value(leaseHolder)
	release := e.paintHalfway("blue")
	e.f.Hub.Stop()
	release()
	e.waitPainted(e.spoke)
	e.repairs()

	e.f.Hub.Restart()
	e.converges()
	e.paint("green")
	e.converges()
	e.lease.WantValue(leaseHolder, holder)
}

func testLongHubOutage(e election) {
	release := e.paintHalfway("blue")
	e.f.Hub.Stop()
	if code := e.leader.WaitExit(); code != 1 {
		e.t.Errorf("the exit code is %d, want 1", code)
	}
	release()

	e.f.Hub.Restart()
	e.leader.Start(longLease) // As a kubelet would.
	e.converges()
	e.paint("green")
	e.converges()
}
