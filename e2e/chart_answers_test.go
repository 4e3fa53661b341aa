package e2e

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
	"github.com/nave-gitops/nave/e2e/local/gitserver"
)

// chart creates the Sync, for a chart with all templates in one file.
func (p *plot) chart(templates, values string, changes ...func(*v1alpha1.Sync)) {
	p.t.Helper()
	here := func(s *v1alpha1.Sync) { s.Spec.TargetNamespace = p.namespace }
	p.App = p.f.NewApp(harness.Files{"Chart.yaml": shopChartYAML, "values.yaml": values, "templates/all.yaml": templates},
		append([]func(*v1alpha1.Sync){harness.Only(p.spoke), here}, changes...)...)
}

func (p *plot) pushValues(values string) {
	p.t.Helper()
	p.Push(harness.Files{"values.yaml": values})
}

func (p *plot) pushTemplates(templates ...string) {
	p.t.Helper()
	p.Push(harness.Files{"templates/all.yaml": manifest.Join(templates...)})
}

// rendersAtDelivery counts those of the Sync.
func (p *plot) rendersAtDelivery() (n int) {
	for line := range strings.Lines(p.f.Controller.Log()) {
		if strings.Contains(line, `"msg":"Rendered at delivery"`) && strings.Contains(line, `"sync":"`+p.Key().String()+`"`) {
			n++
		}
	}
	return n
}

const lookedUpPassword = `{{- $old := lookup "v1" "Secret" .Release.Namespace "login" }}
apiVersion: v1
kind: Secret
metadata: {name: login}
data:
  user: {{ .Values.user | b64enc }}
  password: {{ dig "data" "password" (b64enc "fallback") $old }}
`

func TestALookupKeepsAPasswordThroughAdoptionDeletionAndPreview(t *testing.T) {
	p := newPlot(t)
	login := p.live("Secret", "login")
	p.kubectl(manifest.Secret("login", "user", "ann", "password", "hunter2"), "create", "--field-manager=helm", "-f", "-")
	p.chart(manifest.Join(lookedUpPassword, manifest.ConfigMap("about", "found", `{{ not (empty $old) }}`, "user", "{{ .Values.user }}")), "user: ann")
	p.WaitReady()
	login.WantValue("data.password", inBase64("hunter2"))
	login.Delete()
	login.WaitValue("data.password", inBase64("hunter2"))

	p.Source.Draft(harness.Files{"values.yaml": "user: bob"})
	p.Source.Nave("diff").Exits(1, "stand-in answers for lookups", "--live")
	live := p.Source.Nave("diff", "--live", "-o", "json").Exits(1, `found: \"true\"`)
	if strings.Contains(live.Stdout, "stand-in") || strings.Contains(live.Stdout, inBase64("hunter2")) {
		t.Errorf("a live preview has stand-in answers, or the password:\n%s", live)
	}
	p.pushValues("user: bob")
	p.WaitReady()
	login.WantValue("data.user", inBase64("bob"))
	login.WantValue("data.password", inBase64("hunter2"))
	p.wantNoPlaintext()
}

// Some charts leave out an object that exists, unless Helm's marks say that it is their release's.
func TestALookupFindsHelmsMarksOnTheSyncsOwnObjects(t *testing.T) {
	p := newPlot(t)
	ifOwned := func(name string) string {
		return fmt.Sprintf(`{{ $found := lookup "v1" "ConfigMap" .Release.Namespace %q }}
{{ if or (not $found) (and (eq (dig "metadata" "annotations" "meta.helm.sh/release-name" "" $found) .Release.Name)
  (eq (dig "metadata" "annotations" "meta.helm.sh/release-namespace" "" $found) .Release.Namespace)
  (eq (dig "metadata" "labels" "app.kubernetes.io/managed-by" "" $found) "Helm")) }}
%s{{ end }}`, name, manifest.ConfigMap(name, "user", "{{ .Values.user }}"))
	}
	p.kubectl(manifest.ConfigMap("foreign", "user", "other"), "create", "-f", "-")
	p.chart(manifest.Join(ifOwned("own"), ifOwned("foreign"), manifest.ConfigMap("a"), manifest.ConfigMap("b")), "user: ann")
	p.WaitReady()
	p.pushValues("user: bob")
	p.WaitReady()
	p.live("ConfigMap", "own").WantValue("data.user", "bob")
	p.live("ConfigMap", "foreign").WantValue("data.user", "other")
}

