package main

import (
	"fmt"
	"strings"
	"testing"
)

func fluxSource(kind, name, spec string) string {
	return fmt.Sprintf("{apiVersion: source.toolkit.fluxcd.io/v1, kind: %s, metadata: {name: %s, namespace: flux-system}, spec: {%s}}", kind, name, spec)
}

func fluxKustomization(name, spec string) string {
	if !strings.Contains(spec, "sourceRef") {
		spec = "sourceRef: {kind: GitRepository, name: fleet}, " + spec
	}
	return fmt.Sprintf("{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: %s, namespace: flux-system}, spec: {%s}}", name, spec)
}

func fluxRelease(name, spec string) string {
	if !strings.Contains(spec, "chart") {
		spec = "chart: {spec: {chart: cache, version: 1.x, sourceRef: {kind: HelmRepository, name: charts}}}, " + spec
	}
	return fmt.Sprintf("{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: %s, namespace: flux-system}, spec: {%s}}", name, spec)
}

func fluxData(kind, name, data string) string {
	field := map[string]string{"Secret": "stringData", "ConfigMap": "data"}[kind]
	return fmt.Sprintf("{apiVersion: v1, kind: %s, metadata: {name: %s, namespace: flux-system}, %s: {%s}}", kind, name, field, data)
}

var (
	fluxCharts = fluxSource("HelmRepository", "charts", "url: 'https://charts.example.com', interval: 1h")
	fluxFiles  = map[string]string{
		"common.yaml": documents(fluxCharts, fluxSource("GitRepository", "fleet", "url: '"+fleetURL+"', ref: {branch: main}")),
		"shop/a.yaml": configMapNamed("shop"),
	}
)

