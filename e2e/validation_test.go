package e2e

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
)

func TestHubRefusesInvalidObjects(t *testing.T) {
	f := harness.Shared(t)
	const (
		url  = "url: 'https://example.com/fleet.git', "
		sync = "sourceRef: {name: fleet}, clusterSelector: {}, "
		shop = "syncRef: {name: shop}, "
	)
	wave := func(fields string) string { return sync + "rollout: {waves: [{name: canary, " + fields + "}]}" }
	chart := func(fields string) string { return sync + "helm: {chart: {name: shop, " + fields + "}}" }
	template := func(fields string) string { return "template: {metadata: {name: a}, spec: {" + sync + fields + "}}" }
	long := strings.Repeat("n", 64)
	for _, tc := range []struct{ kind, name, spec, want string }{
		{"GitSource", "valid", url + "ref: {semver: 1.x}, interval: 1s", ""},
		{"GitSource", "scp", "url: 'git@example.com:fleet.git'", ""},
		{"GitSource", "file", "url: 'file:///srv/fleet'", "must be an https://"},
		{"GitSource", "no-scheme", "url: example.com/fleet", "must be an https://"},
		{"GitSource", "password", "url: 'https://me:sesame@example.com/fleet'", "must not hold a password"},
		{"GitSource", "two-refs", url + "ref: {branch: main, tag: v1}", "exactly one of"},
		{"GitSource", "empty-ref", url + "ref: {}", "exactly one of"},
		{"GitSource", "short-commit", url + "ref: {commit: abc1234}", "spec.ref.commit"},
		{"GitSource", "hasty", url + "interval: 10ms", "at least 1s"},
		{"GitSource", "wordy", url + "interval: daily", "spec.interval"},

		{"Notifier", "valid", "type: slack, secretRef: {name: chat}, syncSelector: {}, events: []", ""},
		{"Notifier", "pigeon", "type: pigeon, secretRef: {name: chat}", "spec.type"},
		{"Notifier", "misspelt", "type: teams, secretRef: {name: chat}, events: [Failure]", "spec.events[0]"},
		{"Notifier", "markup", "type: slack, secretRef: {name: chat}, consoleURL: 'https://example.com/|<!here>'", "spec.consoleURL"},

		{"Sync", "checked", wave(`checks: [{name: a, prometheus: {url: "${vars.url}", query: up, min: "1e-3"}}, {name: b, http: {url: "https://a"}}]`), ""},
		{"Sync", "unlimited", wave(`checks: [{name: a, prometheus: {url: "https://a", query: up}}]`), "needs min or max"},
		{"Sync", "percent", wave(`checks: [{name: a, prometheus: {url: "https://a", query: up, max: "1%"}}]`), "prometheus.max"},
		{"Sync", "unchecked", wave(`checks: [{name: a}]`), "exactly one of prometheus and http"},

		{"OCISource", "valid", "url: 'oci://example.com:5000/fleet', ref: {semver: 1.x}", ""},
		{"OCISource", "tagged", "url: 'oci://example.com/fleet:v1'", "without a user, a tag or a digest"},
		{"OCISource", "two-logins", "url: 'oci://example.com/fleet', secretRef: {name: a}, cloudIdentity: aws", "not both"},

		{"SyncSet", "valid", "list: [], " + template(""), ""},
		{"SyncSet", "no-items", template(""), "exactly one of paths, pullRequests and list"},
		{"SyncSet", "keys", "pullRequests: {sourceRef: {name: fleet}}, " + template("decryption: {}"), "get no SOPS keys"},

		{"SpokeCluster", "valid", "kubeconfigRef: {name: eu-1}", ""},
		{"SpokeCluster", "neither", "local: false", "exactly one of kubeconfigRef, local"},
		{"SpokeCluster", "both", "local: true, kubeconfigRef: {name: eu-1}", "exactly one of kubeconfigRef, local"},
		{"SpokeCluster", long, "local: true", "63 characters"},

		{"Sync", "valid", sync, ""},
		{"Sync", long, sync, "63 characters"},
		{"Sync", "no-selector", "sourceRef: {name: fleet}", "spec.clusterSelector"},
		{"Sync", "no-namespace", sync + "createNamespace: true", "createNamespace needs targetNamespace"},
		{"Sync", "idle-image", sync + "images: [{name: web}]", "set newName, newTag or digest"},
		{"Sync", "chart", chart("url: 'oci://example.com/charts', version: 1.2.3-rc.1") + ", overrides: [{clusterSelector: {}, helm: {chart: {version: '${vars.v}'}}}]", ""},
		{"Sync", "half-a-chart", chart("version: 1.2.3"), "helm.chart needs url, name and version"},
		{"Sync", "range", chart("url: 'https://example.com', version: 1.x"), ""},
		{"Sync", "no-source", "clusterSelector: {}", "sourceRef is required"},
		{"Sync", "two-namespaces", sync + "targetNamespace: a, defaultNamespace: b", "not both"},
		{"Sync", "chart-file", chart("url: 'file:///charts', version: 1.2.3"), "must be an https://"},
		{"Sync", "chart-password", sync + "overrides: [{clusterSelector: {}, helm: {chart: {url: 'https://me:sesame@example.com'}}}]", "must not hold a user or a password"},
		{"Sync", "listed-values", sync + "helm: {values: [a]}", "spec.helm.values"},
		{"Sync", "mode", sync + "drift: {mode: Repair}", "spec.drift.mode"},
		{"Sync", "hasty", sync + "drift: {interval: 0s}", "at least 1s"},
		{"Sync", "pointer", sync + "drift: {ignore: [{paths: [spec.replicas]}]}", "spec.drift.ignore[0].paths[0]"},
		{"Sync", "percent", sync + "prune: {maxPercent: 101}", "spec.prune.maxPercent"},
		{"Sync", "grace", sync + "unselect: {grace: -1m}", "not negative"},
		{"Sync", "overflow", sync + "unselect: {maxClusters: 99999999999}", "spec.unselect.maxClusters"},
		{"Sync", "policy", sync + "deletionPolicy: Keep", "spec.deletionPolicy"},
		{"Sync", "dependency", sync + "dependsOn: [{name: platform}, {name: dns, namespace: nave-system}]", ""},
		{"Sync", "no-dependency", sync + "dependsOn: [{name: ''}]", "spec.dependsOn[0].name"},
		{"Sync", "health", sync + "health: {timeout: 1s, rules: [{kind: Gadget, current: status.ready}]}", ""},
		{"Sync", "impatient", sync + "health: {timeout: 0s}", "at least 1s"},
		{"Sync", "never-healthy", sync + "health: {rules: [{kind: Gadget, failed: status.broken}]}", "spec.health.rules[0].current"},
		{"Sync", "no-waves", sync + "rollout: {}", ""},
		{"Sync", "on-failure", sync + "rollout: {onFailure: Ignore}", "spec.rollout.onFailure"},
		{"Sync", "wave-name", sync + "rollout: {waves: [{name: Canary}]}", "spec.rollout.waves[0].name"},
		{"Sync", "numbers", wave("maxConcurrent: 1, maxFailures: 0, soak: 0s, approval: true"), ""},
		{"Sync", "shares", wave("maxConcurrent: 100%, maxFailures: 0%"), ""},
		{"Sync", "standstill", wave("maxConcurrent: 0"), "must be at least 1"},
		{"Sync", "no-share", wave("maxConcurrent: 0%"), "waves[0].maxConcurrent"},
		{"Sync", "quoted", wave("maxConcurrent: '2'"), "waves[0].maxConcurrent"},
		{"Sync", "crowd", wave("maxConcurrent: 99999999999"), "waves[0].maxConcurrent"},
		{"Sync", "debt", wave("maxFailures: -1"), "must be at least 0"},
		{"Sync", "excess", wave("maxFailures: 101%"), "waves[0].maxFailures"},
		{"Sync", "negative-soak", wave("soak: -1m"), "not negative"},
		{"Sync", "days", wave("soak: 2d"), "waves[0].soak"},
		{"Sync", "window", wave("windows: [{schedule: '0 9 * * 1-4', duration: 8h, timeZone: Europe/Oslo}]"), ""},
		{"Sync", "slit", wave("windows: [{schedule: '0 9 * * *', duration: 59s}]"), "at least 1m"},
		{"Sync", "endless", wave("windows: [{schedule: '0 9 * * *'}]"), "windows[0].duration"},
		{"Sync", "unscheduled", wave("windows: [{duration: 1h}]"), "windows[0].schedule"},

		{"Tenant", "valid", "clusterSelector: {}, serviceAccount: {namespace: a, name: b}", ""},
		{"Tenant", "hosts", "clusterSelector: {}, serviceAccount: {namespace: a, name: b}, allowedHosts: ['*', '*.a.test:22', '[::1]']", ""},
		{"Tenant", "url", "clusterSelector: {}, serviceAccount: {namespace: a, name: b}, allowedHosts: ['https://a.test']", "spec.allowedHosts[0]"},
		{"Tenant", "colon", "clusterSelector: {}, serviceAccount: {namespace: 'a:b', name: c}", "spec.serviceAccount.namespace"},

		{"Intervention", "valid", "action: Suspend", ""},
		{"Intervention", "blank", "action: Approve", "Approve needs syncRef and holds"},
		{"Intervention", "stray", "action: Suspend, holds: [abc]", "holds belongs to Approve"},
		{"Intervention", "offset", "action: Suspend, until: '2030-01-01T12:00:00.5+01:00'", ""},
		{"Intervention", "lower-case", "action: Suspend, until: '2030-01-01t12:00:00z'", "spec.until"},
		{"Intervention", "urgent", shop + "action: Approve, release: shop-2, wave: prod, now: true", ""},
		{"Intervention", "both", shop + "action: Approve, release: shop-2, holds: [abc]", "a release in their place"},
		{"Intervention", "any-sync", "action: Approve, release: shop-2", "Approve needs syncRef"},
		{"Intervention", "urgent-hold", shop + "action: Approve, holds: [abc], now: true", "wave and now belong to Approve with a release"},
		{"Intervention", "back", shop + "action: Rollback", ""},
		{"Intervention", "back-to", shop + "action: Rollback, from: shop-3, release: shop-1, clusterName: eu-1", ""},
		{"Intervention", "all-back", "action: Rollback", "Rollback needs syncRef"},
		{"Intervention", "wave-back", shop + "action: Rollback, release: shop-1, wave: prod", "wave and now belong to Approve"},
		{"Intervention", "stray-release", "action: Suspend, release: shop-1", "release belongs to Approve and Rollback"},
		{"Intervention", "stray-from", shop + "action: Approve, release: shop-2, from: shop-1", "from and failed belong to Rollback"},

		{"SyncRelease", "zero", "syncName: shop, number: 0, revision: abc, template: {}", "spec.number"},
	} {
		obj := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte("{apiVersion: "+v1alpha1.GroupVersion.String()+", kind: "+tc.kind+", spec: {"+tc.spec+"}}"), obj); err != nil {
			t.Fatal(err)
		}
		obj.SetNamespace(harness.Namespace)
		obj.SetName(tc.name)
		err := f.Hub.Client.Create(t.Context(), obj, client.DryRunAll)
		if (err == nil) != (tc.want == "") || err != nil && !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%s %s: got the error %v, want %q", tc.kind, tc.name, err, tc.want)
		}
	}
}