func TestATenantsLookupsAreMadeAsTheTenant(t *testing.T) {
	team := newTenant(harness.Shared(t))
	team.waitAllowed()
	team.spoke.Apply(manifest.In(team.name, manifest.Join(manifest.ConfigMap("open", "key", "seen"), manifest.Secret("closed", "key", "hunter2"))))
	reading := func(kind, name string) harness.Files {
		return harness.Files{"Chart.yaml": shopChartYAML, "templates/a.yaml": manifest.ConfigMap("copy", "key",
			fmt.Sprintf("{{ dig `data` `key` `` (lookup `v1` `%s` .Release.Namespace `%s`) }}", kind, name))}
	}
	app := team.newApp(reading("ConfigMap", "open"))
	app.WaitReady()
	app.Push(reading("Secret", "closed"))
	app.Wait(harness.Is(v1alpha1.ConditionStalled).Because(v1alpha1.ReasonRenderFailed, "templates/a.yaml", "may not look up a Secret"))
	team.spoke.Object("ConfigMap", team.name, "copy").WantValue("data.key", "seen")
}

// randomConfig has a password beside a setting, and a checksum of both.
const randomConfig = `{{- define "config" }}
apiVersion: v1
kind: Secret
metadata: {name: login}
stringData:
  {{- if .Values.admin }}
  admin: {{ randAlphaNum 16 }}
  {{- end }}
  config: |
    level={{ .Values.level }}
    url=db://{{ .Values.host }}/?password={{ randAlphaNum 16 }}&tls=on
    cookie={{ randAlpha 16 | lower }}
{{- end }}
{{- $config := include "config" . }}{{ $config }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}, annotations: {checksum: "{{ sha256sum $config }}"}}
    spec: {containers: [{name: web, image: "web:1"}]}
`

// generatedIn returns the password and the cookie in the Secret of randomConfig, and all of its config.
func generatedIn(t *testing.T, login harness.Object) (generated, config string) {
	t.Helper()
	text, err := base64.StdEncoding.DecodeString(login.Value("data.config"))
	found := regexp.MustCompile(`password=(\w+)&tls=on\ncookie=(\w+)`).FindSubmatch(text)
	if err != nil || found == nil {
		t.Fatalf("%s holds %q: %v", login, text, err)
	}
	return string(found[1]) + " " + string(found[2]), string(text)
}

const webChecksum = "spec.template.metadata.annotations.checksum"

func TestRandomValuesAreEachClustersOwnAndStayTheSame(t *testing.T) {
	p := newPlot(t)
	other := p.f.Spokes[1]
	other.Kubectl("create", "namespace", p.namespace).OK()
	p.chart(randomConfig, "{level: info, host: a}", harness.Only(p.spoke, other))
	p.WaitReady()
	login, web := p.live("Secret", "login"), p.live("Deployment", "web")
	first, _ := generatedIn(t, login)
	if theirs, _ := generatedIn(t, other.Object("Secret", p.namespace, "login")); theirs == first {
		t.Error("two clusters have the same password")
	}
	password, _, _ := strings.Cut(first, " ")
	p.wantNowhere(password)
	wantKept := func(setting string) {
		t.Helper()
		login.WaitExists()
		if got, config := generatedIn(t, login); got != first || !strings.Contains(config, setting) {
			t.Errorf("want %s and the values %s, got:\n%s", setting, first, config)
		}
	}

	t.Log("A setting beside a password arrives and restarts the Pods, on one cluster alone.")
	checksum, since := web.Value(webChecksum), other.Mark()
	p.Edit(func(s *v1alpha1.Sync) {
		s.Spec.Overrides = []v1alpha1.Override{{ClusterSelector: harness.Selector("name", p.spoke.Name)}}
		s.Spec.Overrides[0].Helm = &v1alpha1.Helm{Values: inlineValues(`{"level": "debug", "host": "b"}`)}
	})
	p.WaitReady()
	wantKept("level=debug\nurl=db://b/")
	if web.Value(webChecksum) == checksum {
		t.Error("the checksum has not followed the setting")
	}
	p.Target(other).Wait(harness.Ready)
	since().In(p.namespace).Writes().WantNone(t)

	t.Log("The Secret is restored as it was, and a new draw before the password does not take its place.")
	login.Delete()
	wantKept("level=debug")
	p.pushValues("{level: info, host: a, admin: true}")
	p.WaitReady()
	wantKept("level=debug")
	if admin := login.Value("data.admin"); admin == "" || admin == inBase64(password) {
		t.Errorf("the new password is %q", admin)
	}
}

