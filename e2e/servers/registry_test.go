//go:build servers

package servers

import (
	"encoding/base64"
	"fmt"
	"io"
	stdlog "log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	ggcr "github.com/google/go-containerregistry/pkg/registry"
	"golang.org/x/crypto/bcrypt"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
)

// registryConfig takes a folder and an address.
const registryConfig = `version: 0.1
log: {level: error}
storage: {filesystem: {rootdirectory: %[1]s/data}}
http: {addr: %[2]q}
auth: {htpasswd: {realm: test, path: %[1]s/htpasswd}}
`

// A publisher runs the tools of those who push to a registry. They all read one Docker configuration.
type publisher struct {
	t            *testing.T
	dir, address string
}

func newPublisher(t *testing.T, address string) publisher {
	t.Helper()
	p := publisher{t, t.TempDir(), address}
	p.write(harness.Files{"config.json": p.dockerConfig()})
	// With these, cosign asks no public service.
	p.run("cosign", "signing-config", "create", "--out", "signing.json")
	p.run("cosign", "trusted-root", "create", "--out", "root.json")
	return p
}

func (p publisher) dockerConfig() string {
	return fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, p.address, base64.StdEncoding.EncodeToString([]byte("team:sesame")))
}

func (p publisher) write(files harness.Files) {
	p.t.Helper()
	for name, content := range files {
		check(p.t, os.MkdirAll(filepath.Dir(filepath.Join(p.dir, name)), 0o700))
		check(p.t, os.WriteFile(filepath.Join(p.dir, name), []byte(content), 0o600))
	}
}

func (p publisher) run(program string, args ...string) string {
	p.t.Helper()
	env := []string{"--chdir", p.dir, "HOME=" + p.dir, "DOCKER_CONFIG=" + p.dir, "HELM_REGISTRY_CONFIG=config.json", "COSIGN_PASSWORD=", program}
	return strings.TrimSpace(harness.Run(p.t, "env", append(env, args...)...).OK().Stdout)
}

func (p publisher) digest(reference string) string {
	p.t.Helper()
	return p.run("oras", "resolve", "--plain-http", p.address+"/"+reference)
}

// newKey returns the public key.
func (p publisher) newKey(name string) string {
	p.t.Helper()
	p.run("cosign", "generate-key-pair", "--output-key-prefix", name)
	return string(must(os.ReadFile(filepath.Join(p.dir, name+".pub")))(p.t))
}

// The ways in which cosign signs.
var (
	asBundle      = []string{"sign", "--signing-config", "signing.json", "--trusted-root", "root.json"}
	asCosign2     = []string{"sign", "--new-bundle-format=false", "--use-signing-config=false", "--tlog-upload=false"}
	asAttestation = []string{"attest", "--signing-config", "signing.json", "--trusted-root", "root.json", "--predicate", "config.json", "--type", "custom"}
)

func (p publisher) sign(way []string, key, reference string) {
	p.t.Helper()
	repository, _, _ := strings.Cut(reference, ":")
	p.run("cosign", append(slices.Clone(way), "--yes", "--key", key+".key", p.address+"/"+repository+"@"+p.digest(reference))...)
}

func startRegistry(t *testing.T) (address string) {
	t.Helper()
	s := newServer(t)
	s.write("htpasswd", append([]byte("team:"), must(bcrypt.GenerateFromPassword([]byte("sesame"), bcrypt.MinCost))(t)...))
	s.write("config.yaml", fmt.Appendf(nil, registryConfig, s.dir, s.address))
	s.start("docker-registry", "serve", s.path("config.yaml"))
	return s.address
}

// A pulled is an OCISource with a Sync of it on one spoke.
type pulled struct {
	*harness.App
	f        *harness.Fleet
	source   harness.Object
	settings harness.Object
}

