package main

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/yaml"

	"github.com/nave-gitops/nave/source/render/manifest"
)

const fleetURL = "https://git.example.com/fleet"

// An importCase is the resources of another tool, and what their import gives.
type importCase struct {
	given string
	// files are in the checkout, beside those that all cases have.
	files map[string]string
	// want holds, by KIND/NAME, some fields of a spec. A null stands for a field or an object that must be absent.
	want string
	says []string
}

// checkImports also sees that the word sesame is never printed, and that a hub takes the output.
func checkImports(t *testing.T, tool string, common map[string]string, cases map[string]importCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			files := map[string]string{".git": "gitdir: elsewhere\n", "given.yaml": c.given}
			maps.Copy(files, common)
			maps.Copy(files, c.files)
			enter(t, files)
			i := nave(t, "import", tool, "--cluster", "eu", "--repository-url", fleetURL, "-f", "given.yaml", "-f", "common.yaml")
			i.omits("sesame", "c2VzYW1l").warns(c.says...)
			var want map[string]any
			must(t, yaml.UnmarshalStrict([]byte(c.want), &want))
			if got := specsOf(t, i); !covers(got, want) {
				t.Errorf("want %s\n%s", c.want, i)
			}
		})
	}
}

func specsOf(t *testing.T, i *invocation) map[string]any {
	t.Helper()
	specs := map[string]any{}
	for _, obj := range manifest.ParseLenient([]byte(i.stdout.String())) {
		specs[obj.GetKind()+"/"+obj.GetName()] = obj.Object["spec"]
		obj.SetNamespace("nave-system")
		must(t, client.IgnoreAlreadyExists(hubAdmin.Create(t.Context(), obj.DeepCopy(), client.DryRunAll, client.FieldValidation("Strict"))))
	}
	return specs
}

func covers(got, want any) bool {
	fields, isMap := want.(map[string]any)
	have, _ := got.(map[string]any)
	if !isMap || have == nil {
		return fmt.Sprint(got) == fmt.Sprint(want)
	}
	for key, value := range fields {
		if !covers(have[key], value) {
			return false
		}
	}
	return true
}

func documents(all ...string) string { return strings.Join(all, "\n---\n") }

func configMapNamed(name string) string {
	return "{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + "}}"
}

func TestImportRefusesWhatItCannotUse(t *testing.T) {
	enter(t, map[string]string{"empty.yaml": configMapNamed("a"), "broken.yaml": "a: [", "named.yaml": fluxKustomization("'a;b'", "")})
	from := func(file string) *invocation { return nave(t, "import", "flux", "--cluster", "eu", "-f", file) }

	nave(t, "import", "fleet", "--cluster", "eu").fails(1, "choose flux, argocd or helm")
	nave(t, "import", "flux").fails(1, "--cluster must name")
	nave(t, "import", "flux", "--cluster", "eu").fails(1, "found nothing of Flux")
	from("empty.yaml").fails(1, "found nothing of Flux")
	from("broken.yaml").fails(1, "-f broken.yaml")
	from("gone.yaml").fails(1, "no such file")
	from("named.yaml").fails(1, "no valid name")
}

func TestImportWritesSecretsOnlyToANewPrivateFile(t *testing.T) {
	enter(t, map[string]string{"given.yaml": documents(fluxCharts, fluxRelease("cache", "values: {auth: {password: sesame}}"))})
	args := []string{"import", "flux", "--cluster", "eu", "-f", "given.yaml", "--secrets", "secrets.yaml"}

	nave(t, args...).succeeds("name: cache-values-eu").omits("sesame")
	text, err := os.ReadFile("secrets.yaml")
	must(t, err)
	var secret corev1.Secret
	must(t, yaml.Unmarshal(text, &secret))
	info, err := os.Stat("secrets.yaml")
	must(t, err)
	if secret.Name != "cache-values-eu" || string(secret.Data["values.yaml"]) != "auth:\n  password: sesame\n" || info.Mode() != fs.FileMode(0o600) {
		t.Errorf("the file has the mode %s, and holds %s", info.Mode(), text)
	}
	nave(t, args...).fails(1, "file exists").omits("kind: Sync")
}

