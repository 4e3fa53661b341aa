package e2e

import (
	"crypto/rand"
	"encoding/base64"
	"errors"
	"maps"
	"path/filepath"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
)

// edgeFleet returns a fleet whose last spoke has an agent, and that agent.
func edgeFleet(t *testing.T, opts harness.Options) (*harness.Fleet, *harness.Cluster, *harness.Agent) {
	t.Helper()
	harness.LocalOnly(t, "the agent runs as a local process")
	opts.Spokes, opts.Agents = max(1, opts.Spokes), max(1, opts.Agents)
	f := harness.NewFleet(t, opts)
	edge := f.Spokes[len(f.Spokes)-1]
	return f, edge, edge.Agent()
}

var silent = harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonAgentSilent, "silent since")

func tinted(value string) harness.Files {
	return harness.Files{"settings.yaml": manifest.ConfigMap("settings", "colour", value)}
}

// wantRepaired also shows that a pass has been made since all that came before.
func wantRepaired(settings harness.Object, value string) {
	settings.Patch("kubectl-edit", "data: {colour: drifted}")
	settings.WaitValue("data.colour", value)
}

func TestWithoutItsHubAnAgentRepairsAndDeletesNothing(t *testing.T) {
	f, edge, agent := edgeFleet(t, harness.Options{})
	f.Hub.Create(sopsKeys(t, harness.Namespace, "keys", "first.agekey"))
	files := tinted("red")
	files["db.yaml"], files["old.yaml"] = sopsFixture(t, "encrypted/secret.yaml"), manifest.ConfigMap("old", "kept", "for now")
	app, paused, stopped := f.NewApp(files, decryptingWith("keys")), f.NewApp(tinted("red")), f.NewApp(tinted("red"))
	for _, a := range []*harness.App{app, paused, stopped} {
		a.WaitReady()
	}
	settings, db, old := app.Object(edge, "ConfigMap", "settings"), app.Object(edge, "Secret", "db"), app.Object(edge, "ConfigMap", "old")

	t.Log("The prune waits for a Deployment, which nothing rolls out here.")
	app.Push(harness.Files{"web.yaml": manifest.Deployment("web", "web:1")}, "old.yaml")
	app.Object(edge, "Deployment", "web").WaitExists()
	app.SettlePlan()
	stopped.Intervene(v1alpha1.InterventionSpec{Action: v1alpha1.ActionSuspend})
	stopped.Target(edge).WaitSuspended()
	pause := paused.Intervene(v1alpha1.InterventionSpec{Action: v1alpha1.ActionSuspend, Until: new(metav1.NewTime(time.Now().Add(time.Hour)))})
	paused.Target(edge).WaitSuspended()
	paused.Object(edge, "ConfigMap", "settings").Patch("kubectl-edit", "data: {colour: by-hand}")
	stopped.Object(edge, "ConfigMap", "settings").Patch("kubectl-edit", "data: {colour: by-hand}")
	end := time.Now().Add(10 * time.Second).UTC().Format(time.RFC3339)
	pause.Patch(harness.Manager, "spec: {until: "+end+"}")
	paused.Target(edge).WaitFor(func(target *v1alpha1.SyncTarget) error {
		if target.Status.ObservedGeneration != target.Generation || target.Spec.Suspended != "" && !strings.Contains(target.Spec.Suspended, end) {
			return errors.New("the agent has not heard of the pause's end")
		}
		return nil
	})

	f.Controller.Stop()
	agent.WaitLog("Cannot get orders from the hub")
	since := edge.Mark()
	edge.Kubectl("patch", "deployment", "web", "-n", app.Namespace, "--subresource=status", "--type=merge", "-p", `{"status": {"observedGeneration": 1,
		"replicas": 1, "updatedReplicas": 1, "readyReplicas": 1, "availableReplicas": 1, "conditions": [{"type": "Available", "status": "True"},
		{"type": "Progressing", "status": "True", "reason": "NewReplicaSetAvailable"}]}}`).OK()
	wantRepaired(settings, "red")

	agent.Kill()
	db.Delete()
	agent.Start()
	db.WaitValue("data.password", inBase64("hunter2"))
	wantRepaired(settings, "red")
	paused.Object(edge, "ConfigMap", "settings").WaitValue("data.colour", "red")
	stopped.Object(edge, "ConfigMap", "settings").WantValue("data.colour", "by-hand")
	since().Verb("delete").WantNone(t)

	f.Controller.Start()
	old.WaitGone()
	app.WaitReady()
	app.WaitEvent("DriftRepaired", "Secret", "was deleted")
}

