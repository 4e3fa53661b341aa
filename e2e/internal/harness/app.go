package harness

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// App is a Sync.
type App struct {
	// Name is the Sync's name.
	Name string
	// Namespace is where Object and Everywhere look on the spokes: the Sync's
	// first targetNamespace or, without one, its name.
	Namespace string
	Source    *Source

	f *Fleet
}

// NewApp is NewSource and Source.NewApp.
func (f *Fleet) NewApp(files Files, changes ...func(*v1alpha1.Sync)) *App {
	f.t.Helper()
	return f.NewSource(files).NewApp(changes...)
}

// NewApp creates a Sync beside the GitSource. Unless changed, it delivers the
// whole repository to all spokes, into a namespace of its own name that it
// creates. It is deleted when the test ends, so nothing may then block that.
func (s *Source) NewApp(changes ...func(*v1alpha1.Sync)) *App {
	f := s.f
	f.t.Helper()
	sync := &v1alpha1.Sync{ObjectMeta: metav1.ObjectMeta{Name: f.NewName(), Namespace: s.Namespace}}
	sync.Spec.SourceRef.Name, sync.Spec.TargetNamespace, sync.Spec.CreateNamespace = s.Name, sync.Name, true
	for _, change := range changes {
		change(sync)
	}
	f.must(f.Hub.Client.Create(f.ctx, sync))
	a := s.App(sync.Name)
	a.Namespace = cmp.Or(sync.Spec.TargetNamespace, sync.Name)
	return a
}

// App is NewApp for a Sync of this source that somebody else creates.
func (s *Source) App(name string) *App {
	a := &App{Name: name, Namespace: name, Source: s, f: s.f}
	s.f.t.Cleanup(a.cleanUp)
	return a
}

// Path is a change that sets a Sync's path.
func Path(path string) func(*v1alpha1.Sync) { return func(s *v1alpha1.Sync) { s.Spec.Path = path } }

// Only is a change that makes a Sync select these spokes.
func Only(spokes ...*Cluster) func(*v1alpha1.Sync) {
	in := metav1.LabelSelectorRequirement{Key: "name", Operator: metav1.LabelSelectorOpIn}
	for _, spoke := range spokes {
		in.Values = append(in.Values, spoke.Name)
	}
	return func(s *v1alpha1.Sync) {
		s.Spec.ClusterSelector = metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{in}}
	}
}

// Selecting is a change that makes a Sync select clusters by one label.
func Selecting(key, value string) func(*v1alpha1.Sync) {
	return func(s *v1alpha1.Sync) { s.Spec.ClusterSelector = Selector(key, value) }
}

// Selector selects by one label.
func Selector(key, value string) metav1.LabelSelector {
	return metav1.LabelSelector{MatchLabels: map[string]string{key: value}}
}

// AsWritten is a change that leaves namespaces to the manifests.
func AsWritten(s *v1alpha1.Sync) { s.Spec.TargetNamespace, s.Spec.CreateNamespace = "", false }

// Key names the Sync.
func (a *App) Key() client.ObjectKey {
	return client.ObjectKey{Namespace: a.Source.Namespace, Name: a.Name}
}

// Push is Source.Push.
func (a *App) Push(files Files, remove ...string) (revision string) {
	a.f.t.Helper()
	return a.Source.Push(files, remove...)
}

// Get returns the Sync.
func (a *App) Get() *v1alpha1.Sync {
	a.f.t.Helper()
	return get[v1alpha1.Sync](a.f, a.Key())
}

// Edit changes the Sync.
func (a *App) Edit(change func(*v1alpha1.Sync)) {
	a.f.t.Helper()
	edit(a.f, a.Key(), change)
}

// Delete deletes the Sync as kubectl does, and does not wait for it to go.
func (a *App) Delete() {
	a.f.t.Helper()
	a.sync().Delete()
}

// Remove is Delete for a Sync whose clusters may be emptied without an approval.
func (a *App) Remove() {
	a.f.t.Helper()
	a.sync().Patch(Manager, allowDeletion)
	a.Delete()
}

const allowDeletion = `{"metadata":{"annotations":{"nave.dev/prune":"allow"}}}`

// WaitGone waits until the Sync does not exist.
func (a *App) WaitGone() {
	a.f.t.Helper()
	a.sync().WaitGone()
}

func (a *App) sync() Object { return a.f.Hub.Object("Sync", a.Source.Namespace, a.Name) }

// WaitReady is Wait(Ready).
func (a *App) WaitReady() *v1alpha1.Sync {
	a.f.t.Helper()
	return a.Wait(Ready)
}

// Wait waits until the Sync has all of the conditions, for its present spec and
// for Source.Revision.
func (a *App) Wait(conditions ...Condition) *v1alpha1.Sync {
	a.f.t.Helper()
	return a.WaitFor(func(s *v1alpha1.Sync) error {
		if want := a.Source.Revision; want != "" && s.Status.Revision != want {
			return fmt.Errorf("the revision is %q, want %s", s.Status.Revision, want)
		}
		return checkAll(s, s.Status.CommonStatus, conditions)
	})
}

// WaitFor waits until the Sync passes check.
func (a *App) WaitFor(check func(*v1alpha1.Sync) error) *v1alpha1.Sync {
	a.f.t.Helper()
	return await(a.f, a.Key(), check)
}

// Object names one of the app's objects on a spoke.
func (a *App) Object(spoke *Cluster, kind, name string) Object {
	return spoke.Object(kind, a.Namespace, name)
}

// Everywhere names some of the app's objects on every spoke of the fleet.
func (a *App) Everywhere(kind string, names ...string) (all Objects) {
	for _, spoke := range a.f.Spokes {
		for _, name := range names {
			all = append(all, a.Object(spoke, kind, name))
		}
	}
	return all
}

// Releases returns the app's SyncReleases, oldest first.
func (a *App) Releases() []v1alpha1.SyncRelease {
	a.f.t.Helper()
	var list v1alpha1.SyncReleaseList
	a.f.must(a.list(&list))
	return slices.SortedFunc(slices.Values(list.Items), func(a, b v1alpha1.SyncRelease) int { return cmp.Compare(a.Spec.Number, b.Spec.Number) })
}

// Bundles returns the app's Bundles.
func (a *App) Bundles() []v1alpha1.Bundle {
	a.f.t.Helper()
	var list v1alpha1.BundleList
	a.f.must(a.list(&list))
	return list.Items
}

func (a *App) list(list client.ObjectList) error {
	return a.f.Hub.Client.List(a.f.ctx, list, client.InNamespace(a.Source.Namespace), client.MatchingLabels{v1alpha1.SyncLabel: a.Name})
}
