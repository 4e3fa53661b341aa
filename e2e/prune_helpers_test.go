package e2e

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
)

const (
	ownerMarkPath = `metadata.annotations.nave\.dev/owner`
	hubLabelPath  = `metadata.labels.nave\.dev/hub`
)

func pruneHeld(words ...string) harness.Condition {
	return harness.Is(v1alpha1.ConditionHeld).Because(v1alpha1.ReasonPruneHeld, words...)
}

// mapFiles returns a ConfigMap for each path, such as "a/x": the file a/x.yaml holds the ConfigMap x.
func mapFiles(paths ...string) harness.Files {
	files := harness.Files{}
	for _, path := range paths {
		files[path+".yaml"] = manifest.ConfigMap(path[strings.LastIndex(path, "/")+1:], "key", "value")
	}
	return files
}

func andFiles(files, more harness.Files) harness.Files {
	maps.Copy(files, more)
	return files
}

// numberedNames returns prefix1 to prefixN.
func numberedNames(prefix string, n int) (names []string) {
	for i := range n {
		names = append(names, fmt.Sprint(prefix, i+1))
	}
	return names
}

func mapsOn(app *harness.App, spoke *harness.Cluster, names ...string) (all harness.Objects) {
	for _, name := range names {
		all = append(all, app.Object(spoke, "ConfigMap", name))
	}
	return all
}

// readyOnOneSpoke delivers files to the shared fleet's first spoke.
func readyOnOneSpoke(f *harness.Fleet, files harness.Files, changes ...func(*v1alpha1.Sync)) (*harness.App, *harness.Cluster) {
	app := f.NewApp(files, append([]func(*v1alpha1.Sync){harness.Only(f.Spokes[0])}, changes...)...)
	app.WaitReady()
	return app, f.Spokes[0]
}

func intoNamespaceOf(app *harness.App) func(*v1alpha1.Sync) {
	return func(s *v1alpha1.Sync) { s.Spec.TargetNamespace = app.Namespace }
}

// anyShare is a change that lets a prune take any share of a Sync.
func anyShare(s *v1alpha1.Sync) { s.Spec.Prune.MaxPercent = new(int32(100)) }

func withPrune(value, text string) string {
	return manifest.Annotated(text, v1alpha1.PruneAnnotation, value)
}

func approveHolds(f *harness.Fleet, app *harness.App, flags ...string) harness.Result {
	return f.Nave(append([]string{"approve", app.Name, "-n", harness.Namespace}, flags...)...)
}

func wantReleased(all ...harness.Object) {
	harness.Objects(all).WaitValue(ownerMarkPath, "")
	harness.Objects(all).WantValue(hubLabelPath, "")
}

func wantNoDeletions(t *testing.T, requests harness.Requests) {
	t.Helper()
	requests.Verb("delete", "deletecollection").WantNone(t)
}

func prunableClaim(name string) string {
	return fmt.Sprintf(`apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: %s}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
`, name)
}

// gizmoCRD defines the kind Gizmo in a group. The first version is the stored one.
func gizmoCRD(group string, versions ...string) string {
	text := fmt.Sprintf(`apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gizmos.%[1]s}
spec:
  group: %[1]s
  scope: Namespaced
  names: {kind: Gizmo, plural: gizmos}
  versions:
`, group)
	for i, version := range versions {
		text += fmt.Sprintf("  - {name: %s, served: true, storage: %t, schema: {openAPIV3Schema: {type: object}}}\n", version, i == 0)
	}
	return text
}

// gizmo is a Gizmo named g.
func gizmo(group, version string) string {
	return fmt.Sprintf("apiVersion: %s/%s\nkind: Gizmo\nmetadata: {name: g}\n", group, version)
}

// denyByPolicy makes a cluster refuse an operation on the objects that match a
// CEL condition, until lift is called. It returns once probe, a dry run, is refused.
func denyByPolicy(f *harness.Fleet, c *harness.Cluster, operation, resource, condition string, probe ...string) (lift func()) {
	name := f.NewName()
	c.Apply(fmt.Sprintf(`apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: ["*"], apiVersions: ["*"], operations: [%[2]s], resources: [%[3]s]}]
  validations: [{expression: %[4]q, message: denied by the test, reason: Forbidden}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}
`, name, operation, resource, "!("+condition+")"))
	f.Eventually(func() error {
		if result := c.Kubectl(append(probe, "--dry-run=server")...); !strings.Contains(result.Stderr, "denied by the test") {
			return fmt.Errorf("the policy is not in force: %s", result)
		}
		return nil
	})
	return func() {
		c.Kubectl("delete", "validatingadmissionpolicybinding,validatingadmissionpolicy", name).OK()
	}
}
