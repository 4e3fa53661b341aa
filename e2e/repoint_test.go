package e2e

import (
	"encoding/base64"
	"regexp"
	"strings"
	"testing"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
)

func clusterID(c *harness.Cluster) string {
	return string(c.Object("Namespace", "", "kube-system").UID())
}

// changedTo is the hold of a SpokeCluster for one cluster whose credentials lead to another.
func changedTo(was, is *harness.Cluster) harness.Condition {
	return harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonClusterChanged, clusterID(was), clusterID(is))
}

func storeKubeconfig(f *harness.Fleet, spoke *harness.Cluster, kubeconfig []byte) {
	patch := "data: {value: " + base64.StdEncoding.EncodeToString(kubeconfig) + "}"
	f.Hub.Object("Secret", harness.Namespace, spoke.Name).Patch(harness.Manager, patch)
}

// acceptAsTold runs the command that a held SpokeCluster names.
func acceptAsTold(t *testing.T, f *harness.Fleet, spoke *harness.Cluster) {
	t.Helper()
	message := f.Hub.Object("SpokeCluster", "", spoke.Name).Value(`status.conditions[?(@.type=="Held")].message`)
	command := regexp.MustCompile("`kubectl ([^`]*)`").FindStringSubmatch(message)
	if command == nil {
		t.Fatalf("the hold names no command: %q", message)
	}
	f.Hub.Kubectl(strings.Fields(command[1])...).OK()
}

func TestCredentialsThatLeadToAnotherClusterAreHeld(t *testing.T) {
	f := harness.NewFleet(t, harness.Options{Spokes: 1, Dialled: true})
	app, spoke := readyOnOneSpoke(f, mapFiles("a"))
	other, right := f.NewCluster(false), hubSecret(t, f, spoke.Name).Data["value"]
	wantKept := mapsOn(app, spoke, "a").Remember()
	wantHeld := func(on *harness.Cluster) {
		t.Helper()
		spoke.Probe(changedTo(spoke, on), harness.Is(v1alpha1.ConditionHeld))
		app.Target(spoke).Wait(harness.Unknown(v1alpha1.ConditionReady).Because("", clusterID(on)))
		on.Object("Namespace", "", app.Namespace).WantAbsent()
	}
	wantResumed := func() {
		t.Helper()
		if s := spoke.Probe(harness.Ready); len(s.Status.Conditions) != 2 {
			t.Errorf("want only Ready and TokenRenewed, got %v", s.Status.Conditions)
		}
		app.WaitReady()
	}

	t.Log("The Secret changes, and the hold outlasts a restart.")
	storeKubeconfig(f, spoke, other.Kubeconfig())
	wantHeld(other)
	f.Controller.Restart()
	wantHeld(other)
	storeKubeconfig(f, spoke, right)
	wantResumed()

	t.Log("The SpokeCluster becomes local.")
	spec := spoke.Registration().Spec
	spoke.Edit(func(s *v1alpha1.SpokeCluster) { s.Spec = v1alpha1.SpokeClusterSpec{Local: true} })
	wantHeld(f.Hub)
	spoke.Edit(func(s *v1alpha1.SpokeCluster) { s.Spec = spec })
	wantResumed()

	t.Log("The Secret changes while the controller is down, and the hub is restored without statuses.")
	restore := backUpHub(t, f)
	f.Controller.Stop()
	storeKubeconfig(f, spoke, other.Kubeconfig())
	restore()
	wantHeld(other)
	storeKubeconfig(f, spoke, right)
	wantResumed()

	t.Log("The SpokeCluster was stored before Nave recorded addresses.")
	f.Controller.Stop()
	f.Hub.Kubectl("annotate", "spokecluster", spoke.Name, v1alpha1.KnownClusterAnnotation+"-").OK()
	f.Hub.Kubectl("patch", "spokecluster", spoke.Name, "--subresource=status", "--type=merge",
		"-p", `{"status": {"server": null}}`).OK()
	storeKubeconfig(f, spoke, other.Kubeconfig())
	f.Controller.Start()
	wantHeld(other)
	storeKubeconfig(f, spoke, right)
	wantResumed()

	t.Log("An export for the wrong cluster accepts nothing, and one with --force does.")
	export := []string{"join", spoke.Name, "--spoke-kubeconfig", other.KubeconfigPath(), "--export"}
	export = append(export, "--label=name="+spoke.Name)
	f.Hub.Apply(f.Nave(export...).OK().Stdout, "--server-side", "--force-conflicts")
	wantHeld(other)
	f.Hub.Apply(f.Nave(append(export, "--force")...).OK().Stdout, "--server-side", "--force-conflicts")
	mapsOn(app, other, "a").WaitExists()

	t.Log("So does a join with --force.")
	spoke.Join().Exits(1, "--force")
	spoke.Join("--force").OK()
	wantResumed()
	wantKept()
}

