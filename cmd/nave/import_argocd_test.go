package main

import (
	"fmt"
	"testing"
)

const (
	inCluster = "destination: {server: 'https://kubernetes.default.svc', namespace: shop}"
	// letGo stands between the names of two Applications in the steps of a handover.
	letGo     = ` --type merge -p '{"metadata":{"finalizers":null},"spec":{"syncPolicy":{"automated":null}}}'` + "\n       kubectl --context EU patch applications.argoproj.io -n "
	automated = "syncPolicy: {automated: {prune: true, selfHeal: true}}"
)

func argo(kind, name, spec string) string {
	return fmt.Sprintf("{apiVersion: argoproj.io/v1alpha1, kind: %s, metadata: {name: %s}, spec: {%s}}", kind, name, spec)
}

func fromFleet(source string) string { return "source: {repoURL: '" + fleetURL + "', " + source + "}" }

func argoApplication(name, source, more string) string {
	return argo("Application", name, fromFleet(source)+", "+inCluster+", "+more)
}

func argoSet(generator, name, spec string) string {
	return argo("ApplicationSet", "set", fmt.Sprintf("generators: [{%s}], template: {metadata: {name: '%s'}, spec: {%s, %s}}", generator, name, spec, automated))
}

func argoSecret(kind, name, labels, data string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: %s, labels: {argocd.argoproj.io/secret-type: %s, %s}}, stringData: {%s}}", name, kind, labels, data)
}

var argoFiles = map[string]string{
	"common.yaml":      argoSecret("cluster", "us", "env: prod", `name: us-1, server: 'https://us.example.com', config: '{"bearerToken": "sesame"}'`),
	"apps/shop/a.yaml": configMapNamed("shop"), "apps/mail/kustomization.yaml": "resources: [../shop/a.yaml]",
	"chart/Chart.yaml": "{apiVersion: v2, name: chart, version: 1.0.0}", "chart/templates/a.yaml": configMapNamed("chart"), "prod.yaml": "a: 1",
}

