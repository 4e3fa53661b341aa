package monitoring

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"
)

type rule struct {
	Alert       string            `json:"alert,omitempty"`
	Record      string            `json:"record,omitempty"`
	Expr        string            `json:"expr"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

type group struct {
	Name  string `json:"name"`
	Rules []rule `json:"rules"`
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func alerts(t *testing.T) (all []rule) {
	t.Helper()
	for _, g := range decode[struct{ Spec struct{ Groups []group } }](t, read(t, "rules.yaml")).Spec.Groups {
		all = append(all, slices.DeleteFunc(g.Rules, func(r rule) bool { return r.Alert == "" })...)
	}
	if len(all) == 0 {
		t.Fatal("rules.yaml has no alerts")
	}
	return all
}

func dashboardFiles(t *testing.T) []string {
	t.Helper()
	files, err := filepath.Glob("dashboards/*.json")
	if err != nil || len(files) == 0 {
		t.Fatalf("found no dashboards: %v", err)
	}
	return files
}

func TestEveryAlertLinksToItsRunbook(t *testing.T) {
	const page = "docs/runbooks.md"
	runbooks := map[string]string{}
	for _, section := range strings.Split(read(t, "../../"+page), "\n### ")[1:] {
		heading, text, _ := strings.Cut(section, "\n")
		runbooks[heading] = text
	}
	for _, a := range alerts(t) {
		if got, want := a.Annotations["runbook_url"], "https://github.com/nave-gitops/nave/blob/main/"+page+"#"+strings.ToLower(a.Alert); got != want {
			t.Errorf("%s links to %q, want %s", a.Alert, got, want)
		}
		if !strings.Contains(runbooks[a.Alert], "```sh") {
			t.Errorf("%s has no heading %s with commands under it", page, a.Alert)
		}
		delete(runbooks, a.Alert)
	}
	for heading := range runbooks {
		t.Errorf("%s describes %s, which is no alert", page, heading)
	}
}

func TestEveryAlertHasACaseWithTheLabelsOfItsSummary(t *testing.T) {
	cases := read(t, "testdata/cases.yaml")
	for _, a := range alerts(t) {
		expected := strings.Join(regexp.MustCompile(fmt.Sprintf(`labels: '\{alertname=%q.*`, a.Alert)).FindAllString(cases, -1), "\n")
		if expected == "" {
			t.Errorf("no case expects %s", a.Alert)
		}
		if a.Annotations["summary"] == "" {
			t.Errorf("%s has no summary", a.Alert)
		}
		for _, label := range regexp.MustCompile(`\$labels\.(\w+)`).FindAllStringSubmatch(a.Annotations["summary"], -1) {
			if !strings.Contains(expected, " "+label[1]+"=") {
				t.Errorf("the summary of %s uses the label %s, which it has in no case", a.Alert, label[1])
			}
		}
	}
}

// object has the fields by which the manifests refer to each other.
type object struct {
	Metadata struct {
		Name                string
		Labels, Annotations map[string]string
	}
	Data map[string]string
	Spec struct {
		JobLabel  string
		Selector  map[string]any
		Ports     []struct{ Name, TargetPort string }
		Endpoints []struct {
			Port          string
			HonorLabels   bool
			Scheme        string
			Authorization struct{ Credentials struct{ Name string } }
		}
		Template struct {
			Metadata struct{ Labels map[string]string }
			Spec     struct {
				Containers []struct{ Ports []struct{ Name string } }
			}
		}
	}
}

// build returns a kustomization's objects, by kind.
func build(t *testing.T, dir string) map[string]object {
	t.Helper()
	built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), dir)
	if err != nil {
		t.Fatal(err)
	}
	objects := map[string]object{}
	for _, resource := range built.Resources() {
		objects[resource.GetKind()] = decode[object](t, resource.MustYaml())
	}
	return objects
}

func selects(selector any, labels map[string]string) bool {
	pairs, _ := selector.(map[string]any)
	for key, value := range pairs {
		if labels[key] != value {
			return false
		}
	}
	return len(pairs) > 0
}

func TestTheServiceMonitorLeadsToTheShippedPods(t *testing.T) {
	objects := build(t, ".")
	monitor, service, pod := objects["ServiceMonitor"].Spec, objects["Service"], build(t, "..")["Deployment"].Spec.Template
	if !selects(monitor.Selector["matchLabels"], service.Metadata.Labels) || !selects(service.Spec.Selector, pod.Metadata.Labels) {
		t.Fatalf("%v does not lead through the Service %+v to Pods with %v", monitor.Selector, service, pod.Metadata.Labels)
	}
	if job := service.Metadata.Labels[monitor.JobLabel]; job != "nave" {
		t.Errorf("the job is %q, but the rules select nave", job)
	}
	endpoint, port := monitor.Endpoints[0], service.Spec.Ports[0]
	if endpoint.Port != port.Name || !slices.Contains(pod.Spec.Containers[0].Ports, struct{ Name string }{port.TargetPort}) {
		t.Errorf("the port %s does not lead through %+v to one of %v", endpoint.Port, port, pod.Spec.Containers[0].Ports)
	}
	if !endpoint.HonorLabels {
		t.Error("without honorLabels, every Sync would seem to be in the Pod's namespace")
	}
}

func TestTheServiceMonitorScrapesWithTheScrapersToken(t *testing.T) {
	objects := build(t, ".")
	endpoint, secret := objects["ServiceMonitor"].Spec.Endpoints[0], objects["Secret"].Metadata
	if endpoint.Scheme != "https" || endpoint.Authorization.Credentials.Name != secret.Name {
		t.Errorf("the endpoint %+v does not send the Secret %q over HTTPS", endpoint, secret.Name)
	}
	account := objects["ServiceAccount"].Metadata.Name
	if owner := secret.Annotations["kubernetes.io/service-account.name"]; account == "" || owner != account {
		t.Errorf("the token is of the account %q, but the manifests have %q", owner, account)
	}
}

func TestEveryDashboardIsOfferedToGrafana(t *testing.T) {
	offered := build(t, ".")["ConfigMap"]
	if offered.Metadata.Labels["grafana_dashboard"] != "1" {
		t.Errorf("Grafana's sidecar would not select a ConfigMap with %v", offered.Metadata.Labels)
	}
	for _, file := range dashboardFiles(t) {
		if offered.Data[filepath.Base(file)] != read(t, file) {
			t.Errorf("the ConfigMap lacks %s", file)
		}
	}
}
