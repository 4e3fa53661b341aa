package e2e

import (
	"strings"
	"testing"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
)

func TestAKeyWithoutAValueIsLeftToTheCluster(t *testing.T) {
	p := newPlot(t)
	web := strings.Replace(webWith("resources:"), "replicas: 1", "replicas:", 1)
	claim := strings.Replace(p.claim("1Gi"), "storageClassName: "+p.namespace, "storageClassName:", 1)
	p.sync(manifest.Join(web, claim))
	p.live("PersistentVolumeClaim", "data").WaitExists()
	p.live("Deployment", "web").WaitExists()
	p.live("PersistentVolumeClaim", "data").Patch("kube-controller-manager", `spec: {storageClassName: standard}`)
	p.live("Deployment", "web").Patch("autoscaler", `spec: {replicas: 7}`)

	p.push(manifest.Labelled(web, "edition", "second"), manifest.Labelled(claim, "edition", "second"))
	p.WaitReady()
	p.wantQuiet()
	p.live("Deployment", "web").WantValue("spec.replicas", "7")
	p.live("PersistentVolumeClaim", "data").WantValue("spec.storageClassName", "standard")
}

func TestACustomResourceKeepsTheNullsThatItsSchemaAllows(t *testing.T) {
	p := newPlot(t)
	crd := p.gadgetCRD("Namespaced", gadgetVersion("v1", true, `tags: {type: array, items: {type: string}},
    parts: {type: array, items: {type: object, properties: {name: {type: string}, a.b: {type: object}}}},
    labels: {type: object, additionalProperties: {type: string}},
    owner: {type: string, nullable: true}, values: {type: object, x-kubernetes-preserve-unknown-fields: true}`))
	const nulls = "parts: [{name: a}, {name: b, a.b: null}], labels: {example.com/x: null}, owner: null, values: {probe: null}"
	const want = `{"labels":{},"owner":null,"parts":[{"name":"a"},{"name":"b"}],`
	p.sync(manifest.Join(crd, p.gadget("v1", "tags: [a], "+nulls)))
	p.WaitReady()
	p.liveGadget().WantValue("spec", want+`"tags":["a"],"values":{"probe":null}}`)

	p.push(crd, p.gadget("v1", "tags: null, "+nulls))
	p.WaitReady()
	p.liveGadget().WantValue("spec", want+`"values":{"probe":null}}`)
	p.wantQuiet()
}

func TestAMapThatGitEmptiesIsEmpty(t *testing.T) {
	const limits = "limits: {type: object, properties: {limit: {type: integer}}}"
	for name, test := range map[string]struct{ schema, before, after, want string }{
		"with a schema": {limits, "limits: {limit: 3}", "limits: {}", `{"limits":{}}`},
		"without a schema": {
			"values: {type: object, x-kubernetes-preserve-unknown-fields: true}",
			"values: {limits: {limit: 3}}", "values: {limits: {}}", `{"values":{"limits":{}}}`,
		},
		"in a list": {
			`parts: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name],
    items: {type: object, required: [name], properties: {name: {type: string}, ` + limits + `}}}`,
			"parts: [{name: a}, {name: b, limits: {limit: 3}}]", "parts: [{name: b, limits: {}}]", `{"parts":[{"limits":{},"name":"b"}]}`,
		},
		"a required list": {
			`access: {type: object, required: [tags], properties: {mode: {type: string},
    tags: {type: array, x-kubernetes-list-type: set, items: {type: string}}}}`,
			"access: {mode: a, tags: [a]}", "access: {mode: a, tags: []}", `{"access":{"mode":"a","tags":[]}}`,
		},
		"a list": {
			"tags: {type: array, x-kubernetes-list-type: set, items: {type: string}}", "tags: [a]", "tags: []", `{"tags":[]}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPlot(t)
			crd := p.gadgetCRD("Namespaced", gadgetVersion("v1", true, test.schema))
			p.sync(manifest.Join(crd, p.gadget("v1", test.before)))
			p.WaitReady()
			p.push(crd, p.gadget("v1", test.after))
			p.WaitReady()
			p.liveGadget().WantValue("spec", test.want)
		})
	}
}

func TestAnInvalidManifestEmptiesNothing(t *testing.T) {
	p := newPlot(t)
	crd := p.gadgetCRD("Namespaced", gadgetVersion("v1", true, `limits: {type: object, properties: {limit: {type: integer}}},
    backup: {type: object, required: [bucket], properties: {bucket: {type: string}, region: {type: string}}}`))
	p.sync(manifest.Join(crd, p.gadget("v1", "limits: {limit: 3}")))
	p.WaitReady()
	p.push(crd, p.gadget("v1", "limits: {}, backup: {region: eu}"))
	p.waitRefused(v1alpha1.ReasonInvalidManifest, "spec.backup.bucket")
	p.liveGadget().WantValue("spec", `{"limits":{"limit":3}}`)
}
