package e2e

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"

	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/provider"
)

func TestStatusSaysThatNothingIsReconciling(t *testing.T) {
	f := harness.Exclusive(t)
	team := newTenant(f)
	waitState := func(want string) {
		t.Helper()
		f.Eventually(func() error {
			// The account has a role in its own namespace, and none in Nave's.
			status := f.Nave("status", "-n", team.name, "--as=somebody", "-o", "json")
			if !strings.Contains(status.Stdout, fmt.Sprintf(`"state": %q`, want)) {
				return fmt.Errorf("want a controller that is %s, but %s", want, status)
			}
			return nil
		})
	}
	f.Hub.Kubectl("create", "rolebinding", "somebody", "-n", team.name,
		"--clusterrole=nave-tenant", "--user=somebody").OK()
	waitState("Unknown")
	f.Hub.Kubectl("create", "clusterrolebinding", team.name, "--clusterrole=nave-liveness", "--user=somebody").OK()
	waitState("Running")

	f.Controller.Stop()
	waitState("NotRunning")
	f.Nave("status").OK("Nothing is reconciling: the controller stopped at 20")

	f.Controller.Start()
	waitState("Running")
}

func TestReplicasExitWhenTheHubIsRestoredUnderThem(t *testing.T) {
	ctx := t.Context()
	plane, hub := restorableCluster(t, "hub")
	leases := coordinationv1.NewForConfigOrDie(hub.Config()).Leases(harness.Namespace)
	waitRenewal := func(after string) (version string) {
		t.Helper()
		harness.Eventually(t, func() error {
			lease, err := leases.Get(ctx, "nave", metav1.GetOptions{})
			if version = lease.ResourceVersion; err == nil && version == after {
				return errors.New("the Lease has not been renewed")
			}
			return err
		})
		return version
	}

	leader, err := plane.Install(ctx, hub, shippedConfig)
	must(t, err)
	t.Cleanup(leader.Kill)
	must(t, leader.Start(ctx, elected, longLease))
	waitRenewal("")
	restore, err := plane.Snapshot()
	must(t, err)
	// The leader sends the second renewal only once it has the answer to the first.
	waitRenewal(waitRenewal(waitRenewal("")))

	replicas := map[string]provider.Controller{"leader": leader}
	for name, flags := range map[string][]string{"standby": {elected, longLease}, "replica without an election": nil} {
		replica, err := plane.NewReplica(ctx, hub)
		must(t, err)
		t.Cleanup(replica.Kill)
		must(t, replica.Start(ctx, flags...))
		replicas[name] = replica
	}
	harness.Eventually(t, func() error {
		requests, err := hub.Requests()
		for name, replica := range replicas {
			reads := slices.DeleteFunc(slices.Clone(requests), func(r provider.Request) bool {
				return !replica.Sent(r) || r.Resource != "leases" || r.Verb != "get"
			})
			if replica != leader && len(reads) < 2 {
				return fmt.Errorf("the %s may not have seen the Lease yet", name)
			}
		}
		return err
	})

	must(t, restore(ctx))
	for name, replica := range replicas {
		harness.Eventually(t, func() error {
			log, err := replica.Log()
			exit, exited := errors.AsType[provider.Exit](replica.Err())
			if !exited || exit.ExitCode() != 1 || !strings.Contains(log, "the hub has been restored") {
				return errors.Join(fmt.Errorf("the %s has not exited with 1 and the cause", name), replica.Err())
			}
			return err
		})
	}
}
