package main

import (
	"strings"
	"testing"
)

func fleetOfTwo() map[string]string {
	return map[string]string{
		".git": "gitdir: elsewhere\n",
		"hub/clusters.yaml": `
{apiVersion: nave.dev/v1alpha1, kind: SpokeCluster, metadata: {name: eu-1, labels: {env: prod}}, spec: {local: true, vars: {region: eu}}}
---
{apiVersion: nave.dev/v1alpha1, kind: SpokeCluster, metadata: {name: bare, labels: {env: prod}}, spec: {agent: {}}}
`,
		"hub/apps.yaml": `
apiVersion: nave.dev/v1alpha1
kind: SyncSet
metadata: {name: apps, namespace: nave-system}
spec:
  paths: {sourceRef: {name: fleet}, pattern: "apps/{app}"}
  template:
    metadata: {name: "${item.app}"}
    spec:
      sourceRef: {name: fleet}
      path: ${item.path}
      targetNamespace: ${item.app}
      clusterSelector: {matchLabels: {env: prod}}
`,
		"apps/shop/a.yaml":            "{apiVersion: v1, kind: ConfigMap, metadata: {name: shop}, data: {region: '${cluster.vars.region}'}}",
		"apps/cache/Chart.yaml":       "{apiVersion: v2, name: cache, version: 1.0.0}",
		"apps/cache/templates/a.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: cache}, data: {found: "{{ len (lookup "v1" "Secret" "a" "b") }}"}}`,
	}
}

func TestRenderOfSyncsNeedsNoHub(t *testing.T) {
	enter(t, fleetOfTwo())
	t.Setenv("KUBECONFIG", "none")
	t.Chdir("hub")

	nave(t, "render", "--sync", ".", "--cluster", "eu-1").succeeds("region: eu", "namespace: shop", "namespace: cache").
		warns("Sync cache: has stand-in answers for", "lookup")
	nave(t, "render", "--sync", ".", "--cluster", "bare").fails(1, "1 of 2 Syncs").warns("Sync shop fails", "cluster.vars.region")
	nave(t, "render", "--sync", ".").fails(1, "bare, eu-1")
	nave(t, "render", "--sync", ".", "--cluster", "eu-1", "--source", "feet").fails(1, "--source feet")
	nave(t, "render", "--sync", "apps.yaml").fails(1, "no SpokeCluster")
	nave(t, "render", "--sync", "gone.yaml").fails(1, "gone.yaml: there is no such file")

	unselected := "{apiVersion: nave.dev/v1alpha1, kind: SpokeCluster, metadata: {name: lab, labels: {env: dev}}, spec: {local: true}}"
	startReading(t, strings.NewReader(unselected), "render", "--sync", "apps.yaml", "--sync", "-").fails(1, "selects the cluster lab", "env=dev")
}
