package e2e

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	certutil "k8s.io/client-go/util/cert"

	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/local"
)

var pprofIsOff = regexp.MustCompile(`--pprof-bind-address .*\(default "0"\)`)

// shippedRun is the Deployment's container, as a process on this machine.
type shippedRun struct {
	corev1.Container
	// addresses are on loopback, by the name of the container's port.
	addresses map[string]string
}

// runShipped starts the controller of a kustomization in place of the fleet's,
// as the shipped account. It reaches the hub at server.
func runShipped(t *testing.T, f *harness.Fleet, kustomization string, server *clientcmdapi.Cluster, flags ...string) shippedRun {
	t.Helper()
	run := shippedRun{Container: shippedContainer(t, f, kustomization), addresses: map[string]string{}}
	for _, port := range run.Ports {
		address := loopbackAddress(t)
		run.addresses[port.Name] = address
		for i, arg := range run.Args {
			if flag, ok := strings.CutSuffix(arg, fmt.Sprint("=:", port.ContainerPort)); ok {
				run.Args[i] = flag + "=" + address
			}
		}
	}
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	err := clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{"hub": server}, AuthInfos: map[string]*clientcmdapi.AuthInfo{"hub": {Token: accountToken(f, "nave")}},
		Contexts: map[string]*clientcmdapi.Context{"hub": {Cluster: "hub", AuthInfo: "hub"}}, CurrentContext: "hub",
	}, kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	env := []string{"KUBECONFIG=" + kubeconfig}
	for _, variable := range run.Env {
		env = append(env, variable.Name+"="+variable.Value)
	}
	f.Controller.Stop()
	process, err := local.StartProcess(harness.Binary(t), append(run.Args, flags...), env, filepath.Join(t.TempDir(), "nave.log"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := process.Stop(); err != nil || t.Failed() {
			t.Error(err, process.Tail())
		}
	})
	for _, probe := range []*corev1.Probe{run.LivenessProbe, run.ReadinessProbe} {
		waitAnswer(t, "http://"+run.addresses[probe.HTTPGet.Port.String()]+probe.HTTPGet.Path, "", http.StatusOK, "ok")
	}
	return run
}

func shippedContainer(t *testing.T, f *harness.Fleet, kustomization string) corev1.Container {
	t.Helper()
	var built struct{ Items []map[string]any }
	f.Nave("render", kustomization, "-o", "json").OK().JSON(&built)
	for _, obj := range built.Items {
		if obj["kind"] == "Deployment" {
			var deployment appsv1.Deployment
			if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj, &deployment); err != nil {
				t.Fatal(err)
			}
			return deployment.Spec.Template.Spec.Containers[0]
		}
	}
	t.Fatalf("%s has no Deployment", kustomization)
	return corev1.Container{}
}

func loopbackAddress(t *testing.T) string {
	t.Helper()
	address, release, err := local.ReserveAddress(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { release() })
	return address
}

func accountToken(f *harness.Fleet, account string) string {
	return strings.TrimSpace(f.Hub.Kubectl("create", "token", account, "-n", harness.Namespace).OK().Stdout)
}