func TestImportOfKustomizations(t *testing.T) {
	checkImports(t, "flux", fluxFiles, map[string]importCase{
		"its settings are carried over": {
			given: fluxKustomization("shop", `path: ./shop, prune: true, interval: 5m, timeout: 2m, targetNamespace: shop, images: [{name: web, newTag: v2}],
  decryption: {provider: sops, secretRef: {name: age}}`),
			want: `{GitSource/fleet-eu: {ref: {branch: main}}, Sync/shop-eu: {sourceRef: {name: fleet-eu}, path: shop, clusterSelector: {matchLabels: {cluster: eu}},
  targetNamespace: shop, images: [{name: web, newTag: v2}], health: {timeout: 2m0s}, decryption: {secretRef: {name: age-eu}}, prune: null, suspend: null}}`,
			says: []string{"interval: Nave watches for drift", "Create these yourself", "The way back", "&& kubectl --context EU delete kustomizations.kustomize.toolkit.fluxcd.io -n flux-system shop"},
		},
		"what Flux does not prune stays": {given: fluxKustomization("shop", "path: shop, prune: false"), want: "Sync/shop-eu: {prune: {enabled: false}}"},
		"a field that changes objects, or is unknown, suspends": {
			given: documents(fluxKustomization("a", "path: shop, namePrefix: x-"), fluxKustomization("b", "path: shop, later: {on: true}")),
			want:  "{Sync/a-eu: {suspend: true}, Sync/b-eu: {suspend: true}}", says: []string{"namePrefix: objects would get other names", "Nave does not know this field"},
		},
		"a tree becomes dependencies": {
			given: documents(fluxKustomization("infra", "path: infra, wait: true"), fluxKustomization("apps", "path: apps, dependsOn: [{name: infra}]")),
			files: map[string]string{
				"infra/a.yaml": documents("{apiVersion: v1, kind: Namespace, metadata: {name: cache}}", fluxRelease("cache", "")),
				"apps/a.yaml":  fluxKustomization("shop", "path: shop"),
			},
			want: "{Sync/apps-eu: null, Sync/cache-eu: {dependsOn: [{name: infra-eu}]}, Sync/shop-eu: {dependsOn: [{name: infra-eu}, {name: cache-eu}]}}",
		},
		"variables are carried over, unless they are secret": {
			given: documents(fluxData("Secret", "more", "CODE: sesame"),
				fluxKustomization("shop", "path: shop, postBuild: {substitute: {REGION: eu, UNUSED: a}, substituteFrom: [{kind: Secret, name: more}]}")),
			files: map[string]string{"shop/a.yaml": documents(fluxData("ConfigMap", "a", "a: '${REGION} ${CODE}'"), fluxRelease("cache", "values: {region: '${REGION}', motto: '${CODE}'}"))},
			want:  "{Sync/shop-eu: {suspend: true, vars: {REGION: eu, UNUSED: null, CODE: null}}, Sync/cache-eu: {helm: {values: {region: eu, motto: null}}}}",
			says:  []string{"write ${vars.NAME} for ${NAME}", "encrypted with SOPS: CODE"},
		},
		"ignored files are excluded": {
			given: fluxKustomization("shop", "path: shop"),
			files: map[string]string{".sourceignore": "docs/\n", "shop/.sourceignore": "*.values.yaml\n", "shop/docs/a.yaml": "a: b", "shop/x.values.yaml": "a: b", "shop/y.json": "{}"},
			want:  "Sync/shop-eu: {exclude: [./docs/a.yaml, ./x.values.yaml, ./y.json], suspend: null}",
		},
		"a patch with a secret is left out": {
			given: fluxKustomization("shop", "path: shop, patches: [{patch: '"+fluxData("Secret", "a", "b: sesame")+"'}]"),
			files: map[string]string{"shop/b.yaml": fluxData("Secret", "a", "b: c")},
			want:  "Sync/shop-eu: {suspend: true, patches: null}",
		},
		"a parent's patches reach its children, and so do its losses": {
			given: documents(fluxKustomization("a", "path: a, patches: [{target: {name: cache}, patch: '- {op: add, path: /spec/values, value: {replicas: 5, password: sesame}}'}]"),
				fluxKustomization("b", "path: b, namePrefix: prod-")),
			files: map[string]string{"a/a.yaml": fluxRelease("cache", ""), "b/a.yaml": fluxRelease("db", "")},
			want:  "{Sync/cache-eu: {suspend: null, helm: {values: {replicas: 5}, valuesFrom: [{name: cache-values-eu}]}}, Sync/db-eu: {suspend: true}}",
		},
		"what only Flux reads or changes suspends": {
			given: documents(fluxKustomization("a", "path: a"), fluxKustomization("b", "path: b, postBuild: {substitute: {A: b}}")),
			files: map[string]string{"a/a.yaml": configMapNamed("a"), "a/.more/b.yaml": configMapNamed("b"), "b/a.yaml": fluxData("ConfigMap", "a", "run: $$HOME")},
			want:  "{Sync/a-eu: {suspend: true}, Sync/b-eu: {suspend: true}}", says: []string{"a/.more/b.yaml", "makes $ of $$"},
		},
		"two remote clusters stay two": {
			given: documents(fluxKustomization("a", "path: shop, kubeConfig: {secretRef: {name: eu-kubeconfig}}"),
				strings.Replace(fluxRelease("b", "kubeConfig: {secretRef: {name: eu-kubeconfig}}"), "flux-system", "team", 1), strings.Replace(fluxCharts, "flux-system", "team", 1)),
			want: "{Sync/a-eu: {clusterSelector: {matchLabels: {cluster: flux-system-eu}}}, Sync/b-eu: {clusterSelector: {matchLabels: {cluster: team-eu}}}}",
			says: []string{"kubectl --context TEAM-EU delete secrets"},
		},
		"a controller's default account counts": {
			given: documents(fluxKustomization("shop", "path: shop"), `{apiVersion: apps/v1, kind: Deployment, metadata: {name: kustomize-controller},
  spec: {template: {spec: {containers: [{args: [--default-service-account=confined, --log-level=info]}]}}}}`),
			want: "Tenant/flux-system-eu: {serviceAccount: {name: confined}}", says: []string{"nave wait --context HUB -n flux-system-eu shop-eu"},
		},
		"an account becomes a Tenant": {
			given: fluxKustomization("shop", "path: shop, serviceAccountName: deployer"),
			want:  "Tenant/flux-system-eu: {serviceAccount: {namespace: flux-system, name: deployer}, allowedHosts: [git.example.com]}",
		},
		"sources keep their refs and keys, and lose their passwords": {
			given: documents(
				fluxSource("GitRepository", "other", "url: 'https://bot:sesame@git.example.com/other', ref: {branch: a, semver: 1.x}"),
				fluxSource("OCIRepository", "oci", "url: 'oci://example.com/fleet', provider: aws, ref: {tag: stable}, verify: {provider: cosign, secretRef: {name: keys}}"),
				fluxKustomization("a", "sourceRef: {kind: GitRepository, name: other}"), fluxKustomization("b", "sourceRef: {kind: OCIRepository, name: oci}"),
				fluxKustomization("c", "sourceRef: {kind: Bucket, name: bucket}")),
			want: `{GitSource/other-eu: {url: 'https://git.example.com/other', ref: {semver: 1.x, branch: null}, secretRef: {}}, Sync/c-eu: null,
  OCISource/oci-eu: {ref: {tag: stable}, cloudIdentity: aws, verify: {secretRef: {name: keys-eu}}}, Sync/b-eu: {sourceRef: {kind: OCISource}, suspend: true}}`,
			says: []string{"nothing like a Bucket", "its files are not at hand"},
		},
		"an artifact that is a part of a repository is followed there": {
			given: documents(fluxKustomization("shop", "sourceRef: {kind: ExternalArtifact, name: part}"), `
apiVersion: source.extensions.fluxcd.io/v1beta1
kind: ArtifactGenerator
metadata: {name: parts, namespace: flux-system}
spec:
  sources: [{alias: all, kind: GitRepository, name: fleet}]
  artifacts: [{name: part, copy: [{from: "@all/shop/**", to: "@artifact/"}]}]`),
			want: "Sync/shop-eu: {sourceRef: {name: fleet-eu}, path: shop, suspend: null}",
		},
	})
}