func TestAdoptionKeepsWhatHelmHasDrawn(t *testing.T) {
	for name, c := range map[string]struct {
		host     string
		restarts bool
	}{"as it is": {"a", false}, "with another setting": {"b", true}} {
		t.Run(name, func(t *testing.T) {
			p := newPlot(t)
			const config = "level=info\nurl=db://a/?password=FromHelm12345678&tls=on\ncookie=fromhelmtoo\n"
			checksum := strings.Repeat("ab", 32)
			_, deployment, _ := strings.Cut(randomConfig, "---\n")
			deployment = strings.Replace(deployment, "{{ sha256sum $config }}", checksum, 1)
			p.kubectl(manifest.Join(manifest.Secret("login", "config", config), deployment), "create", "--field-manager=helm", "-f", "-")
			p.chart(randomConfig, "{level: info, host: "+c.host+"}")
			p.WaitReady()

			login, want := p.live("Secret", "login"), inBase64(strings.Replace(config, "//a/", "//"+c.host+"/", 1))
			login.WantValue("data.config", want)
			if restarted := p.live("Deployment", "web").Value(webChecksum) != checksum; restarted != c.restarts {
				t.Errorf("the Pods have restarted: %t", restarted)
			}
			login.Delete()
			login.WaitValue("data.config", want)
			p.pushValues("{level: debug, host: " + c.host + "}")
			p.WaitReady()
			if got, config := generatedIn(t, login); got != "FromHelm12345678 fromhelmtoo" || !strings.Contains(config, "debug") {
				t.Errorf("after a change, the Secret holds:\n%s", config)
			}
		})
	}
}

func TestAChartFollowsTheAPIsOfItsCluster(t *testing.T) {
	p := newPlot(t)
	monitored := fmt.Sprintf("{{ if .Capabilities.APIVersions.Has %q }}\n%s{{ end }}", p.group()+"/v1/Gadget", p.gadget("v1", "size: 1"))
	p.chart(manifest.Join(mapsNamed("a", "b"), manifest.ConfigMap("about", "served", fmt.Sprintf("{{ .Capabilities.APIVersions.Has `%s/v1` }}", p.group())), monitored), "")
	p.WaitReady()
	about := p.live("ConfigMap", "about")
	about.WantValue("data.served", "false")

	crd := p.gadgetCRD("Namespaced", gadgetVersion("v1", true, ""))
	p.spoke.Apply(crd)
	about.WaitValue("data.served", "true")
	p.WaitReady()
	p.liveGadget().WaitExists()
	p.spoke.KubectlWith(crd, "delete", "-f", "-").OK()
	about.WaitValue("data.served", "false")
	p.WaitReady()
	if n := len(p.Releases()); n != 1 {
		t.Errorf("a cluster's answer has made release %d", n)
	}
}

func mapsNamed(names ...string) string {
	all := make([]string, len(names))
	for i, name := range names {
		all[i] = manifest.ConfigMap(name)
	}
	return manifest.Join(all...)
}

func TestARenderThatFailsOnAClusterLeavesItAsItWasAndRepaired(t *testing.T) {
	p := newPlot(t)
	about := manifest.ConfigMap("about", "version", "{{ .Capabilities.KubeVersion.Version }}")
	p.chart(manifest.Join(about, mapsNamed("a")), "")
	p.WaitReady()
	version := p.spoke.Registration().Status.KubernetesVersion
	p.live("ConfigMap", "about").WantValue("data.version", version)

	p.pushTemplates(about, fmt.Sprintf(`{{ if not (.Capabilities.APIVersions.Has "%s/v1") }}{{ fail "install the operator" }}{{ end }}`, p.group()), mapsNamed("b"))
	p.Wait(harness.Is(v1alpha1.ConditionStalled).Because(v1alpha1.ReasonRenderFailed, "templates/all.yaml", "install the operator"))
	p.live("ConfigMap", "b").WantAbsent()
	p.live("ConfigMap", "a").Delete()
	p.live("ConfigMap", "a").WaitExists()

	p.spoke.Apply(p.gadgetCRD("Namespaced", gadgetVersion("v1", true, "")))
	p.WaitReady()
	p.live("ConfigMap", "a").WaitGone()
}