func TestImportOfApplications(t *testing.T) {
	checkImports(t, "argocd", argoFiles, map[string]importCase{
		"an automated one has Nave's defaults": {
			given: argoApplication("shop", "path: apps/shop, targetRevision: main", automated),
			want: `{GitSource/argocd-fleet: {ref: {branch: main}}, SpokeCluster/us-1: {kubeconfigRef: {name: us-1}},
  Sync/shop: {path: apps/shop, defaultNamespace: shop, clusterSelector: {matchLabels: {cluster: eu}}, prune: null, drift: null, rollout: null, suspend: null}}`,
			says: []string{"credentials are not copied", `kubectl --context EU patch applications.argoproj.io -n argocd shop --type merge -p '{"metadata":{"finalizers":null}`},
		},
		"one that is synced by hand waits, and removes nothing": {
			given: argoApplication("shop", "path: apps/shop", "syncPolicy: {syncOptions: [CreateNamespace=true]}"),
			want:  "Sync/shop: {createNamespace: true, prune: {enabled: false}, drift: {mode: Report}, rollout: {waves: [{name: manual, approval: true}]}}",
		},
		"subfolders count only with recurse": {
			given: documents(argoApplication("a", "path: apps/shop", ""), argoApplication("b", "path: apps/shop, directory: {recurse: true}", "")),
			files: map[string]string{"apps/shop/deep/er/b.yaml": "not: a manifest"},
			want:  "{Sync/a: {exclude: ['*/*'], suspend: null}, Sync/b: {exclude: null, suspend: true}}",
		},
		"the files that Argo CD leaves out are excluded": {
			given: argoApplication("shop", "path: plain, directory: {recurse: true, exclude: '{config.yaml,a*-test.yaml}'}", ""),
			files: map[string]string{
				"plain/config.yaml": "a: b", "plain/a/config.yaml": configMapNamed("a"), "plain/a/b/x-test.yaml": "a: b", "plain/v.yaml": "# +argocd:skip-file-rendering\na: b",
			},
			want: "Sync/shop: {suspend: null, exclude: [./a/b/x-test.yaml, ./config.yaml, ./v.yaml]}",
		},
		"what a chart puts into a Secret is secret": {
			given: argoApplication("cache", "path: chart, helm: {values: 'motto: sesame'}", ""),
			files: map[string]string{"chart/templates/b.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {a: '{{ .Values.motto }}'}}"},
			want:  "Sync/cache: {helm: {values: null}}",
		},
		"files that are not at hand suspend, and another project's login is not used": {
			given: documents(argoSecret("repository", "login", "", "url: 'https://git.example.com/other', project: other, password: sesame"),
				argo("Application", "shop", inCluster+", source: {repoURL: 'https://git.example.com/other', kustomize: {}}")),
			want: "{Sync/shop: {suspend: true}, GitSource/argocd-other: {secretRef: null}}", says: []string{"not at hand"},
		},
		"a chart's parameters win over its values": {
			given: argoApplication("cache", "path: chart, helm: {valueFiles: [/prod.yaml], values: '{a: 1, b: 1}', parameters: [{name: b, value: 'x,y'}, {name: db.password, value: sesame}]}", ""),
			want:  "Sync/cache: {suspend: null, helm: {releaseName: cache, valuesFiles: [../prod.yaml], values: {a: 1, b: 'x,y', db: null}, valuesFrom: [{name: cache-values}]}}",
		},
		"a chart takes its values from another source": {
			given: documents(argoSecret("repo-creds", "login", "", "url: 'https://git.example.com', username: bot, password: sesame"), argo("Application", "cache", inCluster+`,
  sources: [{repoURL: example.com/charts, chart: cache, targetRevision: 1.x, helm: {valueFiles: [$v/prod.yaml]}}, {repoURL: '`+fleetURL+`', ref: v}]`)),
			want: `{GitSource/argocd-fleet: {secretRef: {name: login}},
  Sync/cache: {sourceRef: {name: argocd-fleet}, helm: {valuesFiles: [prod.yaml], chart: {url: 'oci://example.com/charts', version: 1.x}}}}`,
		},
		"Jsonnet and plugins are named": {
			given: documents(argoApplication("a", "path: jsonnet", ""), argoApplication("b", "path: apps/shop, plugin: {name: x}", ""), argoApplication("c", "path: apps/shop", "")),
			files: map[string]string{"jsonnet/a.jsonnet": "{}"},
			want:  "{Sync/a: null, Sync/b: null, Sync/c: {}}", says: []string{"does not render Jsonnet", "runs no plugin"},
		},
		"an app of apps gives way to its children": {
			given: argoApplication("root", "path: root", automated),
			files: map[string]string{
				"root/a.yaml":  argoApplication("infra", "path: infra", automated),
				"infra/a.yaml": argoApplication("a", "path: apps/mail, kustomize: {images: ['web:v2']}", automated),
			},
			want: "{Sync/root: null, Sync/infra: null, Sync/a: {images: [{name: web, newTag: v2}]}}",
			says: []string{"argocd root" + letGo + "shop infra" + letGo + "shop a "},
		},
		"a project with limits becomes a Tenant": {
			given: documents(argo("AppProject", "team", "sourceRepos: ['*'], destinations: [{server: 'https://us.*', namespace: shop}], syncWindows: [{kind: deny}]"),
				argo("Application", "shop", "project: team, destination: {name: us-1}, "+fromFleet("path: apps/shop"))),
			want: `{Sync/shop: {suspend: true, clusterSelector: {matchLabels: {cluster: us-1}}},
  Tenant/team: {allowedHosts: [git.example.com], clusterSelector: {matchExpressions: [{key: cluster, operator: In, values: [us-1]}]}}}`,
			says: []string{"give the ServiceAccount nave-system/team", "syncWindows: commits would be delivered at any time"},
		},
	})
}

