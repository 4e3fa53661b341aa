package e2e

import (
	"strings"
	"testing"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
)

// formerTool writes objects as another delivery tool does.
type formerTool struct {
	manager             string
	serverSide          bool
	lastApplied         bool
	labels, annotations map[string]string
}

func (tool formerTool) deliver(p *plot, first bool, manifests ...string) {
	p.t.Helper()
	var marked []string
	for _, m := range manifests {
		for key, value := range tool.labels {
			m = manifest.Labelled(m, key, value)
		}
		for key, value := range tool.annotations {
			m = manifest.Annotated(m, key, value)
		}
		marked = append(marked, m)
	}
	args := []string{"-f", "-", "--field-manager", tool.manager}
	switch {
	case tool.serverSide:
		p.kubectl(manifest.Join(marked...), append(args, "apply", "--server-side")...)
	case tool.lastApplied:
		p.kubectl(manifest.Join(marked...), append(args, "apply")...)
	case first:
		p.kubectl(manifest.Join(marked...), append(args, "create")...)
	default:
		for _, m := range marked {
			p.kubectl(m, append(args, "patch", "--patch", m)...)
		}
	}
}

func TestAdoptionKeepsObjectsAndPodsAndOwnsTheirFields(t *testing.T) {
	var (
		helmLabel = map[string]string{"app.kubernetes.io/managed-by": "Helm"}
		release   = map[string]string{"meta.helm.sh/release-name": "shop", "meta.helm.sh/release-namespace": "shop"}
		tracking  = map[string]string{"argocd.argoproj.io/tracking-id": "shop:apps/Deployment:shop/web"}
	)
	for name, tool := range map[string]formerTool{
		"kubectl":             {manager: "kubectl-client-side-apply", lastApplied: true},
		"kubectl server-side": {manager: "kubectl", serverSide: true},
		"Helm 3":              {manager: "helm", labels: helmLabel, annotations: release},
		"Helm 4":              {manager: "helm", serverSide: true, labels: helmLabel, annotations: release},
		"Flux": {manager: "kustomize-controller", serverSide: true, labels: map[string]string{
			"kustomize.toolkit.fluxcd.io/name": "shop", "kustomize.toolkit.fluxcd.io/namespace": "flux-system",
		}},
		"Flux with Helm": {manager: "helm-controller", annotations: release, labels: map[string]string{
			"app.kubernetes.io/managed-by": "Helm", "helm.toolkit.fluxcd.io/name": "shop", "helm.toolkit.fluxcd.io/namespace": "flux-system",
		}},
		"Argo CD":             {manager: "argocd-controller", lastApplied: true, labels: map[string]string{"app.kubernetes.io/instance": "shop"}},
		"Argo CD server-side": {manager: "argocd-controller", serverSide: true, annotations: tracking},
	} {
		t.Run(name, func(t *testing.T) { testAdoption(newPlot(t), tool) })
	}
}

func testAdoption(p *plot, tool formerTool) {
	web := webWith("ports: [{containerPort: 80}]", "readinessProbe: {httpGet: {port: 80}}", "env: [{name: A, value: a}, {name: B, value: b}]")
	service := "apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec: {type: NodePort, selector: {app: web}, ports: [{port: 80}]}\n"
	rest := []string{service, batchJob("once", "job:1"), manifest.Secret("keys", "a", "1", "b", "2")}
	deployment, keys := p.live("Deployment", "web"), p.live("Secret", "keys")
	// The cluster counts only the templates that its controller has seen, so each is waited for.
	const revision = `metadata.annotations.deployment\.kubernetes\.io/revision`
	// The first tag makes the pull policy default to Always, and that stays.
	tool.deliver(p, true, append(rest, strings.Replace(web, "web:1", "web:latest", 1))...)
	deployment.WaitValue(revision, "1")
	tool.deliver(p, false, web)
	deployment.WaitValue(revision, "2")
	p.kubectl("", "rollout", "restart", "deployment/web")
	deployment.WaitValue(revision, "3")
	all := harness.Objects{deployment, keys, p.live("Service", "web"), p.live("Job", "once")}
	wantKept := all.Remember()
	template, address := deployment.Value("spec.template"), p.live("Service", "web").Value("spec")

	p.sync(manifest.Join(append(rest, web)...))
	p.WaitReady()
	wantKept()
	deployment.WantValue("spec.template", template)
	deployment.WantValue(revision, "3")
	p.live("Service", "web").WantValue("spec", address)
	all.WantValue(`metadata.annotations.kubectl\.kubernetes\.io/last-applied-configuration`, "")
	for field, marks := range map[string]map[string]string{"labels": tool.labels, "annotations": tool.annotations} {
		for key := range marks {
			all.WantValue("metadata."+field+"."+strings.ReplaceAll(key, ".", `\.`), "")
		}
	}
	if !strings.HasPrefix(tool.manager, "kubectl") {
		p.WaitEvent("Adopted", tool.manager)
	}
	p.wantQuiet()

	p.push(service, rest[1], manifest.Secret("keys", "a", "1"), strings.Replace(web, ", {name: B, value: b}", "", 1))
	p.WaitReady()
	deployment.WantValue(webContainer+".env[*].name", "A")
	keys.WantValue("data", `{"a":"MQ=="}`)
	wantKept()
}