// pull creates an OCISource with a spec, given as the fields besides its URL and its credentials.
func (p publisher) pull(f *harness.Fleet, repository, fields string, changes ...func(*v1alpha1.Sync)) pulled {
	p.t.Helper()
	// A GitSource of the same name must not be taken for it.
	namesake := f.NewSource(colour("git"))
	namesake.Revision = ""
	_, login := namesake.Secret(map[string]string{".dockerconfigjson": p.dockerConfig()})
	f.Hub.Apply(fmt.Sprintf("{apiVersion: nave.dev/v1alpha1, kind: OCISource, metadata: {name: %s, namespace: nave-system}, "+
		"spec: {url: 'oci://%s/%s', interval: 1h, secretRef: {name: %s}, %s}}", namesake.Name, p.address, repository, login.Name, fields))
	source := f.Hub.Object("OCISource", harness.Namespace, namesake.Name)
	p.t.Cleanup(source.Delete)
	app := namesake.NewApp(append(changes, harness.Only(f.Spokes[0]), func(s *v1alpha1.Sync) { s.Spec.SourceRef.Kind = v1alpha1.OCISourceKind })...)
	return pulled{app, f, source, app.Object(f.Spokes[0], "ConfigMap", "settings")}
}

func (p pulled) fetch() harness.Result { return p.f.Nave("reconcile", "ocisource/"+p.Source.Name) }

func (p pulled) wantColour(colour string) {
	p.f.Nave("wait", p.Name).OK()
	p.settings.WantValue("data.colour", colour)
}

func TestWithARegistry(t *testing.T) {
	f, address := harness.Shared(t), startRegistry(t)
	withReferrers := httptest.NewServer(ggcr.New(ggcr.WithReferrersSupport(true), ggcr.Logger(stdlog.New(io.Discard, "", 0))))
	t.Cleanup(withReferrers.Close)
	for name, test := range map[string]func(*harness.Fleet, publisher){
		"what Flux pushes is followed by tag, range and digest": followFluxArtifacts,
		"what oras pushes is read in each of its forms":         readOrasArtifacts,
		"only what cosign has signed is delivered":              verifyArtifacts,
		"only a chart that cosign has signed is delivered":      verifyCharts,
	} {
		t.Run(name, func(t *testing.T) { test(f.For(t), newPublisher(t, address)) })
	}
	t.Run("signatures are found through the referrers API", func(t *testing.T) {
		verifyArtifacts(f.For(t), newPublisher(t, withReferrers.Listener.Addr().String()))
	})
}

func followFluxArtifacts(f *harness.Fleet, p publisher) {
	push := func(tag, value string) {
		p.write(harness.Files{"fleet/shop/settings.yaml": colour(value)["settings.yaml"]})
		p.run("flux", "push", "artifact", "oci://"+p.address+"/flux:"+tag, "--path", "fleet",
			"--source", "https://example.com/fleet", "--revision", "main@sha1:"+strings.Repeat("a", 40), "--insecure-registry")
	}
	p.write(harness.Files{"fleet/shop/old.yaml": manifest.ConfigMap("old"), "fleet/shop/more.yaml": manifest.ConfigMap("more")})
	push("1.0.0", "red")
	app := p.pull(f, "flux", "ref: {semver: 1.x}", harness.Path("shop"))
	app.wantColour("red")
	f.Nave("status", app.Name).OK("oci://"+p.address+"/flux", p.digest("flux:1.0.0"), "1.0.0, made from main@sha1:aaaa")

	check(p.t, os.Remove(filepath.Join(p.dir, "fleet/shop/old.yaml")))
	push("v1.10.0", "green")
	push("1.9.0", "blue")
	push("2.0.0", "black")
	app.wantColour("green")
	app.Object(f.Spokes[0], "ConfigMap", "old").WantAbsent()

	app.source.Patch("test", "spec: {ref: {semver: null, digest: '"+p.digest("flux:1.9.0")+"'}}")
	f.Nave("wait", app.Name, "--revision", p.digest("flux:1.9.0")).OK()
	app.settings.WantValue("data.colour", "blue")

	app.source.Patch("test", "spec: {ref: null}")
	app.fetch().Exits(1, v1alpha1.ReasonRefNotFound, "latest")
	push("latest", "white")
	app.wantColour("white")

	app.source.Patch("test", "spec: {secretRef: null}")
	app.fetch().Exits(1, v1alpha1.ReasonAuthFailed)
}