// waitAnswer waits until a GET gets that code, and a body with the text.
func waitAnswer(t *testing.T, address, token string, code int, text string) {
	t.Helper()
	// The controller's certificate is self-signed, and kept only in its memory.
	transport := &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	harness.Eventually(t, func() error {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
		if err != nil {
			return err
		}
		if token != "" {
			request.Header.Set("Authorization", "Bearer "+token)
		}
		response, err := transport.RoundTrip(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		if response.StatusCode != code || !strings.Contains(string(body), text) {
			return fmt.Errorf("%s answers %s, want %d and %q: %.200s", address, response.Status, code, text, body)
		}
		return err
	})
}

// relayToHub returns a server that shows each request to see, and passes it on with the sender's token.
func relayToHub(t *testing.T, f *harness.Fleet, see func(*http.Request)) *clientcmdapi.Cluster {
	t.Helper()
	target, badURL := url.Parse(f.Hub.Config().Host)
	transport, err := rest.TransportFor(rest.AnonymousClientConfig(f.Hub.Config()))
	if err := errors.Join(badURL, err); err != nil {
		t.Fatal(err)
	}
	relay := httptest.NewTLSServer(&httputil.ReverseProxy{
		Transport: transport, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
		Rewrite: func(r *httputil.ProxyRequest) {
			see(r.In)
			r.SetURL(target)
		},
	})
	t.Cleanup(relay.Close)
	authority, err := certutil.EncodeCertificates(relay.Certificate())
	if err != nil {
		t.Fatal(err)
	}
	return &clientcmdapi.Cluster{Server: relay.URL, CertificateAuthorityData: authority}
}

func TestTheShippedArgumentsDeliverWithoutListingSecretBodies(t *testing.T) {
	f := harness.NewFleet(t, harness.Options{Spokes: 1, Dialled: true})
	var listings atomic.Int32
	run := runShipped(t, f, shippedConfig, relayToHub(t, f, func(r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/secrets") {
			return
		}
		listings.Add(1)
		if preferred, _, _ := strings.Cut(r.Header.Get("Accept"), ","); !strings.Contains(preferred, "as=PartialObjectMetadata") {
			t.Errorf("%s asks for %s", r.URL, preferred)
		}
	}))

	app := f.NewApp(colour("red"))
	app.WaitReady()
	app.Everywhere("ConfigMap", "settings").WantValue("data.colour", "red")
	if f.Hub.Object("Lease", harness.Namespace, "nave").Value("spec.holderIdentity") == "" {
		t.Error("it works without holding the Lease")
	}
	if listings.Load() == 0 {
		t.Error("the relay saw no list or watch of Secrets")
	}
	waitAnswer(t, "http://"+run.addresses["metrics"]+"/metrics", "", http.StatusOK, "nave_sync_ready")
	for _, port := range []string{"metrics", "health"} {
		waitAnswer(t, "http://"+run.addresses[port]+"/debug/pprof/", "", http.StatusNotFound, "")
	}
	waitAnswer(t, "http://"+run.addresses["webhook"]+"/debug/pprof/", "", http.StatusMethodNotAllowed, "send webhooks with POST")
	if help := f.Nave("run", "--help").OK().Stdout; !pprofIsOff.MatchString(help) {
		t.Errorf("pprof has an address by default:\n%s", help)
	}
}

func TestSecureMetricsServeOnlyTheirReadersAndPprofOnRequest(t *testing.T) {
	f := harness.NewFleet(t, harness.Options{})
	f.Hub.Kubectl("apply", "--filename", filepath.Join(shippedConfig, "monitoring", "scraper.yaml")).OK()
	f.Hub.Kubectl("create", "serviceaccount", "stranger", "-n", harness.Namespace).OK()
	pprof, hub := loopbackAddress(t), f.Hub.Config()
	// On loopback, where a test must stay, it takes the flag to get what a Pod has by default.
	run := runShipped(t, f, shippedConfig, &clientcmdapi.Cluster{Server: hub.Host, CertificateAuthorityData: hub.CAData},
		"--metrics-secure", "--pprof-bind-address="+pprof)

	metrics := run.addresses["metrics"] + "/metrics"
	waitAnswer(t, "https://"+metrics, accountToken(f, "nave-scraper"), http.StatusOK, "nave_build_info")
	waitAnswer(t, "https://"+metrics, accountToken(f, "stranger"), http.StatusForbidden, "")
	waitAnswer(t, "https://"+metrics, "", http.StatusUnauthorized, "")
	waitAnswer(t, "http://"+metrics, "", http.StatusBadRequest, "HTTPS")
	waitAnswer(t, "http://"+pprof+"/debug/pprof/goroutine?debug=1", "", http.StatusOK, "goroutine profile")
}