func TestSwappedKubeconfigsAreHeldUntilAccepted(t *testing.T) {
	f := harness.NewFleet(t, harness.Options{Spokes: 2, Dialled: true})
	app, first := readyOnOneSpoke(f, mapFiles("a"))
	second := f.Spokes[1]
	ofFirst, ofSecond := hubSecret(t, f, first.Name).Data["value"], hubSecret(t, f, second.Name).Data["value"]

	storeKubeconfig(f, first, ofSecond)
	storeKubeconfig(f, second, ofFirst)
	first.Wait(changedTo(first, second))
	second.Wait(changedTo(second, first))
	f.Nave("leave", first.Name, "--yes").Exits(1, "another cluster", "--spoke-context")
	second.Object("Namespace", "", app.Namespace).WantAbsent()

	acceptAsTold(t, f, first)
	acceptAsTold(t, f, second)
	first.Wait(harness.Ready)
	second.Wait(harness.Ready)
	mapsOn(app, second, "a").WaitExists()
}

func TestAMovedClusterGoesOnAndOneRebuiltAtItsAddressFillsUnasked(t *testing.T) {
	f := harness.NewFleet(t, harness.Options{Spokes: 1, Dialled: true, Flags: []string{"--probe-interval=1s"}})
	app, spoke := readyOnOneSpoke(f, mapFiles("a"))
	// The administrator's token outlasts a rebuild.
	storeKubeconfig(f, spoke, spoke.Kubeconfig())
	spoke.Proxy()
	app.Push(mapFiles("b"))
	mapsOn(app, spoke, "b").WaitExists()

	storeKubeconfig(f, spoke, spoke.Kubeconfig())
	spoke.Probe(harness.Ready)
	spoke.Rebuild()
	mapsOn(app, spoke, "a", "b").WaitExists()
	spoke.WaitEvent("ClusterReplaced")
}

func TestASpokeClusterFromGitIsHeldAndAccepted(t *testing.T) {
	f := harness.NewFleet(t, harness.Options{Spokes: 1})
	app, spoke := readyOnOneSpoke(f, mapFiles("a"))
	other := f.NewCluster(false)
	f.Hub.Kubectl("create", "secret", "generic", "other", "-n", harness.Namespace,
		"--from-file=value="+other.KubeconfigPath()).OK()
	f.Nave("join", "hub", "--local", "--label=role=hub").OK()
	using := func(secret string) harness.Files {
		return harness.Files{"spoke.yaml": "{apiVersion: nave.dev/v1alpha1, kind: SpokeCluster, metadata: {name: " +
			spoke.Name + "}, spec: {kubeconfigRef: {name: " + secret + "}}}"}
	}
	hub := f.NewApp(using(spoke.Name), harness.Selecting("role", "hub"), harness.AsWritten)
	hub.WaitReady()

	hub.Push(using("other"))
	spoke.Wait(changedTo(spoke, other))
	other.Object("Namespace", "", app.Namespace).WantAbsent()
	acceptAsTold(t, f, spoke)
	mapsOn(app, other, "a").WaitExists()
	hub.Wait(harness.Ready, harness.Not(v1alpha1.ConditionDrifted))
}
