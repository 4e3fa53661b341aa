package clusters_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/nave-gitops/nave/clusters"
	"github.com/nave-gitops/nave/e2e/local"
)

const (
	spoke   = "spoke"
	workers = 2
)

var (
	plane *local.Plane
	// common is for the tests that leave it in working order.
	common     *local.Cluster
	configMaps = corev1.SchemeGroupVersion.WithResource("configmaps")
)

func TestMain(m *testing.M) {
	if err := runTests(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runTests(m *testing.M) error {
	dir, err := os.MkdirTemp("", "clusters-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if plane, err = local.Start(context.Background(), dir); err != nil {
		return err
	}
	defer plane.Close()
	if common, err = plane.NewCluster(context.Background(), "common", local.Options{}); err != nil {
		return err
	}
	m.Run()
	return nil
}

// fixture is a Pool that watches one test's ConfigMaps, and keeps their colours.
type fixture struct {
	*clusters.Pool[string]
	t       *testing.T
	name    string
	admin   kubernetes.Interface
	dynamic dynamic.Interface

	mu   sync.Mutex
	news []string
}

func newFixture(t *testing.T, cluster *local.Cluster, changes ...func(*clusters.Options[string])) *fixture {
	t.Helper()
	f := &fixture{
		t: t, name: strings.ToLower(strings.ReplaceAll(t.Name(), "/", "-")),
		admin: kubernetes.NewForConfigOrDie(cluster.Config()), dynamic: dynamic.NewForConfigOrDie(cluster.Config()),
	}
	f.name = f.name[:min(len(f.name), 50)]
	opts := clusters.Options[string]{
		Selector: labels.SelectorFromSet(labels.Set{"test": f.name}),
		Reduce: func(_ string, obj *unstructured.Unstructured) string {
			colour, _, _ := unstructured.NestedString(obj.Object, "data", "colour")
			return colour
		},
		ObjectChanged: func(_ string, subscribers []string, before, after string) {
			f.note(fmt.Sprintf("%s>%s %v", before, after, subscribers))
		},
		StateChanged:   func(cluster string) { f.note("state of " + cluster) },
		SessionChanged: func(cluster string) { f.note("session of " + cluster) },
		ProbeInterval:  100 * time.Millisecond, Workers: workers, QPS: 500,
	}
	for _, change := range changes {
		change(&opts)
	}
	f.Pool = clusters.NewPool(t.Context(), opts)
	t.Cleanup(func() { f.Disconnect(spoke) })
	_, err := f.admin.CoreV1().Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: f.name}}, metav1.CreateOptions{})
	must(t, err)
	return f
}

func (f *fixture) note(news string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.news = append(f.news, news)
}

func (f *fixture) heard(news string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Contains(f.news, news)
}

func (f *fixture) waitNews(news string) {
	f.t.Helper()
	eventually(f.t, "a callback says "+news, func() bool { return f.heard(news) })
}

func (f *fixture) connect(config *rest.Config) *clusters.Session[string] {
	f.t.Helper()
	must(f.t, f.Connect(spoke, "first", config))
	return f.sessionAfter(nil)
}

func (f *fixture) sessionAfter(old *clusters.Session[string]) (next *clusters.Session[string]) {
	f.t.Helper()
	eventually(f.t, "there is a new session", func() bool {
		session, release, err := f.Acquire(spoke, "test", func() {})
		if err == nil {
			release()
		}
		next = session
		return err == nil && session != old
	})
	return next
}

func (f *fixture) wantOffline(name string) {
	f.t.Helper()
	if _, _, err := f.Acquire(name, "test", func() {}); !errors.Is(err, clusters.ErrOffline) {
		f.t.Errorf("acquiring %s gave %v, want ErrOffline", name, err)
	}
}

func (f *fixture) watch(s *clusters.Session[string], subscriber string) *clusters.Watch[string] {
	f.t.Helper()
	w, err := s.Watch(f.t.Context(), subscriber, configMaps)
	must(f.t, err)
	return w
}

// paint creates or changes a ConfigMap.
func (f *fixture) paint(name, colour string) *unstructured.Unstructured {
	f.t.Helper()
	obj := parse(f.t, `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": %q, "labels": {"test": %q}}, "data": {"colour": %q}}`, name, f.name, colour)
	obj, err := f.dynamic.Resource(configMaps).Namespace(f.name).Apply(f.t.Context(), name, obj, metav1.ApplyOptions{FieldManager: "test"})
	must(f.t, err)
	return obj
}

func (f *fixture) erase(name string) {
	f.t.Helper()
	must(f.t, f.admin.CoreV1().ConfigMaps(f.name).Delete(f.t.Context(), name, metav1.DeleteOptions{}))
}

func (f *fixture) wantColour(w *clusters.Watch[string], name, want string) {
	f.t.Helper()
	if got, _, ok := w.Get(f.name, name); got != want || ok != (want != "") {
		f.t.Errorf("the watch has %s as %q (%t), want %q", name, got, ok, want)
	}
}

// limited returns the configuration of a user who may be probed, and may use verbs on ConfigMaps.
func (f *fixture) limited(verbs ...string) *rest.Config {
	f.t.Helper()
	ctx, named := f.t.Context(), metav1.ObjectMeta{Name: f.name}
	_, err := f.admin.RbacV1().ClusterRoles().Create(ctx, &rbacv1.ClusterRole{ObjectMeta: named, Rules: []rbacv1.PolicyRule{
		{APIGroups: []string{""}, Resources: []string{"namespaces"}, Verbs: []string{"get"}},
		{APIGroups: []string{""}, Resources: []string{"configmaps"}, Verbs: verbs},
	}}, metav1.CreateOptions{})
	must(f.t, err)
	_, err = f.admin.RbacV1().ClusterRoleBindings().Create(ctx, &rbacv1.ClusterRoleBinding{
		ObjectMeta: named, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: f.name}, Subjects: []rbacv1.Subject{{Kind: "User", Name: f.name}},
	}, metav1.CreateOptions{})
	must(f.t, err)
	config := common.Config()
	config.Impersonate.UserName = f.name
	return config
}

// tap lets a test see, delay or change each request on its way to the server.
type tap struct {
	next   http.RoundTripper
	before func(*http.Request)
}

func (t tap) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	t.before(r)
	return t.next.RoundTrip(r)
}

func tapped(config *rest.Config, before func(*http.Request)) *rest.Config {
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return tap{next, before} })
	return config
}

func isWatch(r *http.Request) bool { return r.URL.Query().Get("watch") == "true" }

func parse(t *testing.T, format string, args ...any) *unstructured.Unstructured {
	t.Helper()
	obj := &unstructured.Unstructured{}
	must(t, obj.UnmarshalJSON(fmt.Appendf(nil, format, args...)))
	return obj
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	err := wait.PollUntilContextTimeout(t.Context(), 20*time.Millisecond, 2*time.Minute, true, func(context.Context) (bool, error) { return holds(), nil })
	if err != nil {
		t.Fatalf("waiting until %s: %v", what, err)
	}
}
