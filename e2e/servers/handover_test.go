//go:build servers

package servers

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/local/chartserver"
)

var cacheChart = harness.Files{
	"Chart.yaml": "{apiVersion: v2, name: cache, version: 1.0.0}",
	"templates/secret.yaml": `
apiVersion: v1
kind: Secret
metadata: {name: cache}
data:
  given: {{ .Values.motto | b64enc }}
  drawn: {{ dig "data" "drawn" (randAlphaNum 16 | b64enc) (lookup "v1" "Secret" .Release.Namespace "cache") }}
`,
	"templates/deployment.yaml": `
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cache
  labels: {app.kubernetes.io/managed-by: {{ .Release.Service }}}
spec:
  replicas: {{ .Values.replicas }}
  {{ with .Values.patience }}minReadySeconds: {{ . }}{{ end }}
  selector: {matchLabels: {app: {{ .Release.Name }}}}
  template:
    metadata:
      labels: {app: {{ .Release.Name }}, app.kubernetes.io/managed-by: {{ .Release.Service }}}
      annotations: {checksum: "{{ .Values.motto | sha256sum }}"}
    spec: {containers: [{name: cache, image: "example.com/cache:{{ .Chart.Version }}"}]}
`,
}

func TestAHandoverFromHelmAndBackChangesNoObject(t *testing.T) {
	f := harness.NewFleet(t, harness.Options{Spokes: 1, Workloads: true})
	spoke, dir := f.Spokes[0], t.TempDir()
	charts := chartserver.StartRepository(chartserver.Options{})
	t.Cleanup(charts.Close)
	must(charts.Publish(cacheChart))(t)
	shell := func(line string) harness.Result {
		path := strings.Join([]string{filepath.Dir(os.Getenv("HELM")), filepath.Dir(harness.Kubectl()), os.Getenv("PATH")}, string(os.PathListSeparator))
		return harness.Run(t, "env", "--chdir", dir, "HOME="+dir, "PATH="+path, "KUBECONFIG="+spoke.KubeconfigPath(), "sh", "-c", line).OK()
	}
	// follow runs a command of a report as it is printed.
	follow := func(report, words string) {
		command := regexp.MustCompile(".*kubectl .*" + words + ".*").FindString(report)
		if command == "" {
			t.Fatalf("the report has no command with %q:\n%s", words, report)
		}
		shell(command)
	}
	release := "own cache --repo " + charts.URL() + " -n cache "
	shell("helm install " + release + "--create-namespace --set replicas=1,patience=1,motto=open-sesame")
	shell("helm upgrade " + release + "--reuse-values --set replicas=2")
	deployment, secret := spoke.Object("Deployment", "cache", "cache"), spoke.Object("Secret", "cache", "cache")
	state := func() string {
		return fmt.Sprint(deployment.UID(), deployment.Get().Object["spec"], secret.UID(), secret.Get().Object["data"])
	}
	before := state()

	spoke.Nave("import", "helm", "--cluster", spoke.Name).Exits(1, "pass --repository cache=URL")
	secret.Patch("kubectl-edit", "stringData: {given: edited}")
	spoke.Nave("import", "helm", "--cluster", spoke.Name, "--repository", "cache="+charts.URL(), "--check").Exits(1, "changes .data.given")
	secret.Patch("kubectl-edit", "stringData: {given: open-sesame}")
	secrets := filepath.Join(dir, "secrets.yaml")
	imported := spoke.Nave("import", "helm", "--cluster", spoke.Name, "--repository", "cache="+charts.URL(), "--secrets", secrets, "--check").
		OK("adopts 2 of its objects without a change")
	if strings.Contains(imported.String(), "sesame") {
		t.Errorf("a value that went into a Secret is printed: %s", imported)
	}
	f.Hub.Kubectl("create", "-f", secrets).OK()
	f.Hub.KubectlWith(imported.Stdout, "apply", "--server-side", "-f", "-").OK()
	f.Nave("wait", "own-"+spoke.Name).OK()
	follow(imported.Stderr, "delete secrets")
	if after := state(); after != before {
		t.Errorf("the handover changed\n%s\nto\n%s", before, after)
	}

	f.Nave("delete", "own-"+spoke.Name, "--orphan", "--yes").OK()
	follow(imported.Stderr, "create -f ~")
	follow(imported.Stderr, "replace")
	follow(imported.Stderr, "patch")
	shell("helm upgrade " + release + "--reuse-values")
	if after := state(); after != before {
		t.Errorf("the way back changed\n%s\nto\n%s", before, after)
	}
	shell("helm upgrade " + release + "--set replicas=3,motto=open-sesame")
	deployment.WantValue("spec.minReadySeconds", "")
}