func TestImportOfApplicationSets(t *testing.T) {
	const (
		folders  = "git: {repoURL: '" + fleetURL + "', revision: HEAD, directories: [{path: 'apps/*'}, {path: apps/old, exclude: true}]}"
		clusters = "clusters: {selector: {matchLabels: {env: prod}}}"
		toEach   = ", destination: {server: '{{server}}', namespace: shop}"
	)
	checkImports(t, "argocd", argoFiles, map[string]importCase{
		"clusters are a selector": {
			given: argoSet(clusters, "{{name}}-shop", fromFleet("path: apps/shop")+toEach),
			want:  "Sync/shop: {clusterSelector: {matchLabels: {env: prod}}, suspend: null}",
		},
		"folders by clusters are a SyncSet": {
			given: argoSet("matrix: {generators: [{"+folders+"}, {"+clusters+"}]}", "{{.path.basename}}-{{.name}}", fromFleet("path: '{{.path.path}}'")+toEach),
			want: `SyncSet/set: {paths: {pattern: 'apps/{app}', exclude: [./apps/old], sourceRef: {name: argocd-fleet}},
  template: {metadata: {name: '${item.app}'}, spec: {path: 'apps/${item.app}', clusterSelector: {matchLabels: {env: prod}}, suspend: null}}}`,
			says: []string{"delete applicationsets.argoproj.io -n argocd set --cascade=orphan"},
		},
		"a list is a SyncSet": {
			given: argoSet("list: {elements: [{app: shop, token: sesame}, {app: mail, token: sesame}]}", "{{app}}", fromFleet("path: 'apps/{{app}}'")+", "+inCluster),
			want:  "SyncSet/set: {list: [{app: shop}, {app: mail}]}",
		},
		"a list of clusters is a Sync for each": {
			given: argoSet("list: {elements: [{to: us-1}, {to: in-cluster}]}", "shop-{{to}}", fromFleet("path: apps/shop")+", destination: {name: '{{to}}'}"),
			want:  "{SyncSet/set: null, Sync/shop-us-1: {clusterSelector: {matchLabels: {cluster: us-1}}}, Sync/shop-in-cluster: {clusterSelector: {matchLabels: {cluster: eu}}}}",
		},
		"pull requests follow their commits": {
			given: argoSet("pullRequest: {gitea: {owner: a, repo: b, labels: [preview], tokenRef: {secretName: token, key: t}}}", "pr-{{number}}",
				fromFleet("path: apps/shop, targetRevision: '{{head_sha}}'")+", "+inCluster),
			want: "SyncSet/set: {pullRequests: {provider: gitea, label: preview, sourceRef: {name: argocd-fleet}, secretRef: {name: token}}, template: {metadata: {name: 'pr-${item.number}'}}}",
		},
		"a selector that would match other clusters suspends": {
			given: documents(argoSecret("cluster", "prod", "cluster: prod", "name: us-2, server: 'https://us-2.example.com'"),
				argoSet("clusters: {selector: {matchExpressions: [{key: cluster, operator: NotIn, values: [prod]}]}}", "shop", fromFleet("path: apps/shop")+toEach)),
			want: "Sync/shop: {suspend: true}", says: []string{"matches us-2 would change", "matches eu would change"},
		},
		"a release that would get another name suspends": {
			given: argoSet("clusters: {}", "{{name}}-cache", "source: {repoURL: example.com/charts, chart: cache}"+toEach), want: "Sync/cache: {suspend: true}",
		},
		"a set is suspended as a whole": {
			given: argoSet("list: {elements: [{app: a, key: one}, {app: b, key: 'two[0]'}]}", "{{app}}", fromFleet("path: chart, helm: {parameters: [{name: '{{key}}', value: x}]}")+", "+inCluster),
			want:  "{Sync/a: {suspend: true}, Sync/b: {suspend: true}}",
		},
		"Nave delivers no Application": {
			given: argoSet(folders, "{{path.basename}}", fromFleet("path: '{{path}}'")+", "+inCluster),
			files: map[string]string{"apps/root/a.yaml": argoApplication("child", "path: chart", "")},
			want:  "SyncSet/set: {template: {spec: {suspend: true}}}", says: []string{"it applies other Applications"},
		},
		"logic is named, and not guessed at": {
			given: argoSet(folders, "{{.path.basename | lower}}", fromFleet("path: apps/shop")+", "+inCluster),
			want:  "SyncSet/set: null", says: []string{"does more than to put in parameters"},
		},
	})
}
