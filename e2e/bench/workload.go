package main

import (
	"encoding/base64"
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"strings"
)

// An app is a kustomization with a Namespace, and then Deployments, Services and
// ConfigMaps in turn. Each object has a file of its own.
type app struct {
	name    string
	objects int
	// bulk, if set, makes all but the Namespace ConfigMaps with about that many bytes of noise.
	bulk int
}

func newApps(n, objects int) []app {
	apps := make([]app, n)
	for i := range apps {
		apps[i] = app{name: fmt.Sprint("app-", i), objects: objects}
	}
	return apps
}

// An object has a file in the repository, and a path in a cluster's API.
type object struct{ file, path, yaml string }

const namespace = `apiVersion: v1
kind: Namespace
metadata:
  name: %s
`

const deployment = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: %[1]s
spec:
  replicas: 2
  selector:
    matchLabels:
      app: %[1]s
  template:
    metadata:
      labels:
        app: %[1]s
    spec:
      containers:
      - name: web
        image: registry.example.com/web:1.4
        ports:
        - containerPort: 8080
        envFrom:
        - configMapRef:
            name: %[1]s
        resources:
          requests:
            cpu: 100m
            memory: 128Mi
`

const service = `apiVersion: v1
kind: Service
metadata:
  name: %[1]s
spec:
  selector:
    app: %[1]s
  ports:
  - port: 80
    targetPort: 8080
`

const configMap = `apiVersion: v1
kind: ConfigMap
metadata:
  name: %s
data:
  greeting: hello
  version: "0"
`

var kinds = []struct{ api, resource, yaml string }{
	{"/apis/apps/v1", "deployments", deployment},
	{"/api/v1", "services", service},
	{"/api/v1", "configmaps", configMap},
}

func (a app) folder() string { return "apps/" + a.name }

func (a app) object(i int) object {
	if i == 0 {
		return object{a.folder() + "/namespace.yaml", "/api/v1/namespaces/" + a.name, fmt.Sprintf(namespace, a.name)}
	}
	kind, name := kinds[(i-1)%len(kinds)], fmt.Sprint("web-", (i-1)/len(kinds))
	if a.bulk > 0 {
		kind, name = kinds[len(kinds)-1], fmt.Sprint("bulk-", i)
		kind.yaml += noise(byte(i), a.bulk)
	}
	return object{
		file: fmt.Sprintf("%s/%s-%s.yaml", a.folder(), name, kind.resource),
		path: path.Join(kind.api, "namespaces", a.name, kind.resource, name),
		yaml: fmt.Sprintf(kind.yaml, name),
	}
}

// noise returns an entry of a ConfigMap's data, with lines of base64. Its key sorts last, so
// that a change to another also moves the object within a Bundle, which is the costlier case.
func noise(seed byte, size int) string {
	var text strings.Builder
	text.WriteString("  white-noise: |\n")
	random, line := rand.NewChaCha8([32]byte{seed}), make([]byte, 57)
	for range size / 77 {
		_, _ = random.Read(line) // It cannot fail.
		fmt.Fprintf(&text, "    %s\n", base64.StdEncoding.EncodeToString(line))
	}
	return text.String()
}

// settings returns the first ConfigMap, with one line changed.
func (a app) settings(version int) object {
	o := a.object(len(kinds))
	o.yaml = strings.Replace(o.yaml, `version: "0"`, fmt.Sprintf(`version: "%d"`, version), 1)
	return o
}

func (a app) files() map[string]string {
	var kustomization strings.Builder
	fmt.Fprintf(&kustomization, "namespace: %s\nresources:\n", a.name)
	files := map[string]string{}
	for i := range a.objects {
		o := a.object(i)
		files[o.file] = o.yaml
		fmt.Fprintf(&kustomization, "- %s\n", path.Base(o.file))
	}
	files[a.folder()+"/kustomization.yaml"] = kustomization.String()
	return files
}

// prefixed is files, with a prefix that kustomize must add to each reference too.
func (a app) prefixed() map[string]string {
	files := a.files()
	files[a.folder()+"/kustomization.yaml"] += "namePrefix: a-\n"
	return files
}

// chart returns a chart in a folder, whose one template gives all the objects.
func (a app) chart(dir string) map[string]string {
	var template strings.Builder
	fmt.Fprintf(&template, "%s{{- range until %d }}\n", a.object(0).yaml, (a.objects-1)/len(kinds))
	for _, kind := range kinds {
		fmt.Fprintf(&template, "---\n"+kind.yaml, "web-{{ . }}")
	}
	return map[string]string{
		path.Join(dir, "Chart.yaml"):         fmt.Sprintf("{apiVersion: v2, name: %s, version: 1.0.0}", a.name),
		path.Join(dir, "templates/all.yaml"): template.String() + "{{- end }}\n",
	}
}

func (a app) prefixedChart() map[string]string {
	files := a.chart(path.Join(a.folder(), "charts", a.name))
	files[a.folder()+"/kustomization.yaml"] = fmt.Sprintf("{namePrefix: a-, helmCharts: [{name: %s, releaseName: web}]}", a.name)
	return files
}

// repository returns the files of apps, and others that no app reads.
func repository(apps []app, others int) map[string]string {
	files := map[string]string{"README.md": "# Fleet\n"}
	for _, a := range apps {
		maps.Copy(files, a.files())
	}
	for i := range others {
		files[fmt.Sprintf("teams/%d/%d/deployment-%d.yaml", i/2500, i/50, i)] = fmt.Sprintf(deployment, fmt.Sprint("other-", i))
	}
	return files
}

func pathsOf(apps []app) (paths []string) {
	for _, a := range apps {
		for i := range a.objects {
			paths = append(paths, a.object(i).path)
		}
	}
	return paths
}
