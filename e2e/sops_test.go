package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
)

// sopsFixture returns a key, or a file that the sops command wrote. Each of its
// encrypted values starts with "hunter".
func sopsFixture(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("..", "source", "sops", "testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func decryptingWith(secret string) func(*v1alpha1.Sync) {
	return func(s *v1alpha1.Sync) {
		s.Spec.Decryption = &v1alpha1.Decryption{SecretRef: &v1alpha1.LocalRef{Name: secret}}
	}
}

func sopsKeys(t *testing.T, namespace, name string, keys ...string) *corev1.Secret {
	t.Helper()
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, StringData: map[string]string{}}
	for _, key := range keys {
		secret.StringData[key] = sopsFixture(t, "keys/"+key)
	}
	return secret
}

func inBase64(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }

func (p *plot) wantNoPlaintext() {
	p.t.Helper()
	p.wantNowhere("hunter")
}

// wantNowhere looks for a value in all that the hub stores and shows of the Sync.
func (p *plot) wantNowhere(value string) {
	p.t.Helper()
	shown := p.shown()
	for _, b := range p.Bundles() {
		r, err := gzip.NewReader(bytes.NewReader(b.Spec.Data))
		if err != nil {
			p.t.Fatal(err)
		}
		text, err := io.ReadAll(r)
		if err != nil {
			p.t.Fatal(err)
		}
		shown[b.Name] = string(text)
	}
	for where, text := range shown {
		if strings.Contains(text, value) || strings.Contains(text, inBase64(value)) {
			p.t.Errorf("%s holds plaintext:\n%s", where, text)
		}
	}
}

func TestEncryptedFilesArriveDecryptedOrNotAtAll(t *testing.T) {
	p := newPlot(t)
	secret, kustomization := sopsFixture(t, "encrypted/secret.yaml"), `resources: [all.yaml, pgp.yaml]
secretGenerator: [{name: generated, envs: [first.env], files: [key.bin], options: {disableNameSuffixHash: true}}]`
	p.sync(manifest.ConfigMap("old"))
	p.WaitReady()
	db, wantKept := p.live("Secret", "db"), harness.Objects{p.live("ConfigMap", "old")}.Remember()
	wantRefused := func(words ...string) {
		t.Helper()
		p.Wait(harness.Is(v1alpha1.ConditionStalled).Because(v1alpha1.ReasonDecryptionFailed, words...))
		p.live("ConfigMap", "new").WantAbsent()
		db.WantAbsent()
		wantKept()
	}

	p.Push(harness.Files{
		"kustomization.yaml": kustomization, "all.yaml": manifest.Join(secret, manifest.ConfigMap("new")),
		"pgp.yaml": sopsFixture(t, "encrypted/pgp.yaml"), "first.env": sopsFixture(t, "encrypted/first.env"), "key.bin": sopsFixture(t, "encrypted/key.bin"),
	})
	wantRefused("/generated: data.LINES", "no spec.decryption")
	p.f.Nave("wait", p.Name).Exits(1, v1alpha1.ReasonDecryptionFailed)
	p.Edit(decryptingWith(p.Name))
	wantRefused("the Secret " + p.Name + " does not exist")
	p.f.Hub.Create(sopsKeys(t, harness.Namespace, p.Name, "second.agekey", "pgp.asc"))
	wantRefused("no private key for age")

	p.f.Hub.Object("Secret", harness.Namespace, p.Name).Patch("kubectl-edit", "data: {first.agekey: "+inBase64(sopsFixture(t, "keys/first.agekey"))+"}")
	p.WaitReady()
	p.live("ConfigMap", "old").WaitGone()
	harness.Objects{db, p.live("Secret", "pgp")}.WantValue("data.password", inBase64("hunter2"))
	generated := p.live("Secret", "generated")
	generated.WantValue("data.PASSWORD", inBase64("hunter2=x"))
	generated.WantValue(`data.key\.bin`, inBase64("hunter\x00\xff\r\n"))
	generated.WantValue("data.sops_mac", "")

	db.Patch("kubectl-edit", "stringData: {password: other}")
	p.waitRepaired(".data.password", "kubectl-edit")
	db.WantValue("data.password", inBase64("hunter2"))

	p.Settle()
	since := p.spoke.Mark()
	p.push(sopsFixture(t, "encrypted/again.yaml"), manifest.ConfigMap("new"))
	p.WaitReady()
	wantKept = harness.Objects{db, p.live("ConfigMap", "new")}.Remember()
	p.push(strings.Replace(secret, "name: db", "name: renamed", 1))
	p.waitRefused(v1alpha1.ReasonDecryptionFailed, "MAC")
	wantKept()
	since().In(p.namespace).Writes().WantNone(t)
	p.wantNoPlaintext()
}

func TestWhatAClusterSaysOfADecryptedValueIsWithheld(t *testing.T) {
	p := newPlot(t)
	p.install(p.webhook("Validating", "configmaps", func(r *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
		return denied("refused " + string(r.Object.Raw))
	}), manifest.ConfigMap("probe"), "refused")
	p.f.Hub.Create(sopsKeys(t, harness.Namespace, p.namespace, "first.agekey"))
	p.sync(manifest.Join(sopsFixture(t, "encrypted/commented.yaml"), sopsFixture(t, "encrypted/workload.yaml")), decryptingWith(p.namespace))
	p.waitRefused("", `webhook "gate.example.com" denied`, "withheld")

	web := p.live("Deployment", "web")
	web.WaitValue("spec.template.spec.containers[0].env[0].value", "hunter2")
	web.Patch("kubectl-edit", `[{op: replace, path: /spec/template/spec/containers/0/env/0/value, value: other}]`)
	p.waitRepaired(".containers", "kubectl-edit")
	p.wantNoPlaintext()
}

func TestATenantDecryptsWithItsOwnKeysAlone(t *testing.T) {
	f := harness.Shared(t)
	team, encrypted := newTenant(f), sopsFixture(t, "encrypted/commented.yaml")
	f.Hub.Create(sopsKeys(t, harness.Namespace, team.name, "first.agekey"))
	// The file also names a key service, at an address where nothing listens.
	encrypted = strings.Replace(encrypted, "\nsops:\n", `
sops:
    hc_vault: [{vault_address: "http://127.0.0.1:1", engine_path: transit, key_name: a, created_at: "2026-01-01T00:00:00Z", enc: "vault:v1:YQ=="}]
`, 1)
	app := team.newApp(harness.Files{"all.yaml": encrypted}, decryptingWith(team.name))
	app.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonDecryptionFailed, "does not exist", "only Syncs in Nave's own namespace"))

	f.Hub.Create(sopsKeys(t, team.name, team.name, "first.agekey"))
	app.WaitReady()
	app.Object(team.spoke, "ConfigMap", "commented").WantValue("data.token", "hunter2")
}
