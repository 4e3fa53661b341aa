package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
)

var gadgetRule = v1alpha1.HealthRule{
	Kind: "Gadget", InProgress: "has(status.busy)", Failed: "status.?phase.orValue('') == 'Broken'", Current: "status.phase == 'Up'",
}

func judgedBy(rules ...v1alpha1.HealthRule) func(*v1alpha1.Sync) {
	return func(s *v1alpha1.Sync) { s.Spec.Health.Rules = rules }
}

func healthTimeout(d time.Duration) func(*v1alpha1.Sync) {
	return func(s *v1alpha1.Sync) { s.Spec.Health.Timeout.Duration = d }
}

func stillProgressing(words ...string) harness.Condition {
	return harness.Not(v1alpha1.ConditionHealthy).Because(v1alpha1.ReasonProgressing, words...)
}

func foundUnhealthy(words ...string) harness.Condition {
	return harness.Not(v1alpha1.ConditionHealthy).Because(v1alpha1.ReasonUnhealthy, words...)
}

// syncGadget delivers a Gadget and its CRD, and waits until they are applied.
func (p *plot) syncGadget(changes ...func(*v1alpha1.Sync)) {
	p.t.Helper()
	p.sync(p.gadgetOfSize(1), changes...)
	p.target().Wait(harness.Synced)
}

func (p *plot) gadgetOfSize(size int) string {
	return manifest.Join(p.gadgetCRD("Namespaced", gadgetVersion("v1", true, "")), p.gadget("v1", fmt.Sprintf("size: %d", size)))
}

// setStatus plays the controller of an object, with a merge patch.
func (p *plot) setStatus(object, status string) {
	p.t.Helper()
	p.kubectl("", "patch", object, "--subresource=status", "--type=merge", "--patch", "status: {"+status+"}")
}

func (p *plot) setGadgetStatus(status string) {
	p.t.Helper()
	p.setStatus("gadgets."+p.group()+"/one", status)
}

func TestRuleFollowsStatusUpdatesWithoutARequest(t *testing.T) {
	p := newPlot(t)
	p.syncGadget(judgedBy(gadgetRule))
	p.target().Wait(stillProgressing("Gadget", "no such key: phase"))

	since := p.spoke.Mark()
	p.setGadgetStatus("phase: Up, busy: true")
	p.target().Wait(stillProgressing(`"inProgress" is true`))
	p.setGadgetStatus("phase: Broken, busy: null, message: no disk")
	p.Wait(foundUnhealthy("Gadget", "no disk"))
	p.setGadgetStatus("phase: Up, observedGeneration: 1")
	p.WaitReady()
	since().In(p.namespace).WantNone(t)

	p.push(p.gadgetOfSize(2))
	p.target().Wait(harness.Synced, stillProgressing("generation is 2", "observed 1"))
	p.setGadgetStatus(`observedGeneration: "2"`)
	p.WaitReady()
}

func TestChangedRuleCostsOneReadAndNoWrite(t *testing.T) {
	p := newPlot(t)
	p.syncGadget()
	p.setGadgetStatus("phase: Broken")
	p.Settle()
	p.WaitReady()

	since := p.spoke.Mark()
	p.Edit(judgedBy(gadgetRule))
	p.Wait(foundUnhealthy("Gadget", "Broken"))
	p.Settle()
	if made := since().In(p.namespace); len(made) != 1 || made[0].Verb != "get" {
		t.Errorf("want one read, got:%s", made)
	}
	p.Edit(judgedBy(v1alpha1.HealthRule{Kind: "Gadget", Current: "status.phase == 'Mended'"}))
	p.Wait(stillProgressing(`"current" is false`))
	p.Edit(judgedBy())
	p.WaitReady()
	since().In(p.namespace).Writes().WantNone(t)
}

func TestRuleHoldsAfterARestart(t *testing.T) {
	p := plotIn(t, harness.Exclusive(t))
	p.syncGadget(judgedBy(gadgetRule))
	p.setGadgetStatus("phase: Up")
	p.WaitReady()

	p.f.Controller.Stop()
	p.setGadgetStatus("phase: Broken")
	since := p.spoke.Mark()
	p.f.Controller.Start()
	p.Wait(foundUnhealthy("Gadget", "Broken"))
	p.setGadgetStatus("phase: Up")
	p.WaitReady()
	since().In(p.namespace).WantNone(t)
}

