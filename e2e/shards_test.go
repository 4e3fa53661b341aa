package e2e

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
)

// sharded is a relay, and the replicas by the name of their shard. The main one has none.
type sharded struct {
	*relay
	replicas map[string]*harness.Controller
}

// tour takes a cluster from the main replica to a shard, to another, and back.
var tour = []string{"east", "west", ""}

func TestShards(t *testing.T) {
	fleet := harness.NewFleet(t, harness.Options{Spokes: 2, Dialled: true, Flags: []string{longLease}})
	run := func(name string, shards []string, test func(sharded)) {
		t.Run(name, func(t *testing.T) {
			f := fleet.For(t)
			s := sharded{newRelay(t, f), map[string]*harness.Controller{"": f.Controller}}
			t.Cleanup(func() { s.spoke.Label(v1alpha1.ShardLabel, "") })
			for _, shard := range shards {
				s.start(shard, elected)
			}
			test(s)
		})
	}
	run("each replica delivers to its own clusters", nil, testDivision)
	run("a move writes nothing at rest and loses nothing in a push", tour[:2], testMoves)
	run("a shard that is not running is reported", nil, testAbsentShard)
	run("a cluster registered in two shards is refused once", tour[:2], testTwins)
}

func (s sharded) start(shard string, flags ...string) *harness.Controller {
	s.t.Helper()
	replica := s.f.NewReplica(append(flags, "--shard="+shard)...)
	waitMetric(s.f, replica, 1, "nave_leader", "shard", shard)
	s.replicas[shard] = replica
	return replica
}

// move labels the spoke, and waits until its shard alone is connected to it.
func (s sharded) move(to string) {
	s.t.Helper()
	s.spoke.Label(v1alpha1.ShardLabel, to)
	s.waitConnected(s.spoke, to)
	s.Target(s.spoke).WaitFor(func(target *v1alpha1.SyncTarget) error {
		if got := target.Labels[v1alpha1.ShardLabel]; got != to {
			return fmt.Errorf("its shard is %q, want %q", got, to)
		}
		return nil
	})
}

func (s sharded) waitConnected(spoke *harness.Cluster, only string) {
	s.t.Helper()
	s.f.Eventually(func() error {
		for shard, replica := range s.replicas {
			if connected := replica.Metrics().Sum("nave_spoke_responses_total", "cluster", spoke.Name) > 0; connected != (shard == only) {
				return fmt.Errorf("%s belongs to the shard %q, but for the shard %q connected is %t", spoke.Name, only, shard, connected)
			}
		}
		return nil
	})
}

func testDivision(s sharded) {
	sinceStart := s.f.Hub.Mark()
	east := s.start("east", elected)
	s.move("east")
	s.Settle()
	sinceMove := s.f.Hub.Mark()
	s.paint("blue")
	s.converges()
	s.repairs()
	s.waitConnected(s.f.Spokes[1], "")

	for spoke, replica := range map[*harness.Cluster]*harness.Controller{s.spoke: east, s.f.Spokes[1]: s.f.Controller} {
		target := s.Target(spoke).Get().Name
		reports := sinceMove().Writes().Where(func(r harness.Request) bool { return r.Name == target && r.Subresource == "status" })
		if len(reports) == 0 || len(reports.Where(replica.Sent)) != len(reports) {
			s.t.Errorf("want its own replica alone to report on %s, got:%s", spoke.Name, reports)
		}
	}
	sent := sinceStart().Where(east.Sent)
	reads := sent.Verb("list", "watch").Where(func(r harness.Request) bool { return r.Resource == "synctargets" })
	if len(reads) == 0 || slices.ContainsFunc(reads, func(r harness.Request) bool { return r.LabelSelector != v1alpha1.ShardLabel+"=east" }) {
		s.t.Errorf("want the shard to read only its own SyncTargets, got %+v", []harness.Request(reads))
	}
	sent.Writes().Where(func(r harness.Request) bool {
		return slices.Contains([]string{"gitsources", "syncs", "syncreleases", "bundles"}, r.Resource)
	}).WantNone(s.t)
	if s.f.Hub.Object("Lease", harness.Namespace, "nave-shard-east").Value(leaseHolder) == "" {
		s.t.Error("nobody holds the shard's Lease")
	}
	waitMetric(s.f, s.f.Controller, 1, "nave_cluster_reachable", "cluster", s.spoke.Name, "shard", "east")
}