func TestAReturningAgentSkipsTheReleasesBetween(t *testing.T) {
	f, edge, agent := edgeFleet(t, harness.Options{Spokes: 2})
	all := v1alpha1.Wave{Name: "all"}
	plain, waved := f.NewApp(tinted("first")), f.NewApp(tinted("first"), harness.Rollout(v1alpha1.FailureHalt, all))
	all.Windows = []v1alpha1.Window{{Schedule: "* * * * *", Duration: metav1.Duration{Duration: time.Hour}}}
	windowed := f.NewApp(tinted("first"), harness.Only(edge), harness.Rollout(v1alpha1.FailureHalt, all))
	given := f.NewApp(tinted("first"), harness.Only(edge), harness.Rollout(v1alpha1.FailureHalt, v1alpha1.Wave{Name: "all"}))
	for _, app := range []*harness.App{plain, waved, windowed, given} {
		app.WaitReady()
	}
	f.Nave("status").OK("agent, connected for", "kubeconfig, connected for")

	t.Log("These orders are given before the hub knows that nobody will fetch them.")
	agent.Line.Cut()
	since := edge.Mark()
	for _, app := range []*harness.App{windowed, given, plain} {
		app.Push(tinted("between"))
	}
	order := windowed.Target(edge).WaitFor(func(target *v1alpha1.SyncTarget) error {
		if target.Spec.Behind() || v1alpha1.ReleaseNumber(target.Spec.Release) != 2 || target.Spec.NotAfter == nil {
			return errors.New("it has no order that lapses")
		}
		return nil
	})
	windowed.EditWave(0, func(w *v1alpha1.Wave) { w.Windows = closedWindow() })
	windowed.Wait()
	f.Hub.Object("SyncTarget", order.Namespace, order.Name).Patch(harness.Manager, "spec: {notAfter: "+time.Now().UTC().Format(time.RFC3339)+"}")

	edge.Wait(silent)
	plain.Target(edge).Wait(harness.Unknown(v1alpha1.ConditionHealthy).Because(v1alpha1.ReasonUnreachable, "silent since"))
	f.Nave("status", "--cluster", edge.Name).OK("agent, silent for", "kubectl logs")
	f.Nave("suspend", plain.Name).OK("goes on repairing drift until it hears of this: " + edge.Name)
	f.Nave("resume", plain.Name).OK()
	waved.Source.Nave("diff", waved.Name, "--live").OK("the cluster " + edge.Name + " is not ready")
	f.Nave("join", edge.Name, "--agent", "--gateway=https://nave.example.com", "--export").Exits(1, "would be shut out")
	for _, value := range []string{"between", "newest"} {
		waved.Push(tinted(value))
		waved.WaitWaves(v1alpha1.WavePassed)
	}
	waved.Edit(func(s *v1alpha1.Sync) {
		canary := harness.Wave("canary", f.Spokes[0])
		canary.Approval = true
		s.Spec.Rollout.Waves = append([]v1alpha1.Wave{canary}, s.Spec.Rollout.Waves...)
	})
	waved.Push(tinted("unapproved"))
	waved.WaitWaves(v1alpha1.WaveAwaitingApproval, v1alpha1.WavePending)
	for _, app := range []*harness.App{plain, given} {
		app.Push(tinted("newest"))
		app.Wait()
	}

	agent.Line.Mend()
	for _, app := range []*harness.App{plain, waved, given} {
		app.Object(edge, "ConfigMap", "settings").WaitValue("data.colour", "newest")
		app.Settle()
		if writes := since().In(app.Namespace).Writes(); len(writes) != 1 {
			t.Errorf("%s took %d writes:%s", app.Name, len(writes), writes)
		}
	}
	windowed.Target(edge).Wait(harness.Not(v1alpha1.ConditionSynced).Because(v1alpha1.ReasonOutsideWindow))
	windowed.WaitWaves(v1alpha1.WaveOutsideWindow)
	wantRepaired(windowed.Object(edge, "ConfigMap", "settings"), "first")
	windowed.EditWave(0, func(w *v1alpha1.Wave) { w.Windows = all.Windows })
	windowed.WaitReady()
	windowed.Object(edge, "ConfigMap", "settings").WantValue("data.colour", "between")
}

