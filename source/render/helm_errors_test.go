package render_test

import (
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/render"
)

func TestFaultsOfAChartNameTheirFileAndNoValue(t *testing.T) {
	const secret = "hunter2"
	template := func(text string) files { return chartOf("\n" + text).with(files{"app/values.yaml": "a: " + secret}) }
	file := func(name, text string) files { return template("").with(files{"app/" + name: text}) }
	metadata := func(text string) files { return file("Chart.yaml", chartFile("shop", "1.0.0")+text) }
	entry := func(fields string) files {
		return file("kustomization.yaml", "helmGlobals: {chartHome: ..}\nhelmCharts:\n- {name: app, "+fields+"}")
	}
	const a, encrypted = "app/templates/a.yaml", "a: ENC[AES256_GCM,data:" + secret + ",type:str]\nsops: {version: 3.13.2}"
	for name, c := range map[string]refusal{
		"syntax":    {template("{{ nope }}"), a + `:2: function "nope" not defined`},
		"nil":       {template("{{ .Values.b.c }}"), a + ":2: at <.Values.b.c>: nil pointer evaluating interface {}.c"},
		"required":  {template(`{{ required "b is needed" .Values.b }}`), a + ":2: b is needed"},
		"fail":      {template(`{{ fail (printf "%s is too short\nTry again" .Values.a) }}`), a + ":2: … is too short Try again"},
		"range":     {template("{{ range .Values.a }}{{ end }}"), a + ":2: at <.Values.a>: range can't iterate over this value"},
		"function":  {template(`{{ mustToDate "2006" .Values.a }}`), a + `:2: at <mustToDate "2006" .Values.a>: mustToDate fails on this value`},
		"tpl":       {template(`{{ tpl (print "{{ .b." .Values.a " }}") . }}`), a + ":2: at <tpl "},
		"include":   {template(`{{ include "b" . }}`), a + `:2: at <include "b" .>: no template is named b`},
		"helper":    {template(`{{ include "b" . }}`).with(files{"app/templates/_b.tpl": `{{ define "b" }}{{ .b.c }}{{ end }}`}), "app/templates/_b.tpl:1: at <.b.c>: nil pointer"},
		"recursion": {template(`{{ define "b" }}{{ include "b" . }}{{ end }}{{ include "b" . }}`), a + `:2: at <include "b" .>: templates include each other without end`},
		"output":    {template("a: b\nc: {{ .Values.a }}: d"), a + ": renders invalid YAML, at line 2 of document 1: mapping values are not allowed"},
		"alias":     {template("a: *{{ .Values.a }}"), a + ": renders invalid YAML in document 1"},
		"no object": {template("{{ .Values.a }}"), a + ": document 1 of its output is not a Kubernetes object"},
		"no name":   {template("kind: Secret"), a + ": a Secret has no metadata.name"},
		"twice":     {template(configMap("a")).with(files{"app/templates/b.yaml": configMap("a")}), "app/templates/b.yaml: ConfigMap a is also defined at " + a},

		"values":          {file("values.yaml", "b: c\na: "+secret+": d"), "app/values.yaml:2: invalid YAML"},
		"scalar":          {file("values.yaml", secret), "app/values.yaml: values must be a YAML mapping"},
		"encrypted":       {file("values.yaml", encrypted), "app/values.yaml: holds encrypted values, which are decrypted only in a whole SOPS file"},
		"subchart values": {file("charts/a/Chart.yaml", chartFile("a", "1.0.0")), "app/Chart.yaml: the values for the subchart a must be a mapping"},
		"schema": {
			file("values.schema.json", `{"required": ["b"], "properties": {"a": {"pattern": "^x", "enum": ["x"]}}}`),
			"app/values.schema.json: .Values lacks b; .Values.a must be one of [x]",
		},
		"pattern":    {file("values.schema.json", `{"properties": {"a": {"pattern": "^x"}}}`), `app/values.schema.json: .Values.a breaks the rule "pattern"`},
		"bad schema": {file("values.schema.json", `{"type": 1}`), "app/values.schema.json: is not a valid JSON schema"},

		"no version": {file("Chart.yaml", "name: a"), "app/Chart.yaml: chart.metadata.version is required"},
		"metadata":   {metadata("a: b: c"), "app/Chart.yaml:4: invalid YAML"},
		"library":    {metadata("type: library"), "app/Chart.yaml: is a library chart"},
		"subchart":   {file("charts/b/values.yaml", ""), "app/charts/b/Chart.yaml: is missing"},
		"archive":    {file("charts/b.tgz", secret), "app/charts/b.tgz: is neither a chart's folder nor its archive"},
		"ignore":     {file(".helmignore", "**/a"), "app/.helmignore: double-star (**) syntax is not supported"},
		"link out":   {file("a.txt", link+"../../a.txt"), "app/a.txt: leads out of the repository"},
		"link loop":  {file("templates/up", link+".."), "app/templates/up: leads back to a folder that holds it"},

		"missing":    {metadata("dependencies: [{name: b}]"), "app/Chart.yaml: the dependency b is not in charts/"},
		"repo alias": {metadata("dependencies: [{name: b, repository: '@b'}]"), "app/Chart.yaml: the dependency b names its repository by an alias"},
		"offline":    {metadata("dependencies: [{name: b, repository: 'oci://h.test'}]"), "app/Chart.yaml: chart b at oci://h.test: this render may fetch nothing"},
		"outside":    {metadata("dependencies: [{name: b, repository: 'file://../../b'}]"), "app/Chart.yaml: the dependency b: ../b: leads out of the repository"},
		"cycle":      {metadata("dependencies: [{name: shop, repository: 'file://.'}]"), "app/Chart.yaml: the dependency shop: app/Chart.yaml: its dependencies lead back to it"},
		"other version": {
			metadata("dependencies: [{name: b, version: ^2, repository: 'file://../b'}]").with(files{"b/Chart.yaml": chartFile("b", "1.0.0")}),
			"app/Chart.yaml: wants the dependency b ^2, but b is b 1.0.0",
		},

		"release name":   {entry("releaseName: Shop"), `app/Chart.yaml: "Shop" cannot name a release`},
		"random name":    {entry("nameTemplate: '{{ randAlpha 3 }}'"), "app/kustomization.yaml:3: nameTemplate must be a valid template that gives the same name"},
		"merge":          {entry("valuesMerge: both"), "app/kustomization.yaml:3: valuesMerge must be"},
		"clash":          {entry("valuesInline: {a: {b: " + secret + "}}"), "app/kustomization.yaml:3: valuesInline cannot be merged with app/values.yaml"},
		"no values file": {entry("additionalValuesFiles: [b.yaml]"), "app/kustomization.yaml:3: app/b.yaml: does not exist"},
		"encrypted file": {entry("valuesFile: b.yaml").with(files{"app/b.yaml": encrypted}), "app/b.yaml: holds encrypted values"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := mustRefuse(t, c.files.snapshot(), app, render.Limits{})
			if wantPrefix(t, got, c.want); strings.Contains(got, secret) {
				t.Errorf("the error holds a value: %s", got)
			}
		})
	}
}