func testMoves(s sharded) {
	for _, shard := range tour {
		since := s.f.Mark()
		s.move(shard)
		s.Settle()
		s.converges()
		since().Writes().WantNone(s.t)
		s.repairs()
		s.Settle()
	}
	for i, shard := range tour {
		release := s.paintHalfway([]string{"blue", "green", "yellow"}[i])
		s.move(shard)
		release()
		s.converges()
	}
}

func testAbsentShard(s sharded) {
	waitReported := func() {
		absent := harness.Unknown(v1alpha1.ConditionReady).Because(v1alpha1.ReasonShardNotRunning, "--shard=north")
		s.spoke.Wait(absent)
		s.Target(s.spoke).Wait(absent)
		if counts := s.Wait(absent).Status.Clusters; counts.Unreachable != 1 {
			s.t.Errorf("the counts are %+v, want one unreachable cluster", counts)
		}
		waitMetric(s.f, s.f.Controller, 0, "nave_shard_running", "shard", "north")
	}
	waitRecovered := func() {
		s.spoke.Wait(harness.Ready)
		s.converges()
	}

	s.spoke.Label(v1alpha1.ShardLabel, "north")
	waitReported()
	s.paint("blue")
	s.waitPainted(s.f.Spokes[1])
	waitReported()
	s.Object(s.spoke, "ConfigMap", "first").WantValue("data.colour", "red")
	north := s.start("north", "--leader-elect-lease-duration="+defaultLease.String())
	waitRecovered()
	waitMetric(s.f, s.f.Controller, 1, "nave_shard_running", "shard", "north")

	north.Kill()
	waitReported()
	north.Start(longLease)
	waitRecovered()

	north.Stop()
	waitReported()
	s.spoke.Label(v1alpha1.ShardLabel, "")
	waitRecovered()
	s.repairs()
}

func testTwins(s sharded) {
	f := s.f
	register := func(c *harness.Cluster, shard string) harness.Object {
		name := f.NewName()
		f.Hub.Create(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: harness.Namespace, Name: name}, Data: map[string][]byte{"value": c.Kubeconfig()}})
		f.Hub.Create(&v1alpha1.SpokeCluster{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{v1alpha1.ShardLabel: shard}},
			Spec:       v1alpha1.SpokeClusterSpec{KubeconfigRef: &v1alpha1.KubeconfigRef{Name: name}},
		})
		return f.Hub.Object("SpokeCluster", "", name)
	}
	late := register(s.spoke, "east")
	waitRegistration(s.t, late, v1alpha1.ReasonDuplicateCluster, "already registered as "+s.spoke.Name)
	s.spoke.Probe(harness.Ready)

	// Both shards wake to a cluster that neither has accepted.
	east, west := s.replicas["east"], s.replicas["west"]
	east.Freeze()
	west.Freeze()
	twins := harness.Objects{register(f.Hub, "east"), register(f.Hub, "west")}
	east.Thaw()
	west.Thaw()
	waitOneRefused := func() (accepted, refused harness.Object) {
		f.Eventually(func() error {
			const reason = `status.conditions[?(@.type=="Ready")].reason`
			if accepted, refused = twins[0], twins[1]; accepted.Value(reason) != v1alpha1.ReasonSucceeded {
				accepted, refused = refused, accepted
			}
			if a, r := accepted.Value(reason), refused.Value(reason); a != v1alpha1.ReasonSucceeded || r != v1alpha1.ReasonDuplicateCluster {
				return fmt.Errorf("the reasons are %q and %q", a, r)
			}
			return nil
		})
		return accepted, refused
	}
	accepted, refused := waitOneRefused()
	refused.WantValue("status.id", "")

	accepted.Delete()
	waitRegistration(s.t, refused, v1alpha1.ReasonSucceeded, "")
	s.converges()
}