func TestImportOfHelmReleases(t *testing.T) {
	checkImports(t, "flux", fluxFiles, map[string]importCase{
		"the release keeps its name": {
			given: documents(fluxRelease("a", "targetNamespace: cache, install: {createNamespace: true}"), fluxRelease("b", "releaseName: own, driftDetection: {mode: enabled}"),
				fluxRelease("with-a-nice-object-name", "targetNamespace: a-very-lengthy-target-namespace")),
			want: `{Sync/a-eu: {sourceRef: null, targetNamespace: cache, createNamespace: true, drift: {mode: Report},
  helm: {releaseName: cache-a, chart: {url: 'https://charts.example.com', name: cache, version: 1.x, interval: 1h0m0s}}},
  Sync/b-eu: {targetNamespace: flux-system, drift: null, helm: {releaseName: own}},
  Sync/with-a-nice-object-name-eu: {helm: {releaseName: a-very-lengthy-target-namespace-with-a-n-97af5d7f41f3}}}`,
			says: []string{"owner=helm,name=cache-a", "Never run helm uninstall"},
		},
		"values win in Flux's order": {
			given: documents(fluxData("ConfigMap", "base", "values.yaml: '{a: 1, b: 1, c: 1}', one: '3'"), fluxData("Secret", "more", "values.yaml: 'b: sesame'"),
				fluxRelease("cache", "values: {c: 2, d: 2}, valuesFrom: [{kind: ConfigMap, name: base}, {kind: Secret, name: more}, {kind: ConfigMap, name: base, valuesKey: one, targetPath: d}]")),
			want: "Sync/cache-eu: {suspend: null, helm: {values: {a: 1, b: null, c: 2, d: 3}, valuesFrom: [{name: more-eu}]}}",
		},
		"values that cannot be read suspend": {
			given: fluxRelease("cache", "valuesFrom: [{kind: ConfigMap, name: gone}]"), want: "Sync/cache-eu: {suspend: true}", says: []string{"flux-system/gone could not be read"},
		},
		"the digest in a chart's version stays": {
			given: documents(fluxSource("OCIRepository", "oci", "url: 'oci://example.com/charts/cache', ref: {semver: 1.x}"),
				strings.Replace(fluxRelease("cache", "chartRef: {kind: OCIRepository, name: oci}"), "spec:", "status: {history: [{chartVersion: 1.4.0+0f3a9c}]}, spec:", 1)),
			want: "Sync/cache-eu: {suspend: null, helm: {adoptedVersion: 1.4.0+0f3a9c, chart: {version: 1.x}}}",
		},
		"entries without a name are named": {
			given: documents(fluxRelease("a", "valuesFrom: [{kind: Secret}]"),
				fluxRelease("b", "chart: {spec: {chart: b, verify: {secretRef: {name: ''}}, sourceRef: {kind: HelmRepository, name: charts}}}")),
			want: "{Sync/a-eu: null, Sync/b-eu: {suspend: true}}", says: []string{"an entry has no name"},
		},
		"a secret value that Flux parses suspends": {
			given: documents(fluxData("Secret", "more", "a: sesame, b: '{sesame,x}'"),
				fluxRelease("a", "valuesFrom: [{kind: Secret, name: more, valuesKey: a, targetPath: x}]"), fluxRelease("b", "valuesFrom: [{kind: Secret, name: more, valuesKey: b, targetPath: x}]")),
			want: "{Sync/a-eu: {suspend: null}, Sync/b-eu: {suspend: true}}",
		},
		"a chart in Git keeps its files": {
			given: fluxRelease("cache", "chart: {spec: {chart: ./charts/cache, valuesFiles: [prod.yaml], sourceRef: {kind: GitRepository, name: fleet}}}"),
			want:  "Sync/cache-eu: {suspend: true, path: charts/cache, helm: {chart: null, valuesFiles: [../../prod.yaml]}}",
		},
		"a signature without a key is not passed over": {
			given: documents(fluxSource("OCIRepository", "oci", "url: 'oci://example.com/charts/cache', ref: {tag: 1.0.0_2}, verify: {provider: cosign}"),
				fluxRelease("cache", "chartRef: {kind: OCIRepository, name: oci}")),
			want: "Sync/cache-eu: {suspend: true, helm: {chart: {url: 'oci://example.com/charts', name: cache, version: 1.0.0+2}}}", says: []string{"nothing would be verified"},
		},
	})
}