func TestAChartSeesItsOperationAndLeavesInstallOnlyFieldsToOthers(t *testing.T) {
	p := newPlot(t)
	p.chart(manifest.Join(
		manifest.ConfigMap("about", "operation", "{{ .Release.IsInstall }} {{ .Release.IsUpgrade }} {{ .Release.Revision }}"),
		"{{ if .Release.IsUpgrade }}\n"+manifest.ConfigMap("late", "note", "{{ .Values.note }}")+"{{ end }}",
		batchJob("migrate-{{ .Release.Revision }}", "{{ .Values.image }}"),
		manifest.Deployment("web", "web:1")+"  {{ if .Release.IsInstall }}minReadySeconds: 1{{ end }}\n"), "image: job:1")
	p.WaitReady()
	about, web := p.live("ConfigMap", "about"), p.live("Deployment", "web")
	about.WantValue("data.operation", "true false 1")
	web.Patch("operator", "spec: {minReadySeconds: 0}")
	p.wantQuiet()

	p.pushValues("{image: 'job:1', unused: true}")
	p.WaitReady()
	about.WantValue("data.operation", "true false 1")
	p.pushValues("{image: 'job:1', note: only at an upgrade}")
	p.WaitReady()
	p.live("ConfigMap", "late").WantValue("data.note", "only at an upgrade")
	p.pushValues("image: job:2")
	p.WaitReady()
	about.WantValue("data.operation", "false true 3")
	p.live("Job", "migrate-3").WaitExists()
	p.live("Job", "migrate-2").WaitGone()
}

func TestClustersWithTheSameAnswersShareARenderAndARestartMakesNone(t *testing.T) {
	f := harness.Exclusive(t)
	for _, spoke := range f.Spokes {
		spoke.Dial() // An agent renders for itself.
	}
	p := plotIn(t, f)
	p.chart(manifest.ConfigMap("about", "version", "{{ .Capabilities.KubeVersion.Minor }}", "cluster", "${cluster.name}"), "",
		harness.Only(f.Spokes...), func(s *v1alpha1.Sync) { s.Spec.CreateNamespace = true })
	p.WaitReady()
	for _, spoke := range f.Spokes {
		spoke.Object("ConfigMap", p.namespace, "about").WantValue("data.cluster", spoke.Name)
	}
	f.Controller.Restart()
	p.live("ConfigMap", "about").Delete()
	p.live("ConfigMap", "about").WaitExists()
	p.Settle()
	if n := p.rendersAtDelivery(); n != 1 {
		t.Errorf("there were %d renders at delivery, want 1", n)
	}

	p.Remove()
	p.WaitGone()
	if kept := p.spoke.Kubectl("get", "secrets", "-n", harness.Namespace, "--field-selector=type=nave.dev/render", "-o", "yaml").OK(); strings.Contains(kept.Stdout, p.Name) {
		t.Errorf("the cluster still keeps the render:\n%s", kept)
	}
}

func TestVariablesAreResolvedBeforeAnythingEncodesOrHashesThem(t *testing.T) {
	p := newPlot(t)
	p.App = p.f.NewApp(harness.Files{
		"kustomization.yaml": `resources: [web.yaml]
helmCharts: [{name: shop, valuesFile: site.yaml}]
configMapGenerator: [{name: settings, literals: ["colour=${vars.colour}"]}]
secretGenerator: [{name: generated, literals: ["colour=${vars.colour}"], options: {disableNameSuffixHash: true}}]`,
		"web.yaml":                     webWith("envFrom: [{configMapRef: {name: settings}}]"),
		"site.yaml":                    "site: ${cluster.name}",
		"charts/shop/Chart.yaml":       shopChartYAML,
		"charts/shop/templates/a.yaml": "apiVersion: v1\nkind: Secret\nmetadata: {name: site}\ndata: {name: {{ b64enc .Values.site }}}\n",
	}, harness.Only(p.spoke), func(s *v1alpha1.Sync) {
		s.Spec.TargetNamespace, s.Spec.Vars = p.namespace, map[string]string{"colour": "red"}
	})
	p.WaitReady()
	p.live("Secret", "site").WantValue("data.name", inBase64(p.spoke.Name))
	p.live("Secret", "generated").WantValue("data.colour", inBase64("red"))
	settings := func() string {
		return p.live("Deployment", "web").Value(webContainer + ".envFrom[0].configMapRef.name")
	}
	red := settings()

	p.Edit(func(s *v1alpha1.Sync) { s.Spec.Vars["colour"] = "blue" })
	p.WaitReady()
	p.live("ConfigMap", settings()).WantValue("data.colour", "blue")
	p.live("ConfigMap", red).WaitGone()
}

