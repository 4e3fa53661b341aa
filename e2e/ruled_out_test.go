package e2e

import (
	"strings"
	"testing"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
)

func serviceWith(spec string) string {
	return "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {" + spec + "}}\n"
}

func TestAPortThatAnotherManagerHasChangedIsRepaired(t *testing.T) {
	for name, test := range map[string]struct{ ports, change, want string }{
		"unnamed": {"{port: 80}", "[{op: replace, path: /spec/ports/0/port, value: 81}]", "80"},
		"beside one that it has added": {
			"{name: http, port: 80}",
			"[{op: replace, path: /spec/ports/0/port, value: 81}, {op: add, path: /spec/ports/-, value: {name: mesh, port: 15000}}]", "15000 80",
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPlot(t)
			p.sync(serviceWith("ports: [" + test.ports + "]"))
			p.WaitReady()
			service := p.live("Service", "web")
			address := service.Value("spec.clusterIP")
			service.Patch("dashboard", test.change)
			service.WaitValue("spec.ports[*].port", test.want)
			p.WaitReady()
			service.WantValue("spec.clusterIP", address)
		})
	}
}

func TestGitsChoiceReplacesADefaultAndAnotherManagers(t *testing.T) {
	p := newPlot(t)
	web := func(probe, source string) string {
		return webWith("livenessProbe: {"+probe+"}") + "      volumes: [{name: scratch}, {name: settings" + source + "}]\n"
	}
	p.sync(web("exec: {command: [check]}", ""), func(s *v1alpha1.Sync) { s.Spec.Drift.Mode = v1alpha1.DriftReport })
	p.WaitReady()
	live := p.live("Deployment", "web")
	live.Patch("operator", `[{op: replace, path: /spec/template/spec/containers/0/livenessProbe, value: {tcpSocket: {port: 80}, periodSeconds: 7}}]`)

	p.push(web("httpGet: {port: 80}", ", configMap: {name: settings}"))
	p.WaitReady()
	live.WantValue("spec.template.spec.volumes", `[{"emptyDir":{},"name":"scratch"},{"configMap":{"defaultMode":420,"name":"settings"},"name":"settings"}]`)
	live.WantValue(webContainer+".livenessProbe.tcpSocket", "")
	live.WantValue(webContainer+".livenessProbe.periodSeconds", "7")
	p.WaitEvent("BackedUp", "tcpSocket")
}

func TestAMapThatLeavesGitGoesIfItCannotStandWithoutIt(t *testing.T) {
	p := newPlot(t)
	crd := p.gadgetCRD("Namespaced", gadgetVersion("v1", true,
		"backup: {type: object, required: [bucket], properties: {bucket: {type: string}, region: {type: string}}}"))
	p.sync(manifest.Join(crd, p.gadget("v1", "size: 1, backup: {bucket: b}")))
	p.WaitReady()
	p.liveGadget().Patch("operator", `spec: {colour: red, backup: {region: eu}}`)

	p.push(crd, p.gadget("v1", "size: 1"))
	p.WaitReady()
	p.liveGadget().WantValue("spec", `{"colour":"red","size":1}`)
}

func TestAnInvalidManifestTakesNothingFromOtherManagers(t *testing.T) {
	p := newPlot(t)
	service := serviceWith("ports: [{name: http, port: 80}]")
	p.sync(service)
	p.WaitReady()
	live := p.live("Service", "web")
	live.Patch("mesh", "[{op: add, path: /spec/ports/-, value: {name: mesh, port: 15000}}]")
	p.Settle()
	version := live.Get().GetResourceVersion()

	p.push(strings.Replace(service, "port: 80}", "port: 80}, {name: http, port: 81}", 1))
	p.waitRefused(v1alpha1.ReasonInvalidManifest, "Duplicate value")
	live.WantValue("metadata.resourceVersion", version)
}
