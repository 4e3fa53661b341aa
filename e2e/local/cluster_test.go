package local

import (
	"context"
	"errors"
	"net/http"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

func TestClusterFreezesRestartsAndRebuilds(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	c, _ := newCluster(t, Options{})
	// One client throughout shows that address and credentials last.
	config, err := clientcmd.RESTConfigFromKubeConfig(c.Kubeconfig())
	must(t, err)
	core := newClient(t, config).CoreV1()
	read := func(ctx context.Context) error {
		_, err := core.ConfigMaps("default").Get(ctx, "data", metav1.GetOptions{})
		return err
	}
	identity := func() types.UID {
		ns, err := core.Namespaces().Get(ctx, "kube-system", metav1.GetOptions{})
		must(t, err)
		return ns.UID
	}
	_, err = core.ConfigMaps("default").Create(ctx, configMap("data"), metav1.CreateOptions{})
	must(t, err)
	first := identity()

	must(t, c.Freeze())
	short, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if err := read(short); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("frozen: got %v, want no answer", err)
	}
	must(t, c.Thaw())
	must(t, read(ctx))

	must(t, c.Freeze())
	c.Stop()
	eventually(t, "connections are refused", func() (bool, error) {
		return errors.Is(read(ctx), syscall.ECONNREFUSED), nil
	})
	if err := c.Freeze(); err == nil {
		t.Error("froze a stopped cluster")
	}
	number, err := strconv.Atoi(c.port.number)
	must(t, err)
	if _, err := tryPort(ctx, number); !errors.Is(err, syscall.EADDRINUSE) {
		t.Errorf("reserving the port of a stopped cluster: got %v, want it in use", err)
	}

	must(t, c.Restart(ctx))
	must(t, read(ctx))
	if got := identity(); got != first {
		t.Errorf("restarted: kube-system is %s, want %s", got, first)
	}

	must(t, c.Rebuild(ctx))
	if err := read(ctx); !apierrors.IsNotFound(err) {
		t.Errorf("rebuilt: got %v, want NotFound", err)
	}
	if identity() == first {
		t.Error("rebuilt: kube-system kept its UID")
	}

	requests, err := c.Requests()
	must(t, err)
	if first, last := requests[0], requests[len(requests)-1]; first.Verb != "create" || last.Name != "kube-system" {
		t.Errorf("requests run from %+v to %+v, want those of all three servers", first, last)
	}

	c.Close()
	if err := c.Restart(ctx); err == nil {
		t.Error("restarted a closed cluster")
	}
}

func TestRequestsHoldsEachRequestOnce(t *testing.T) {
	t.Parallel()
	ctx, began := t.Context(), time.Now()
	c, _ := newCluster(t, Options{Workloads: true})
	config := c.Config()
	config.UserAgent = "test"
	admin := newClient(t, config)
	configMaps := admin.CoreV1().ConfigMaps("default")
	dryRun := []string{metav1.DryRunAll}

	watcher, err := configMaps.Watch(ctx, metav1.ListOptions{})
	must(t, err)
	_, err = configMaps.Create(ctx, configMap("a"), metav1.CreateOptions{})
	must(t, err)
	early, err := c.Requests()
	must(t, err)
	if len(early) != 2 {
		t.Errorf("got %+v, want the open watch and the create", early)
	}
	watcher.Stop()
	_, err = configMaps.Create(ctx, configMap("b"), metav1.CreateOptions{DryRun: dryRun})
	must(t, err)
	must(t, configMaps.Delete(ctx, "a", metav1.DeleteOptions{DryRun: dryRun}))
	must(t, admin.RESTClient().Get().AbsPath("/version").Do(ctx).Error())
	token, err := admin.CoreV1().ServiceAccounts("default").CreateToken(ctx, "default", &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	must(t, err)

	impersonating, account, stranger := *config, *config, *config
	impersonating.Impersonate.UserName = "guest"
	account.BearerToken = token.Status.Token
	stranger.BearerToken = "wrong"
	for _, config := range []*rest.Config{&impersonating, &account, &stranger} {
		if _, err := newClient(t, config).AppsV1().Deployments("default").Get(ctx, "a", metav1.GetOptions{}); err == nil {
			t.Error("read a Deployment without permission")
		}
	}

	const core, apps = "/api/v1/namespaces/default/", "/apis/apps/v1/namespaces/default/deployments/a"
	want := []Request{
		{Verb: "watch", User: "admin", Resource: "configmaps", Path: core + "configmaps", Code: http.StatusOK},
		{Verb: "create", User: "admin", Resource: "configmaps", Name: "a", Path: core + "configmaps", Code: http.StatusCreated},
		{Verb: "create", User: "admin", Resource: "configmaps", Name: "b", Path: core + "configmaps", DryRun: true, Code: http.StatusCreated},
		{Verb: "delete", User: "admin", Resource: "configmaps", Name: "a", Path: core + "configmaps/a", DryRun: true, Code: http.StatusOK},
		{Verb: "get", User: "admin", Path: "/version", Code: http.StatusOK},
		{Verb: "create", User: "admin", Resource: "serviceaccounts", Subresource: "token", Name: "default", Path: core + "serviceaccounts/default/token", Code: http.StatusCreated},
		{Verb: "get", User: "admin", Impersonated: "guest", Group: "apps", Resource: "deployments", Name: "a", Path: apps, Code: http.StatusForbidden},
		{Verb: "get", User: "system:serviceaccount:default:default", Group: "apps", Resource: "deployments", Name: "a", Path: apps, Code: http.StatusForbidden},
		{Verb: "get", Group: "apps", Resource: "deployments", Name: "a", Path: apps, Code: http.StatusUnauthorized},
	}
	for i := range want {
		want[i].UserAgent = "test"
		if want[i].Resource != "" {
			want[i].Namespace = corev1.NamespaceDefault
		}
	}
	got, err := c.Requests()
	must(t, err)
	for i, r := range got {
		if ofAccount := strings.HasPrefix(r.User, "system:serviceaccount:"); ofAccount != (r.Credential != "") {
			t.Errorf("the credential of %q is %q", r.User, r.Credential)
		}
		if r.Received.Before(began) || r.Answered.Before(r.Received) || r.Answered.After(time.Now()) {
			t.Errorf("request %d lasted from %s to %s, and the test began at %s", i, r.Received, r.Answered, began)
		}
		got[i].Credential, got[i].Received, got[i].Answered = "", time.Time{}, time.Time{}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("requests (-want +got):\n%s", diff)
	}
}

func TestKubectlReachesTheCluster(t *testing.T) {
	t.Parallel()
	c, _ := newCluster(t, Options{})
	kubectl := filepath.Join(plane.binaries, "kubectl")
	out, err := exec.CommandContext(t.Context(), kubectl, "--kubeconfig", c.KubeconfigPath(), "version").CombinedOutput()
	if err != nil || !strings.Contains(string(out), "Client Version: v1.") || !strings.Contains(string(out), "Server Version: v1.") {
		t.Errorf("kubectl version: %v\n%s", err, out)
	}
	if _, err := plane.NewCluster(t.Context(), c.Name(), Options{}); err == nil || !strings.Contains(err.Error(), "in use") {
		t.Errorf("second cluster of that name: got %v, want a refusal", err)
	}
}

func TestClusterNameMustBeAFileName(t *testing.T) {
	for _, name := range []string{"", ".", "..", "a/b"} {
		if _, err := plane.NewCluster(t.Context(), name, Options{}); err == nil || !strings.Contains(err.Error(), "file name") {
			t.Errorf("%q: got %v, want a refusal", name, err)
		}
	}
}