func TestRulesOfOneSyncDoNotJudgeAnothersObjects(t *testing.T) {
	p := newPlot(t)
	both := func(name string) string {
		return manifest.Join(manifest.Namespace(p.namespace), manifest.ConfigMap(name, "colour", "red"))
	}
	p.sync(both("a"), judgedBy(
		v1alpha1.HealthRule{Kind: "ConfigMap", Current: "data.colour == 'blue'"},
		v1alpha1.HealthRule{Kind: "Namespace", Current: "false", Failed: "true"},
	))
	p.Wait(harness.Synced, foundUnhealthy("Namespace"))

	other := *p
	other.sync(both("b"), judgedBy(v1alpha1.HealthRule{Kind: "ConfigMap", Current: "data.colour == 'red'"}))
	other.WaitReady()
	other.Edit(judgedBy(v1alpha1.HealthRule{Kind: "Namespace", Current: "status.phase == 'Gone'"}))
	other.Wait(stillProgressing("Namespace", `"current" is false`))
	p.Settle()
	if unhealthy := p.target().Wait(foundUnhealthy("Namespace")).Status.Unhealthy; len(unhealthy) != 2 {
		t.Errorf("want the Namespace and the ConfigMap, got %+v", unhealthy)
	}
}

func TestRuleGatesStagesAndDependants(t *testing.T) {
	p := newPlot(t)
	dependant := manifest.Annotated(manifest.ConfigMap("dependant"), "config.kubernetes.io/depends-on",
		fmt.Sprintf("%s/namespaces/%s/Gadget/one", p.group(), p.namespace))
	p.sync(manifest.Join(p.gadgetOfSize(1), dependant, inStage("1", manifest.ConfigMap("later"))), judgedBy(gadgetRule))
	p.target().Wait(stillProgressing("Gadget", "phase"))
	waiting := harness.Objects{p.live("ConfigMap", "dependant"), p.live("ConfigMap", "later")}
	waiting.WantAbsent()
	p.setGadgetStatus("phase: Up")
	waiting.WaitExists()
}

func TestRuleThatDoesNotCompileIsAnInvalidSpec(t *testing.T) {
	p := newPlot(t)
	p.sync(manifest.ConfigMap("a"), judgedBy(gadgetRule, v1alpha1.HealthRule{Kind: "ConfigMap", Current: "data.colour =="}))
	p.WaitFor(func(s *v1alpha1.Sync) error {
		c := meta.FindStatusCondition(s.Status.Conditions, v1alpha1.ConditionStalled)
		if c == nil || c.Reason != v1alpha1.ReasonInvalidSpec || !strings.Contains(c.Message, "health.rules[1].current: Syntax error") {
			return fmt.Errorf("the conditions are %+v", s.Status.Conditions)
		}
		return nil
	})
	p.live("ConfigMap", "a").WantAbsent()
	p.Edit(judgedBy(gadgetRule))
	p.WaitReady()
}

func TestCostlyRuleHoldsUpOnlyItsObject(t *testing.T) {
	p := newPlot(t)
	costly := v1alpha1.HealthRule{Kind: "ConfigMap", Current: "data.text.split('').all(a, data.text.split('').all(b, a == b))"}
	p.sync(manifest.Join(manifest.ConfigMap("short", "text", "x"), manifest.ConfigMap("long", "text", strings.Repeat("x", 2000))), judgedBy(costly))
	if unhealthy := p.target().Wait(harness.Synced, stillProgressing("long", "cost limit")).Status.Unhealthy; len(unhealthy) != 1 {
		t.Errorf("want one unhealthy object, got %+v", unhealthy)
	}
}

func TestTimeoutNamesTheObjectsOwnReasonUntilItHeals(t *testing.T) {
	p := newPlot(t)
	p.syncGadget(healthTimeout(time.Second))
	p.WaitReady()
	p.setGadgetStatus(`conditions: [{type: Ready, status: "False", reason: NoQuota, message: ask for more}]`)
	p.Wait(harness.Is(v1alpha1.ConditionStalled), foundUnhealthy("not healthy within 1s", "Gadget", "NoQuota: ask for more"))
	p.WaitEvent(v1alpha1.ReasonUnhealthy, "NoQuota")

	p.setGadgetStatus(`conditions: [{type: Ready, status: "True"}]`)
	p.WaitReady()
	if record := p.target().Get().Status.Health; record.FailedSince != nil || record.HealthySince == nil {
		t.Errorf("the record is %+v", record)
	}
}