func TestHelmSettingsAreNeverIgnored(t *testing.T) {
	plain := files{"app/a.yaml": configMap("a")}.snapshot()
	wantPrefix(t, mustRefuse(t, plain, render.Input{Path: "app", Helm: &v1alpha1.Helm{}}, render.Limits{}), "app: is not a Helm chart")
	wantPrefix(t, mustRefuse(t, chartOf("").snapshot(), withValues("{}", "b.yaml"), render.Limits{}), "app: app/b.yaml: does not exist")

	listed := chartOf(showing("a", `.Capabilities.APIVersions.Has "a.test/v1"`)).with(files{
		"app/kustomization.yaml": "helmGlobals: {chartHome: ..}\nhelmCharts: [{name: app}]",
	}).snapshot()
	wantPrefix(t, mustRefuse(t, listed, withValues("{}"), render.Limits{}), "app: is not a Helm chart; give the release name and the values in")
	wantShown(t, mustRender(t, listed, render.Input{Path: "app", Helm: &v1alpha1.Helm{APIVersions: []string{"a.test/v1"}}}), "true")
}

func TestASchemaOpensNoConnectionAndNoFile(t *testing.T) {
	var connections atomic.Int32
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ConnState = func(net.Conn, http.ConnState) { connections.Add(1) }
	server.Start()
	defer server.Close()
	schema := func(text string) snapshot { return chartOf("").with(files{"app/values.schema.json": text}).snapshot() }

	remote := schema(`{"properties": {"a": {"$ref": "` + server.URL + `/s.json#/a"}, "b": {"type": "string"}}}`)
	mustRender(t, remote, withValues(`{"a": 1}`))
	wantPrefix(t, mustRefuse(t, remote, withValues(`{"b": 1}`), render.Limits{}), "app/values.schema.json: .Values.b must be of type string, not number")
	onDisk := filepath.Join(files{"s.json": "{}"}.workingTree(t), "s.json")
	for _, text := range []string{`{"$schema": "` + server.URL + `"}`, `{"$id": "` + server.URL + `/a", "$ref": "b"}`, `{"$ref": "file://` + onDisk + `"}`} {
		wantPrefix(t, mustRefuse(t, schema(text), app, render.Limits{}), "app/values.schema.json: refers to another file")
	}
	if n := connections.Load(); n > 0 {
		t.Errorf("the server saw %d connections", n)
	}
}

func TestOutputIsReadAsHelmReadsIt(t *testing.T) {
	tree := chartOf("apiVersion: v1\nkind: List\nitems:\n- {apiVersion: v1, kind: ConfigMap, metadata: {name: first, name: last}, immutable: yes, big: 9007199254740993}")
	result := mustRender(t, tree.snapshot(), app)
	wantNames(t, result, "last")
	wantField(t, result.Objects[0], true, "immutable")
	wantField(t, result.Objects[0], int64(9007199254740993), "big")
}

func TestControlCharactersInAChartsOutputArriveUnchanged(t *testing.T) {
	const text = "\ta\u0085b\x7f\u009c\nc"
	tree := chartOf(showing("a", `.Files.Get "a.txt"`)).with(files{"app/a.txt": text})
	wantShown(t, mustRender(t, tree.snapshot(), app), text)
}