func readOrasArtifacts(f *harness.Fleet, p publisher) {
	var app pulled
	for i, layers := range [][]string{
		{"shop"},
		{"shop/settings.yaml"},
		{"all.tar.gz:application/vnd.oci.image.layer.v1.tar+gzip"},
		{"all.tar"},
	} {
		p.write(harness.Files{"shop/settings.yaml": colour(layers[0])["settings.yaml"]})
		p.run("tar", "-czf", "all.tar.gz", "./shop")
		p.run("tar", "-cf", "all.tar", "shop")
		p.run("oras", append([]string{"push", "--plain-http", p.address + "/oras:latest"}, layers...)...)
		if i == 0 {
			app = p.pull(f, "oras", "", harness.Path("shop"))
		}
		app.wantColour(layers[0])
	}
	p.run("tar", "-czf", "all.tar.gz", "--absolute-names", "--transform", "s,^,../,", "shop")
	p.run("oras", "push", "--plain-http", p.address+"/oras:latest", "all.tar.gz")
	app.fetch().Exits(1, v1alpha1.ReasonInvalidArtifact, "leaves")
	app.settings.WantValue("data.colour", "all.tar")
}

func verifyArtifacts(f *harness.Fleet, p publisher) {
	push := func(value string) {
		p.write(colour(value))
		p.run("oras", "push", "--plain-http", p.address+"/signed:latest", "settings.yaml")
	}
	keys, ref := f.NewSource(colour("none")).Secret(map[string]string{"cosign.pub": p.newKey("trusted")})
	other := p.newKey("other")
	push("red")
	app := p.pull(f, "signed", "verify: {secretRef: {name: "+ref.Name+"}}")
	app.fetch().Exits(1, v1alpha1.ReasonUnverified, "no cosign signature")
	p.sign(asAttestation, "trusted", "signed:latest")
	app.fetch().Exits(1, v1alpha1.ReasonUnverified, "no cosign signature")
	p.sign(asBundle, "other", "signed:latest")
	app.fetch().Exits(1, v1alpha1.ReasonUnverified, "no key")
	app.settings.WantAbsent()
	p.sign(asBundle, "trusted", "signed:latest")
	app.fetch().OK("signed by cosign.pub")
	app.wantColour("red")

	push("blue")
	p.sign(asCosign2, "trusted", "signed:latest")
	app.wantColour("blue")

	// A true signature of another artifact is copied to this one.
	signature := func() string {
		return p.address + "/signed:" + strings.Replace(p.digest("signed:latest"), ":", "-", 1) + ".sig"
	}
	ofBlue := signature()
	push("black")
	p.run("oras", "copy", "--from-plain-http", "--to-plain-http", ofBlue, signature())
	app.fetch().Exits(1, v1alpha1.ReasonUnverified)
	app.settings.WantValue("data.colour", "blue")

	p.sign(asCosign2, "other", "signed:latest")
	keys.Patch("test", fmt.Sprintf("stringData: {cosign.pub: %q}", other))
	app.wantColour("black")
}

func verifyCharts(f *harness.Fleet, p publisher) {
	push := func(version string) {
		p.write(harness.Files{
			"shop/Chart.yaml": "apiVersion: v2\nname: shop\nversion: " + version, "shop/templates/a.yaml": colour("{{ .Chart.Version }}")["settings.yaml"],
		})
		p.run(os.Getenv("HELM"), "package", "shop")
		p.run(os.Getenv("HELM"), "push", "--plain-http", "shop-"+version+".tgz", "oci://"+p.address+"/charts")
	}
	source := f.NewSource(colour("none"))
	source.Revision = ""
	_, login := source.Secret(map[string]string{".dockerconfigjson": p.dockerConfig()})
	_, keys := source.Secret(map[string]string{"cosign.pub": p.newKey("trusted")})
	push("1.0.0")
	p.sign(asCosign2, "trusted", "charts/shop:1.0.0")
	app := source.NewApp(harness.Only(f.Spokes[0]), func(s *v1alpha1.Sync) {
		s.Spec.SourceRef, s.Spec.Helm = v1alpha1.SourceRef{}, &v1alpha1.Helm{Chart: &v1alpha1.HelmChart{
			URL: "oci://" + p.address + "/charts", Name: "shop", Version: "1.x", SecretRef: login, Verify: &v1alpha1.CosignVerification{SecretRef: *keys},
		}}
	})
	settings := app.Object(f.Spokes[0], "ConfigMap", "settings")
	app.WaitReady()

	push("1.1.0")
	f.Nave("reconcile", app.Name).Exits(1, "version 1.1.0", "no cosign signature")
	settings.WantValue("data.colour", "1.0.0")
	p.sign(asBundle, "trusted", "charts/shop:1.1.0")
	f.Nave("reconcile", app.Name).OK()
	settings.WaitValue("data.colour", "1.1.0")
}