// generatedSecrets has each way to hold a random value from which the draw cannot simply be read.
const generatedSecrets = `{{- $ca := genCA "shop" 30 }}{{ $tls := genSignedCert "web" nil (list "web") 30 $ca }}
{{- $password := randAlphaNum 16 | sha256sum | trunc 20 }}
apiVersion: v1
kind: Secret
metadata: {name: login}
data:
  ca: {{ b64enc $ca.Cert }}
  cert: {{ b64enc $tls.Cert }}
  key: {{ b64enc $tls.Key }}
  signing: {{ genPrivateKey "ecdsa" | b64enc }}
  indented: {{ printf "key: |%s" (genPrivateKey "ecdsa" | nindent 2) | b64enc }}
  password: {{ b64enc $password }}
  url: {{ printf "db://%s:%s@%s" (randAlpha 9) $password .Values.host | b64enc }}
  {{- range .Values.users }}
  {{ . }}: {{ randAlpha 16 | lower | b64enc }}
  {{- end }}
{{- if .Values.more }}
  other: {{ (genSelfSignedCert "other" nil nil 30).Cert | b64enc }}
{{- end }}
`

func TestKeysCertificatesAndDerivedPasswordsOutlastAdoptionAndChanges(t *testing.T) {
	p := newPlot(t)
	const values = "{host: a, users: [ann, bob]}"
	dir := p.f.NewRepo(gitserver.Options{}, harness.Files{
		"Chart.yaml": shopChartYAML, "values.yaml": values, "templates/all.yaml": generatedSecrets,
	}).Repo.Dir()
	p.kubectl(p.f.Nave("render", dir).OK().Stdout, "create", "--field-manager=helm", "-f", "-")
	login := p.live("Secret", "login")
	before, _, _ := unstructured.NestedStringMap(login.Get().Object, "data")
	wantKept := func() {
		t.Helper()
		p.WaitReady()
		for key, value := range before {
			login.WantValue("data."+key, value)
		}
	}
	p.chart(generatedSecrets, values)
	wantKept()

	url, _ := base64.StdEncoding.DecodeString(before["url"])
	before["url"] = inBase64(strings.TrimSuffix(string(url), "a") + "b")
	delete(before, "ann")
	p.pushValues("{host: b, users: [bob, carol], more: true}")
	wantKept()
	if before["carol"] = login.Value("data.carol"); before["carol"] == before["bob"] {
		t.Error("a new user has been given the password of another")
	}

	t.Log("A render that somebody deletes is kept again, and nothing changes for that.")
	kept := p.spoke.Object("Secret", harness.Namespace, strings.Replace(p.target().Inventories()[0].Name, "inventory", "render", 1))
	kept.Delete()
	p.Settle()
	kept.WaitExists()
	wantKept()
}

func TestAnObjectThatOnlyTheTrueRenderHasMovesToAnotherSync(t *testing.T) {
	p := newPlot(t)
	moving := fmt.Sprintf("{{ if lookup `v1` `Namespace` `` %q }}\n%s{{ end }}", p.namespace, mapsNamed("found"))
	files := func(first, second string) harness.Files {
		return harness.Files{
			"first/Chart.yaml": shopChartYAML, "first/templates/all.yaml": manifest.Join(mapsNamed("a", "b", "c"), first),
			"second/Chart.yaml": shopChartYAML, "second/templates/all.yaml": manifest.Join(mapsNamed("x"), second),
		}
	}
	at := func(path string) func(*v1alpha1.Sync) {
		return func(s *v1alpha1.Sync) { s.Spec.Path, s.Spec.TargetNamespace = path, p.namespace }
	}
	p.App = p.f.NewApp(files(moving, ""), harness.Only(p.spoke), at("first"))
	second := p.Source.NewApp(harness.Only(p.spoke), at("second"))
	p.WaitReady()
	second.WaitReady()
	object := p.live("ConfigMap", "found")
	uid := object.Value("metadata.uid")

	second.Edit(func(s *v1alpha1.Sync) { s.Spec.Suspend = true })
	p.Push(files("", moving))
	// The object may yet have to go, so the commit is not delivered.
	undecided := harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonProgressing, "is moved or deleted once the other Syncs")
	p.Wait(undecided)
	object.WantValue("metadata.uid", uid)
	second.Edit(func(s *v1alpha1.Sync) { s.Spec.Suspend = false })
	second.WaitReady()
	p.WaitReady()
	object.WantValue("metadata.uid", uid)

	t.Log("If the other Sync turns out not to want it, it is gone by the time that its own is Ready.")
	p.Push(files(strings.Replace(moving, `"found"`, "spare", 1), moving))
	p.WaitReady()
	second.Edit(func(s *v1alpha1.Sync) { s.Spec.Suspend = true })
	p.Push(files("", manifest.Join(moving+"\n", mapsNamed("y"))))
	p.Wait(undecided)
	spare := p.live("ConfigMap", "spare")
	spare.Get()
	second.Edit(func(s *v1alpha1.Sync) { s.Spec.Suspend = false })
	p.WaitReady()
	spare.WantAbsent()
}