func TestAnAgentOutlastsAStalledLineAndTheDeathOfAReplica(t *testing.T) {
	f, edge, agent := edgeFleet(t, harness.Options{})
	app := f.NewApp(tinted("first"))
	app.WaitReady()
	settings, connected := app.Object(edge, "ConfigMap", "settings"), edge.Registration().Status.Agent.Since
	deliver := func(value string) {
		t.Helper()
		app.Push(tinted(value))
		app.WaitReady()
		settings.WantValue("data.colour", value)
	}
	agent.Line.Stall()
	deliver("after a stall")
	agent.WaitLog("has not answered in time")

	f.Controller.Restart("--leader-elect")
	deliver("from a leader")
	standby := f.NewReplica("--leader-elect")
	agent.Line.LeadTo(standby.GatewayAddress(), f.Controller.GatewayAddress())
	deliver("through a standby")
	standby.Kill()
	deliver("after the standby's death")

	standby.Start()
	agent.Line.LeadTo(standby.GatewayAddress())
	f.Controller.Kill()
	deliver("after the leader's death")
	if now := edge.Registration().Status.Agent; !now.Connected || now.Since.Before(&connected) {
		t.Errorf("the agent stands as %+v", now)
	}
}

func TestAnAgentFollowsItsClusterToAnotherShard(t *testing.T) {
	f, edge, agent := edgeFleet(t, harness.Options{})
	app := f.NewApp(tinted("red"))
	app.WaitReady()
	settings := app.Object(edge, "ConfigMap", "settings")
	wantKept := harness.Objects{settings}.Remember()
	agent.Line.LeadTo(f.Controller.GatewayAddress())

	shard := f.NewReplica("--shard=far")
	edge.Label(v1alpha1.ShardLabel, "far")
	app.Push(tinted("blue"))
	app.WaitReady()
	settings.WantValue("data.colour", "blue")
	wantRepaired(settings, "blue")
	waitMetric(f, shard, 1, "nave_drift_repaired_total", "cluster", edge.Name)
	wantKept()
	edge.Label(v1alpha1.ShardLabel, "")
}

func TestASyncUpgradesAgentsInWaves(t *testing.T) {
	f, edge, _ := edgeFleet(t, harness.Options{Spokes: 2, Agents: 2, Workloads: true})
	files := harness.Files{}
	for _, name := range []string{"kustomization.yaml", "account.yaml", "deployment.yaml"} {
		files["agent/"+name] = string(readShipped(t, filepath.Join(harness.Root, "config", "agent", name)))
	}
	pin := func(tag string) harness.Files {
		return harness.Files{"kustomization.yaml": "resources: [agent]\nimages: [{name: nave, newTag: " + tag + "}]\n"}
	}
	maps.Copy(files, pin("v2"))
	deployments := harness.Objects{f.Spokes[0].Object("Deployment", harness.Namespace, "nave-agent"), edge.Object("Deployment", harness.Namespace, "nave-agent")}
	wantKept := deployments.Remember()
	app := f.NewApp(files, harness.AsWritten, harness.Rollout(v1alpha1.FailureHalt, harness.Wave("canary", f.Spokes[0])))
	app.WaitReady()
	const image = "spec.template.spec.containers[0].image"
	deployments.WantValue(image, "nave:v2")

	app.Push(pin("broken"))
	deployments[0].WaitValue(image, "nave:broken")
	app.Target(edge).Wait(harness.Not(v1alpha1.ConditionReady))
	deployments[1].WantValue(image, "nave:v2")

	t.Log("A new token leaves the image to the Sync, and deleting that leaves the agent.")
	edge.JoinAgent().OK("delivers the agent's Deployment", "Revoked the earlier keys")
	deployments[1].WantValue(image, "nave:v2")
	app.Remove()
	app.WaitGone()
	wantKept()
}

func TestALivePreviewOfManyMegabytesPassesThroughAnAgent(t *testing.T) {
	f, edge, _ := edgeFleet(t, harness.Options{})
	noise := func() string {
		data := make([]byte, 600<<10)
		rand.Read(data)
		return base64.StdEncoding.EncodeToString(data)
	}
	app := f.NewApp(tinted("red"))
	app.WaitReady()
	edge.Apply(manifest.In(app.Namespace, manifest.ConfigMap("a", "noise", noise())), "--server-side")
	app.Source.Draft(harness.Files{"a.yaml": manifest.ConfigMap("a", "noise", noise()), "b.yaml": manifest.ConfigMap("b", "noise", noise())})
	since := edge.Mark()
	app.Source.Nave("diff", "--live", "--summary").Exits(1, "1 to adopt", "1 to create")
	since().Writes().WantNone(t)
	if left := f.Hub.Kubectl("get", "inquiries", "-A", "-o", "name").OK().Stdout; left != "" {
		t.Errorf("the hub keeps %s", left)
	}
}