func TestUnusedClaimIsHealthyAndLoadBalancerNeedsAnAddress(t *testing.T) {
	p := newPlot(t)
	class := fmt.Sprintf("{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: %s}, "+
		"provisioner: example.com/disk, volumeBindingMode: WaitForFirstConsumer}\n", p.namespace)
	service := "apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec: {type: LoadBalancer, ports: [{port: 80}]}\n"
	p.sync(manifest.Join(class, inStage("1", p.claim("1Gi")), inStage("2", service)))
	p.target().Wait(harness.Synced, stillProgressing("Service", "has no address"))
	p.setStatus("service/web", "loadBalancer: {ingress: [{hostname: web.example.com}]}")
	p.WaitReady()
	p.live("PersistentVolumeClaim", "data").WantValue("status.phase", "Pending")
}

func TestAWorkloadThatTimesOutGivesTheReasonOfItsPods(t *testing.T) {
	p := newPlot(t)
	p.sync(manifest.Deployment("web", "broken"), healthTimeout(15*time.Minute))
	p.f.Eventually(func() error {
		if pods := p.spoke.Kubectl("get", "pods", "-n", p.namespace).OK().Stdout; !strings.Contains(pods, "ImagePull") {
			return fmt.Errorf("the Pods are %q", pods)
		}
		return nil
	})
	p.Edit(healthTimeout(time.Second))
	p.Wait(harness.Not(v1alpha1.ConditionHealthy).Because(v1alpha1.ReasonUnhealthy, "not healthy within 1s", "container ", "ImagePull"))
}

func TestFixWaitsForNoTimeoutAndIdlePassesSayNothing(t *testing.T) {
	p := newPlot(t)
	p.sync(manifest.Deployment("web", "broken"), healthTimeout(15*time.Minute))
	p.Wait(harness.Synced, stillProgressing("Deployment", "Available=False", "MinimumReplicasUnavailable"))
	p.push(manifest.Deployment("web", "web:2"))
	ready := meta.FindStatusCondition(p.WaitReady().Status.Conditions, v1alpha1.ConditionReady)
	record := p.target().Wait(harness.Ready).Status.Health

	idle := time.Now()
	p.wantQuiet()
	if got := meta.FindStatusCondition(p.Get().Status.Conditions, v1alpha1.ConditionReady); *got != *ready {
		t.Errorf("Ready went from %+v to %+v", ready, got)
	}
	if got := p.target().Get().Status.Health; !got.HealthySince.Equal(record.HealthySince) {
		t.Errorf("the record went from %+v to %+v", record, got)
	}

	// Events are written in the background, so a later one shows that earlier ones have had their turn.
	busy := time.Now()
	p.live("Deployment", "web").Delete()
	p.WaitEvent("DriftRepaired")
	for _, e := range p.Events() {
		last := e.EventTime.Time
		if e.Series != nil {
			last = e.Series.LastObservedTime.Time
		}
		// The Sync announces success just after it has written its status.
		if last.After(idle) && last.Before(busy) && (e.Reason != v1alpha1.ReasonSucceeded || e.Series != nil) {
			t.Errorf("an idle pass recorded %s: %s", e.Reason, e.Message)
		}
	}
}

func TestAChangedResourceIsNotHealthyByItsOldStatus(t *testing.T) {
	const ready = `conditions: [{type: Ready, status: "True", reason: %s}]`
	p := newPlot(t)
	p.syncGadget()
	p.setGadgetStatus(fmt.Sprintf(ready, "First"))
	p.Settle()
	p.WaitReady()

	p.push(p.gadgetOfSize(2))
	p.target().Wait(harness.Synced, stillProgressing("Gadget", "still that from before"))
	p.setGadgetStatus(fmt.Sprintf(ready, "Second"))
	p.WaitReady()
}
