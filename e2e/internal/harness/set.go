package harness

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// Set is a SyncSet.
type Set struct {
	Name   string
	Source *Source
}

// NewSet creates a SyncSet beside the GitSource. Unless changed, it gives each folder below apps a Sync
// named SET-FOLDER, which delivers it to all spokes, into one namespace of the set's name. It is deleted with its Syncs when the test ends.
func (s *Source) NewSet(changes ...func(*v1alpha1.SyncSet)) *Set {
	f, ref := s.f, v1alpha1.SourceRef{Name: s.Name}
	f.t.Helper()
	set := &v1alpha1.SyncSet{ObjectMeta: metav1.ObjectMeta{Name: f.NewName(), Namespace: s.Namespace}}
	set.Spec.Paths = &v1alpha1.PathItems{SourceRef: ref, Pattern: "apps/{app}"}
	set.Spec.Template.Metadata.Name = set.Name + "-${item.app}"
	set.Spec.Template.Spec = v1alpha1.SyncSpec{
		SourceRef: ref, Template: v1alpha1.Template{Path: "${item.path}", TargetNamespace: set.Name, CreateNamespace: true},
	}
	for _, change := range changes {
		change(set)
	}
	f.must(f.Hub.Client.Create(f.ctx, set))
	return s.track(set.Name)
}

func (s *Source) track(name string) *Set {
	set := &Set{Name: name, Source: s}
	s.f.t.Cleanup(func() {
		if set.Object().Exists() {
			set.Object().Delete()
			set.Object().WaitGone()
		}
		var left v1alpha1.SyncList
		s.f.must(s.f.Hub.Client.List(s.f.ctx, &left, client.InNamespace(s.Namespace), client.MatchingLabels{v1alpha1.SetLabel: name}))
		for _, sync := range left.Items {
			(&App{Name: sync.Name, Namespace: name, Source: s, f: s.f}).cleanUp()
		}
	})
	return set
}

// Object names the SyncSet on the hub.
func (s *Set) Object() Object { return s.Source.f.Hub.Object("SyncSet", s.Source.Namespace, s.Name) }

func (s *Set) key() client.ObjectKey {
	return client.ObjectKey{Namespace: s.Source.Namespace, Name: s.Name}
}

// App returns the Sync named SET-ITEM.
func (s *Set) App(item string) *App {
	return &App{Name: s.Name + "-" + item, Namespace: s.Name, Source: s.Source, f: s.Source.f}
}

// Edit changes the SyncSet.
func (s *Set) Edit(change func(*v1alpha1.SyncSet)) {
	s.Source.f.t.Helper()
	edit(s.Source.f, s.key(), change)
}

// Wait waits until the SyncSet has all of the conditions, for its present spec.
func (s *Set) Wait(conditions ...Condition) *v1alpha1.SyncSet {
	s.Source.f.t.Helper()
	return await(s.Source.f, s.key(), func(set *v1alpha1.SyncSet) error { return checkAll(set, set.Status.CommonStatus, conditions) })
}
