package parity

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/e2e/internal/harness"
)

var (
	jobs = schema.GroupResource{Group: "batch", Resource: "jobs"}
	pods = schema.GroupResource{Resource: "pods"}
)

// objectID names an object as the audit log does.
type objectID struct {
	resource        schema.GroupResource
	namespace, name string
}

func (id objectID) String() string {
	return id.resource.String() + " " + strings.TrimPrefix(id.namespace+"/"+id.name, "/")
}

// runs reports whether a hook of this kind does something each time it is created.
func (id objectID) runs() bool { return id.resource == jobs || id.resource == pods }

// objects are some of a cluster's objects at one time.
type objects map[objectID]*unstructured.Unstructured

// cluster is a spoke as one entry sees it: without what was there before.
type cluster struct {
	*harness.Cluster
	t         *testing.T
	f         *harness.Fleet
	dynamic   dynamic.Interface
	discovery discovery.DiscoveryInterface
	// namespace is the release's.
	namespace string
	earlier   sets.Set[types.UID]
}

// borrow creates the namespace, and deletes what the test has added when it ends.
func borrow(t *testing.T, f *harness.Fleet, spoke *harness.Cluster, namespace string) *cluster {
	t.Helper()
	config := spoke.Config()
	config.WarningHandler = rest.NoWarnings{}
	c := &cluster{
		Cluster: spoke, t: t, f: f, namespace: namespace, earlier: sets.New[types.UID](),
		dynamic:   dynamic.NewForConfigOrDie(config),
		discovery: discovery.NewDiscoveryClientForConfigOrDie(config),
	}
	c.Create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}})
	f.Eventually(func() error {
		return c.Client.Get(f.Context(), client.ObjectKey{Namespace: namespace, Name: "default"}, &corev1.ServiceAccount{})
	})
	for _, obj := range c.listExcept(goesByItself) {
		c.earlier.Insert(obj.GetUID())
	}
	t.Cleanup(c.wipe)
	return c
}

// list returns the objects that tools have added, of every kind that is served.
func (c *cluster) list() objects {
	c.t.Helper()
	return c.listExcept(madeByCluster)
}

func (c *cluster) listExcept(skip func(*unstructured.Unstructured) bool) objects {
	c.t.Helper()
	lists, err := c.discovery.ServerPreferredResources()
	// A chart's APIService never becomes available, since its Pods do not run.
	if !discovery.IsGroupDiscoveryFailedError(err) {
		must(c.t, err)
	}
	resources, err := discovery.GroupVersionResources(discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "delete"}}, lists))
	must(c.t, err)
	var (
		found    = objects{}
		mu       sync.Mutex
		requests errgroup.Group
	)
	requests.SetLimit(8)
	for resource := range resources {
		if resource.Resource == "events" {
			continue
		}
		requests.Go(func() error {
			list, err := c.dynamic.Resource(resource).List(c.f.Context(), metav1.ListOptions{})
			if err != nil {
				// Discovery lags behind the deletion of a CRD.
				return client.IgnoreNotFound(err)
			}
			mu.Lock()
			defer mu.Unlock()
			for _, obj := range list.Items {
				if !c.earlier.Has(obj.GetUID()) && !skip(&obj) && !isBookkeeping(&obj) {
					found[objectID{resource.GroupResource(), obj.GetNamespace(), obj.GetName()}] = &obj
				}
			}
			return nil
		})
	}
	must(c.t, requests.Wait())
	return found
}

// settled is list, once every deletion that has begun is complete.
func (c *cluster) settled() (found objects) {
	c.t.Helper()
	c.f.Eventually(func() error {
		found = c.list()
		for id, obj := range found {
			if obj.GetDeletionTimestamp() != nil {
				return fmt.Errorf("%s on %s is still terminating", id, c.Name)
			}
		}
		return nil
	})
	return found
}

func (c *cluster) wipe() {
	c.t.Helper()
	c.f.Eventually(func() error {
		var left []error
		for id, obj := range c.listExcept(goesByItself) {
			err := c.Client.Delete(c.f.Context(), obj, client.PropagationPolicy(metav1.DeletePropagationBackground))
			left = append(left, fmt.Errorf("%s is left on %s", id, c.Name), err)
		}
		return errors.Join(left...)
	})
}

// locate says where a manifest's object goes. It finds no place for a kind that is not served.
func (c *cluster) locate(obj *unstructured.Unstructured) (id objectID, served bool) {
	c.t.Helper()
	mapping, err := c.Client.RESTMapper().RESTMapping(obj.GroupVersionKind().GroupKind(), obj.GroupVersionKind().Version)
	if meta.IsNoMatchError(err) {
		return id, false
	}
	must(c.t, err)
	id = objectID{resource: mapping.Resource.GroupResource(), name: obj.GetName()}
	if mapping.Scope.Name() == meta.RESTScopeNameNamespace {
		if id.namespace = obj.GetNamespace(); id.namespace == "" {
			id.namespace = c.namespace
		}
	}
	return id, true
}

// madeByCluster recognises ReplicaSets, their Pods and the like, which follow from what the tools wrote.
func madeByCluster(obj *unstructured.Unstructured) bool {
	writers := obj.GetManagedFields()
	if len(writers) == 0 {
		// A tool leaves a mark on all but a hook, which has annotations of its own.
		return len(obj.GetAnnotations()) == 0
	}
	return !slices.ContainsFunc(writers, func(w metav1.ManagedFieldsEntry) bool {
		return !slices.Contains([]string{"kube-apiserver", "kube-controller-manager", "kubelet"}, w.Manager)
	})
}

// goesByItself excepts ClusterRoles: the aggregation controller's apply can recreate one that has just been deleted.
func goesByItself(obj *unstructured.Unstructured) bool {
	return madeByCluster(obj) && obj.GetKind() != "ClusterRole"
}

// isBookkeeping recognises the Secrets in which each tool remembers what it has delivered.
func isBookkeeping(obj *unstructured.Unstructured) bool {
	kind, _, _ := unstructured.NestedString(obj.Object, "type")
	return obj.GetKind() == "Secret" &&
		(kind == "helm.sh/release.v1" || obj.GetNamespace() == harness.Namespace && strings.HasPrefix(kind, "nave.dev/"))
}

// parseManifests reads YAML or JSON documents, and unpacks lists.
func parseManifests(t *testing.T, text string) (all []*unstructured.Unstructured) {
	t.Helper()
	decoder := yaml.NewYAMLOrJSONDecoder(strings.NewReader(text), 4096)
	for {
		obj := &unstructured.Unstructured{}
		err := decoder.Decode(&obj.Object)
		if errors.Is(err, io.EOF) {
			return all
		}
		must(t, err)
		if obj.IsList() {
			list, err := obj.ToList()
			must(t, err)
			for _, item := range list.Items {
				all = append(all, &item)
			}
		} else if obj.GetKind() != "" {
			all = append(all, obj)
		}
	}
}

// serves asks the server anew, since locate remembers the kinds of earlier entries.
func (c *cluster) serves(obj *unstructured.Unstructured) bool {
	c.t.Helper()
	list, err := c.discovery.ServerResourcesForGroupVersion(obj.GetAPIVersion())
	must(c.t, client.IgnoreNotFound(err))
	return err == nil && slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Kind == obj.GetKind() })
}
