package harness

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/jsonpath"
	"sigs.k8s.io/yaml"
)

// Object names an object on a cluster, which need not exist.
type Object struct {
	c                     *Cluster
	kind, namespace, name string
}

// Object names an object of a kind such as "Deployment", or "Widget.example.com"
// for a test's own CRD. A cluster-scoped kind ignores the namespace.
func (c *Cluster) Object(kind, namespace, name string) Object {
	return Object{c, kind, namespace, name}
}

func (o Object) String() string {
	return fmt.Sprintf("%s %s/%s on %s", o.kind, o.namespace, o.name, o.c.Name)
}

func (o Object) client() (dynamic.ResourceInterface, error) {
	r, err := o.c.cluster.resource(o.kind)
	if err != nil {
		return nil, err
	}
	all := o.c.cluster.dynamic.Resource(schema.GroupVersionResource{Group: r.Group, Version: r.Version, Resource: r.Name})
	if r.Namespaced {
		return all.Namespace(o.namespace), nil
	}
	return all, nil
}

// awaitClient allows for discovery, which learns of a CRD only after its resources are served.
func (o Object) awaitClient() (objects dynamic.ResourceInterface) {
	o.c.f.t.Helper()
	o.c.f.Eventually(func() (err error) {
		objects, err = o.client()
		return err
	})
	return objects
}

func (o Object) read() (*unstructured.Unstructured, error) {
	objects, err := o.client()
	if err != nil {
		return nil, err
	}
	obj, err := objects.Get(o.c.f.ctx, o.name, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", o, err)
	}
	return obj, nil
}

func isAbsent(err error) bool { return apierrors.IsNotFound(err) || errors.Is(err, errNoKind) }

// Get returns the object, which must exist.
func (o Object) Get() *unstructured.Unstructured {
	o.c.f.t.Helper()
	obj, err := o.awaitClient().Get(o.c.f.ctx, o.name, metav1.GetOptions{})
	if err != nil {
		o.c.f.t.Fatalf("%s: %v", o, err)
	}
	return obj
}

// Exists reports whether the object exists now.
func (o Object) Exists() bool {
	o.c.f.t.Helper()
	_, err := o.read()
	if !isAbsent(err) {
		o.c.f.must(err)
	}
	return err == nil
}

// UID returns the UID of the object, which must exist.
func (o Object) UID() types.UID {
	o.c.f.t.Helper()
	return o.Get().GetUID()
}

// Value returns a field as kubectl's JSONPath prints it, or "" if it is absent.
// A path looks like `spec.ports[0].port` or `metadata.labels.nave\.dev/hub`.
func (o Object) Value(path string) string {
	o.c.f.t.Helper()
	value, err := valueAt(o.Get(), path)
	o.c.f.must(err)
	return value
}

func valueAt(obj *unstructured.Unstructured, path string) (string, error) {
	var value strings.Builder
	query := jsonpath.New(path).AllowMissingKeys(true)
	if err := query.Parse("{." + path + "}"); err != nil {
		return "", err
	}
	err := query.Execute(&value, obj.Object)
	return value.String(), err
}

// Patch changes the object with a merge patch in YAML or JSON, as a field
// manager such as "kubectl-edit". A list is a JSON patch.
func (o Object) Patch(manager, patch string) {
	o.c.f.t.Helper()
	body, err := yaml.YAMLToJSON([]byte(patch))
	o.c.f.must(err)
	kind := types.MergePatchType
	if json.Unmarshal(body, new([]json.RawMessage)) == nil {
		kind = types.JSONPatchType
	}
	_, err = o.awaitClient().Patch(o.c.f.ctx, o.name, kind, body, metav1.PatchOptions{FieldManager: manager})
	o.c.f.must(err)
}

// Delete deletes the object, and does not wait for it to go.
func (o Object) Delete() {
	o.c.f.t.Helper()
	o.c.f.must(o.awaitClient().Delete(o.c.f.ctx, o.name, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}))
}

// WaitFor waits until the object exists and passes check.
func (o Object) WaitFor(check func(*unstructured.Unstructured) error) (obj *unstructured.Unstructured) {
	o.c.f.t.Helper()
	o.c.f.Eventually(func() (err error) {
		if obj, err = o.read(); err != nil {
			return err
		}
		if err := check(obj); err != nil {
			return fmt.Errorf("%s: %w", o, err)
		}
		return nil
	})
	return obj
}

// WaitExists waits until the object exists.
func (o Object) WaitExists() *unstructured.Unstructured {
	o.c.f.t.Helper()
	return o.WaitFor(func(*unstructured.Unstructured) error { return nil })
}

// WaitValue waits until Value(path) is want.
func (o Object) WaitValue(path, want string) {
	o.c.f.t.Helper()
	o.WaitFor(func(obj *unstructured.Unstructured) error {
		got, err := valueAt(obj, path)
		if err == nil && got != want {
			return fmt.Errorf("%s is %q, want %q", path, got, want)
		}
		return err
	})
}

// WaitGone waits until the object does not exist.
func (o Object) WaitGone() {
	o.c.f.t.Helper()
	o.c.f.Eventually(func() error {
		_, err := o.read()
		if err == nil {
			return fmt.Errorf("%s still exists", o)
		} else if isAbsent(err) {
			return nil
		}
		return err
	})
}

// WantValue checks that Value(path) is want.
func (o Object) WantValue(path, want string) {
	o.c.f.t.Helper()
	if got := o.Value(path); got != want {
		o.c.f.t.Errorf("%s: %s is %q, want %q", o, path, got, want)
	}
}

// WantAbsent checks that the object does not exist.
func (o Object) WantAbsent() {
	o.c.f.t.Helper()
	if o.Exists() {
		o.c.f.t.Errorf("%s exists", o)
	}
}

// Objects are several objects. Each method does to all what Object's does to one.
type Objects []Object

// WaitExists waits until all exist.
func (all Objects) WaitExists() {
	all[0].c.f.t.Helper()
	for _, o := range all {
		o.WaitExists()
	}
}

// WaitValue waits until each has the value.
func (all Objects) WaitValue(path, want string) {
	all[0].c.f.t.Helper()
	for _, o := range all {
		o.WaitValue(path, want)
	}
}

// WaitGone waits until none exists.
func (all Objects) WaitGone() {
	all[0].c.f.t.Helper()
	for _, o := range all {
		o.WaitGone()
	}
}

// WantValue checks that each has the value.
func (all Objects) WantValue(path, want string) {
	all[0].c.f.t.Helper()
	for _, o := range all {
		o.WantValue(path, want)
	}
}

// WantAbsent checks that none exists.
func (all Objects) WantAbsent() {
	all[0].c.f.t.Helper()
	for _, o := range all {
		o.WantAbsent()
	}
}

// Remember notes the objects' UIDs, and returns a check that those very objects
// still exist and are not being deleted.
func (all Objects) Remember() (wantKept func()) {
	t := all[0].c.f.t
	t.Helper()
	uids := make([]types.UID, len(all))
	for i, o := range all {
		uids[i] = o.UID()
	}
	return func() {
		t.Helper()
		for i, o := range all {
			if obj := o.Get(); obj.GetUID() != uids[i] || obj.GetDeletionTimestamp() != nil {
				t.Errorf("%s was deleted", o)
			}
		}
	}
}