// onSpoke applies manifests as another tool would.
func onSpoke(t *testing.T, manager, manifests string) {
	t.Helper()
	for _, obj := range manifest.ParseLenient([]byte(manifests)) {
		must(t, spokeAdmin.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(obj), client.FieldOwner(manager)))
		t.Cleanup(func() { must(t, spokeAdmin.Delete(context.Background(), obj)) })
	}
}

// serveKinds gives the spoke CRDs that take any spec.
func serveKinds(t *testing.T, kinds ...schema.GroupVersionKind) {
	t.Helper()
	var options envtest.CRDInstallOptions
	for _, kind := range kinds {
		plural, _ := meta.UnsafeGuessKindToResource(kind)
		options.CRDs = append(options.CRDs, &apiextensionsv1.CustomResourceDefinition{
			ObjectMeta: named("", plural.GroupResource().String()),
			Spec: apiextensionsv1.CustomResourceDefinitionSpec{
				Group: kind.Group, Scope: apiextensionsv1.NamespaceScoped, Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind.Kind, Plural: plural.Resource},
				Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{Name: kind.Version, Served: true, Storage: true, Schema: &apiextensionsv1.CustomResourceValidation{
					OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)},
				}}},
			},
		})
	}
	options.MaxTime = patience
	_, err := envtest.InstallCRDs(spokeCluster.Config(), options)
	must(t, err)
}

func TestImportFromAClusterComparesWithItsObjects(t *testing.T) {
	serveKinds(t, schema.FromAPIVersionAndKind("kustomize.toolkit.fluxcd.io/v1", "Kustomization"), schema.FromAPIVersionAndKind("source.toolkit.fluxcd.io/v1", "GitRepository"))
	web := func(labels, image string) string {
		return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: imported, namespace: default, labels: {%s}}, spec: {selector: {matchLabels: {a: b}},
  template: {metadata: {labels: {a: b}}, spec: {containers: [{name: web, image: %s}]}}}}`, labels, image)
	}
	login := func(password string) string {
		return "{apiVersion: v1, kind: Secret, metadata: {name: imported, namespace: default}, stringData: {password: " + password + "}}"
	}
	onSpoke(t, "kustomize-controller", strings.ReplaceAll(documents(
		web("kustomize.toolkit.fluxcd.io/name: shop, kustomize.toolkit.fluxcd.io/namespace: flux-system", "web:1"), login("sesame"),
		fluxSource("GitRepository", "fleet", "url: "+fleetURL+", secretRef: {name: imported}"),
		strings.Replace(fluxKustomization("shop", "path: shop, prune: true"), "spec:", "status: {inventory: {entries: [{id: default_imported__Secret}]}}, spec:", 1),
	), "flux-system", "default"))
	check := func(files map[string]string) *invocation {
		enter(t, files)
		return nave(t, "import", "flux", "--cluster", "eu", "--kubeconfig", spokeCluster.KubeconfigPath(), "--repository-url", fleetURL, "--check").omits("sesame")
	}

	check(map[string]string{"shop/a.yaml": documents(web("", "web:1"), login("sesame"))}).succeeds("name: shop-eu").
		warns("shop-eu adopts 2 of its objects without a change", "nave-system/imported-eu, with the keys of Secret default/imported")
	check(map[string]string{"shop/a.yaml": documents(web("", "web:2"), login("sesame2"), configMapNamed("more, namespace: default"))}).exits(1, "", nil).
		warns("default/imported would replace its Pods", "Secret default/imported would change in .data", "default/more would be created")
	check(map[string]string{"shop/a.yaml": web("", "web:1")}).exits(1, "", nil).warns("No Sync would apply Secret default/imported")
}
