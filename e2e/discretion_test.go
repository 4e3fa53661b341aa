package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
)

// shown returns all that Nave has to say about the Sync, by where it says it.
func (p *plot) shown() map[string]string {
	p.t.Helper()
	stored, err := json.Marshal([]any{p.Get(), p.Targets(), p.Releases(), p.Events()})
	if err != nil {
		p.t.Fatal(err)
	}
	shown := map[string]string{"objects and Events": string(stored), "the log": p.f.Controller.Log()}
	for _, args := range [][]string{{"status"}, {"status", p.Name}, {"status", p.Name, "-o", "json"}, {"wait", p.Name, "--timeout", "200ms"}} {
		r := p.f.Nave(args...)
		shown["nave "+strings.Join(args, " ")] = r.Stdout + r.Stderr
	}
	return shown
}

// serveMetrics restarts the controller with metrics, and returns a function that reads them.
func (p *plot) serveMetrics() func() string {
	p.t.Helper()
	listener, err := new(net.ListenConfig).Listen(p.t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		p.t.Fatal(err)
	}
	address := listener.Addr().String()
	_ = listener.Close() // It only reserved the port.
	p.f.Controller.Restart("--metrics-bind-address=" + address)
	return func() string {
		var page []byte
		p.f.Eventually(func() error {
			request, err := http.NewRequestWithContext(p.t.Context(), http.MethodGet, "http://"+address+"/metrics", nil)
			if err != nil {
				return err
			}
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				return err
			}
			defer response.Body.Close()
			if page, err = io.ReadAll(response.Body); err == nil && response.StatusCode != http.StatusOK {
				return fmt.Errorf("/metrics answers %s", response.Status)
			}
			return err
		})
		return string(page)
	}
}

func TestSecretValueIsShownNowhere(t *testing.T) {
	const marker = "731908264517" // It is a string or a number, depending on its quotes.
	encoded := base64.StdEncoding.EncodeToString([]byte(marker))
	p := plotIn(t, harness.Exclusive(t))
	metrics := p.serveMetrics()
	wantHidden := func(after string) {
		t.Helper()
		shown := p.shown()
		shown["/metrics"] = metrics()
		for where, text := range shown {
			if strings.Contains(text, marker) || strings.Contains(text, encoded) {
				t.Fatalf("after %s, the value is in %s:\n%s", after, where, text)
			}
		}
	}
	p.install(p.webhook("Validating", "secrets", func(r *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
		if r.Name != "denied" {
			return &admissionv1.AdmissionResponse{Allowed: true, Warnings: []string{"weak password " + marker}}
		}
		response := denied(marker + " is weak in " + string(r.Object.Raw))
		response.Result.Details = &metav1.StatusDetails{Causes: []metav1.StatusCause{{Field: marker, Message: marker}}}
		return response
	}), manifest.Secret("denied"), "is weak")

	keys := manifest.Secret("keys", "password", marker)
	p.kubectl(keys, "apply", "-f", "-")
	p.sync(keys, onlyReporting)
	p.WaitReady()
	p.kubectl(manifest.Secret("keys", "password", marker+"0", "old", marker), "apply", "-f", "-")
	p.target().Wait(harness.Is(v1alpha1.ConditionDrifted).Because("", ".data.password", "last-applied"))
	wantHidden("reported drift")
	p.Edit(func(s *v1alpha1.Sync) { s.Spec.Drift.Mode = v1alpha1.DriftCorrect })
	p.WaitEvent("DriftRepaired")
	wantHidden("a repair")

	p.push(keys,
		manifest.Secret("denied", "password", marker),
		manifest.Secret("number")+"stringData: {password: "+marker+"}\n",
		manifest.Secret("list")+"data: ["+encoded+"]\n",
		manifest.Secret("plain")+"data: {password: pass-"+marker+"}\n",
		manifest.Secret("typed", "password", marker)+"type: {password: "+encoded+"}\n",
		manifest.Secret("registry", ".dockerconfigjson", marker+"}")+"type: kubernetes.io/dockerconfigjson\n",
	)
	p.target().WaitFor(func(target *v1alpha1.SyncTarget) error {
		if got := target.Status.Errors; len(got) != 6 || !strings.Contains(got[0].Message, `webhook "gate.example.com" denied`) {
			return fmt.Errorf("want 6 errors, the first from the webhook, got %+v", got)
		}
		return nil
	})
	wantHidden("refused applies")

	for name, files := range map[string]harness.Files{
		"broken YAML":  {"all.yaml": manifest.Secret("keys") + "stringData: {password: *" + marker + "}\n"},
		"no name":      {"all.yaml": strings.Replace(keys, `name: "keys"`, "labels: {}", 1)},
		"an env file":  {"all.yaml": keys, "kustomization.yaml": "secretGenerator: [{name: a, envs: [a.env]}]\n", "a.env": "A=\xff" + marker + "\n"},
		"a literal":    {"all.yaml": keys, "kustomization.yaml": "secretGenerator: [{name: a, literals: ['" + marker + "']}]\n"},
		"a JSON patch": {"all.yaml": keys, "kustomization.yaml": manifest.Kustomization("all.yaml") + `patches: [{target: {kind: Secret}, patch: '[{"op": "test", "path": "/stringData/password", "value": "x` + marker + `"}]'}]`},
	} {
		p.Push(files)
		p.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonRenderFailed))
		wantHidden("the render of " + name)
	}
}

func TestEscapeSequencesStayText(t *testing.T) {
	const escapes = "\x1b[2J\x1b]0;title\a\u009b31m\u202e"
	p := newPlot(t)
	p.install(p.webhook("Validating", "configmaps", func(*admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
		return denied("from-spoke" + escapes)
	}), manifest.ConfigMap("probe"), "from-spoke")
	crd := p.gadgetCRD("Namespaced", gadgetVersion("v1", true, "tags: {type: object, additionalProperties: {type: string}}"))
	p.sync(manifest.Join(crd, p.gadget("v1", "size: 1"), manifest.ConfigMap("a"), manifest.Secret("from-git"+escapes)))
	p.liveGadget().WaitExists()
	p.liveGadget().Patch("kubectl-edit", fmt.Sprintf(`spec: {tags: {%+q: x}}`, "from-key"+escapes))
	p.WaitEvent("DriftRepaired", "from-key")
	p.waitRepaired("from-key", "kubectl-edit") // The Event is recorded before the status is written.
	p.f.Nave("status", p.Name).OK("from-spoke", "from-git", "from-key")

	texts := map[string]string{}
	for where, text := range p.shown() {
		if strings.HasPrefix(where, "nave") {
			texts[where] = text
		}
	}
	target := p.target().Get()
	for _, c := range append(target.Status.Conditions, p.Get().Status.Conditions...) {
		texts["conditions"] += c.Message
	}
	for _, e := range target.Status.Errors {
		texts["errors"] += e.Message + e.Object.Name
	}
	texts["drift"] = fmt.Sprint(target.Status.Drift)
	for _, e := range p.Events() {
		texts["Events"] += e.Message
	}
	for where, text := range texts {
		if strings.ContainsAny(text, "\x1b\a\u009b\u202e") {
			t.Errorf("%s has a control character: %q", where, text)
		}
	}
}