func TestHubRefusesToRewriteBundlesAndRedirectTargets(t *testing.T) {
	f := harness.Shared(t)
	app := f.NewApp(colour("red"), harness.Only(f.Spokes[0]))
	app.WaitReady()
	patch := func(kind, name, patch string) harness.Result {
		return f.Hub.Kubectl("patch", kind, name, "-n", harness.Namespace, "--type=merge", "-p", patch)
	}
	patch("bundle", app.Bundles()[0].Name, `{"spec":{"data":"AAAA"}}`).Exits(1, "a Bundle is immutable")
	// Backup tools label what they restore, whatever the data's base64 holds.
	restored := &v1alpha1.Bundle{Spec: v1alpha1.BundleSpec{Format: 1, Parts: 1, Data: []byte{0xfb, 0xff, 0xfe}}}
	restored.Namespace, restored.Name = harness.Namespace, f.NewName()
	f.Hub.Create(restored)
	patch("bundle", restored.Name, `{"metadata":{"labels":{"restored":"yes"}}}`).OK()
	patch("synctarget", app.Targets()[0].Name, `{"spec":{"clusterName":"spoke-2"}}`).Exits(1, "spec.clusterName", "is immutable")
	patch("synctarget", app.Targets()[0].Name, `{"spec":{"syncName":"other"}}`).Exits(1, "spec.syncName", "is immutable")
}