func TestAdoptionKeepsWhatAClaimCannotDoWithout(t *testing.T) {
	for name, test := range map[string]struct{ patch, omit string }{
		"no field tracking": {patch: `metadata: {managedFields: [{}]}`},
		"class not in Git":  {patch: `{}`, omit: "storageClassName:"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPlot(t)
			claim := p.boundClaim("1Gi")
			claim.Patch(harness.Manager, test.patch)
			wantKept, spec := harness.Objects{claim}.Remember(), claim.Value("spec")
			wanted := p.claim("1Gi")
			if test.omit != "" {
				wanted, _, _ = strings.Cut(wanted, "  "+test.omit)
			}
			p.sync(recreating(wanted))
			p.WaitReady()
			p.push(manifest.Labelled(wanted, "edition", "second"))
			p.WaitReady()
			p.wantQuiet()
			wantKept()
			claim.WantValue("spec", spec)
		})
	}
}

func TestAValueThatNaveNeverWroteStaysInItsSecret(t *testing.T) {
	for name, tool := range map[string]formerTool{
		"kubectl":             {manager: "kubectl-client-side-apply", lastApplied: true},
		"kubectl server-side": {manager: "kubectl", serverSide: true},
		"Helm":                {manager: "helm"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPlot(t)
			tool.deliver(p, true, manifest.Secret("keys", "a", "1", "extra", "2"), manifest.Secret("bare", "a", "1"),
				manifest.Secret("blank", "a", "1"), manifest.ConfigMap("bare", "a", "1"))
			rest := []string{manifest.Secret("keys", "a", "1"), manifest.Secret("blank", "a", ""), manifest.ConfigMap("bare")}
			p.sync(manifest.Join(append(rest, manifest.Secret("bare"))...))
			p.WaitReady()
			p.live("Secret", "keys").Patch("kubectl-patch", `{stringData: {later: "3"}}`)
			p.wantQuiet()
			p.live("Secret", "keys").WantValue("data", `{"a":"MQ==","extra":"Mg==","later":"Mw=="}`)
			harness.Objects{p.live("Secret", "bare"), p.live("Secret", "blank")}.WantValue("data", `{"a":"MQ=="}`)
			p.live("ConfigMap", "bare").WantValue("data", `{"a":"1"}`)

			p.push(rest...)
			p.Wait(pruneHeld("Secret "+p.namespace+"/bare", "a value that is not in Git"))
		})
	}
}

func TestRevertingACommitThatNamedAnObjectOfTheClustersIsHeld(t *testing.T) {
	p := newPlot(t)
	p.kubectl(manifest.ConfigMap("always", "a", "1"), "create", "-f", "-")
	formerTool{manager: "kustomize-controller", serverSide: true}.deliver(p, true, manifest.ConfigMap("from-flux", "a", "1"))
	wantKept := harness.Objects{p.live("ConfigMap", "always")}.Remember()
	own := manifest.Join(manifest.ConfigMap("a"), manifest.ConfigMap("b"))
	p.sync(manifest.Join(own, manifest.ConfigMap("always", "a", "1"), manifest.ConfigMap("from-flux")))
	p.WaitReady()

	p.push(own)
	p.Wait(pruneHeld("ConfigMap "+p.namespace+"/always is held", "less than seven days"))
	p.live("ConfigMap", "from-flux").WaitGone()

	t.Log("The guard outlasts a move to another Sync.")
	p.Remove()
	p.WaitGone()
	p.sync(manifest.Join(own, manifest.ConfigMap("always", "a", "1")))
	p.WaitReady()
	p.push(own)
	p.Wait(pruneHeld("less than seven days"))
	wantKept()
}

func TestTheCountOfAWorkloadStaysWhenGitStopsSettingIt(t *testing.T) {
	p := newPlot(t)
	counted := func(name, replicas string) string {
		return strings.Replace(manifest.Deployment(name, name+":1"), "  replicas: 1\n", replicas, 1)
	}
	formerTool{manager: "helm"}.deliver(p, true, counted("adopted", "  replicas: 2\n"))
	p.sync(manifest.Join(counted("web", "  replicas: 2\n"), counted("adopted", "")))
	p.WaitReady()
	p.push(counted("web", ""), counted("adopted", ""))
	p.WaitReady()
	p.wantQuiet()
	harness.Objects{p.live("Deployment", "web"), p.live("Deployment", "adopted")}.WantValue("spec.replicas", "2")

	p.kubectl("", "scale", "deployment/web", "--replicas=3")
	p.push(manifest.Labelled(counted("web", ""), "edition", "second"), counted("adopted", ""))
	p.WaitReady()
	p.live("Deployment", "web").WantValue("spec.replicas", "3")

	t.Log("Reverting a commit that stopped it starts it again.")
	for _, replicas := range []string{"  replicas: 0\n", ""} {
		p.push(counted("web", replicas), counted("adopted", ""))
		p.WaitReady()
	}
	p.live("Deployment", "web").WantValue("spec.replicas", "1")
}

func TestAdoptionReplacesADefaultThatGitRulesOut(t *testing.T) {
	p := newPlot(t)
	p.kubectl(webWith(), "apply", "-f", "-")
	p.sync(webWith() + "  strategy: {type: Recreate}\n")
	p.WaitReady()
	p.live("Deployment", "web").WantValue("spec.strategy", `{"type":"Recreate"}`)
}

func TestAnnotationThatKubectlAppliedTooGoesWithGit(t *testing.T) {
	p := newPlot(t)
	plain := manifest.ConfigMap("a", "k", "1")
	marked := manifest.Annotated(manifest.Annotated(plain, v1alpha1.DriftAnnotation, "ignore"), v1alpha1.PruneAnnotation, "keep")
	p.kubectl(marked, "apply", "--server-side", "-f", "-")
	p.sync(marked)
	p.WaitReady()
	p.push(plain)
	p.WaitReady()
	p.live("ConfigMap", "a").WantValue(`metadata.annotations.nave\.dev/drift`, "")
	p.live("ConfigMap", "a").WantValue(`metadata.annotations.nave\.dev/prune`, "")
}
