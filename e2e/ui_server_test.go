//go:build browser

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/local"
	"github.com/nave-gitops/nave/e2e/local/proxy"
)

// viewer is an account with no rights yet, which reaches the hub through a proxy.
type viewer struct {
	t                *testing.T
	f                *harness.Fleet
	name, kubeconfig string
	proxy            *proxy.Proxy
}

func newViewer(t *testing.T, f *harness.Fleet) viewer {
	t.Helper()
	p, err := proxy.Start(f.Hub.Config())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	v := viewer{t: t, f: f, name: f.NewName(), kubeconfig: filepath.Join(t.TempDir(), "kubeconfig"), proxy: p}
	f.Hub.Create(&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: harness.Namespace, Name: v.name}})
	token := strings.TrimSpace(f.Hub.Kubectl("create", "token", v.name, "-n", harness.Namespace).OK().Stdout)
	err = clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"hub": {Server: p.URL(), CertificateAuthorityData: p.CA()}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"viewer": {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{"hub": {Cluster: "hub", AuthInfo: "viewer"}},
		CurrentContext: "hub",
	}, v.kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func (v viewer) user() string { return "system:serviceaccount:" + harness.Namespace + ":" + v.name }

// grant binds a shipped role in a namespace or, without one, everywhere.
func (v viewer) grant(role, namespace string) {
	v.t.Helper()
	named := metav1.ObjectMeta{Namespace: namespace, Name: v.name}
	ref, subjects := rbacv1.RoleRef{Kind: "ClusterRole", Name: role}, []rbacv1.Subject{{Kind: "User", Name: v.user()}}
	where := "--namespace=" + namespace
	if namespace == "" {
		where = "--all-namespaces"
		v.f.Hub.Create(&rbacv1.ClusterRoleBinding{ObjectMeta: named, RoleRef: ref, Subjects: subjects})
	} else {
		v.f.Hub.Create(&rbacv1.RoleBinding{ObjectMeta: named, RoleRef: ref, Subjects: subjects})
	}
	v.f.Eventually(func() error {
		if answer := v.f.Hub.Kubectl("auth", "can-i", "list", "syncs.nave.dev", where, "--as", v.user()); answer.Code != 0 {
			return fmt.Errorf("%s", answer)
		}
		return nil
	})
}

// serve starts `nave ui` on a free port, and returns its URL without the last slash.
func (v viewer) serve(flags ...string) (string, *local.Process) {
	v.t.Helper()
	output := filepath.Join(v.t.TempDir(), "output")
	process, err := local.StartProcess(harness.Binary(v.t),
		append([]string{"ui", "--address", "127.0.0.1:0", "-o", "json"}, flags...), []string{"KUBECONFIG=" + v.kubeconfig}, output)
	if err != nil {
		v.t.Fatal(err)
	}
	v.t.Cleanup(process.Kill)
	var document struct{ URL string }
	v.f.Eventually(func() error {
		text, err := os.ReadFile(output)
		if err != nil {
			return err
		}
		if _, rest, _ := strings.Cut(string(text), "\n"); json.Unmarshal([]byte(rest), &document) != nil {
			return fmt.Errorf("nave ui has printed no URL: %s", text)
		}
		return nil
	})
	return strings.TrimSuffix(document.URL, "/"), process
}

// newFront gives successive servers one port. A port that one of them has
// given up might be taken before the next one starts. pointAt takes a server's
// URL, breaks the open streams, and returns that URL by way of the front.
func newFront(t *testing.T) (pointAt func(string) string) {
	t.Helper()
	var target atomic.Pointer[url.URL]
	front := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite:      func(r *httputil.ProxyRequest) { r.SetURL(target.Load()) },
		ErrorLog:     log.New(io.Discard, "", 0),
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	})
	t.Cleanup(front.Close)
	return func(address string) string {
		host := hostOf(t, address)
		target.Store(&url.URL{Scheme: "http", Host: host})
		front.CloseClientConnections()
		return front.URL + strings.TrimPrefix(address, "http://"+host)
	}
}
