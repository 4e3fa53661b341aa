package plan

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/vars"
)

func TestOnlyWhatAnotherSyncWantsIsHandedOver(t *testing.T) {
	type refs = []v1alpha1.ObjectRef
	role := func(namespace, name string) v1alpha1.ObjectRef {
		return v1alpha1.ObjectRef{Group: "a.example.com", Kind: "Role", Namespace: namespace, Name: name}
	}
	x, y := role("shop", "x"), role("shop", "y")
	core := func(kind, namespace string) refs { return refs{{Kind: kind, Namespace: namespace, Name: "a"}} }
	otherGroup, otherKind := x, x
	otherGroup.Group, otherKind.Kind = "b.example.com", "Rule"

	for name, tt := range map[string]struct{ retired, wanted, want refs }{
		"one of two":                {refs{x, y}, refs{x}, refs{x}},
		"sorted":                    {refs{y, otherGroup, x}, refs{x, y, otherGroup}, refs{x, otherGroup, y}},
		"nothing retired":           {nil, refs{x}, nil},
		"another group or kind":     {refs{x}, refs{otherGroup, otherKind}, nil},
		"a longer name":             {refs{x}, refs{role("shop", "x1")}, nil},
		"it may be cluster-scoped":  {refs{x}, refs{role("blog", "x")}, refs{role("", "x")}},
		"it cannot be":              {core("ConfigMap", "shop"), core("ConfigMap", "blog"), nil},
		"a core kind that is":       {core("PersistentVolume", "shop"), core("PersistentVolume", "blog"), core("PersistentVolume", "")},
		"an earlier handover stays": {refs{role("", "x")}, refs{role("blog", "x")}, refs{role("", "x")}},
	} {
		t.Run(name, func(t *testing.T) {
			index := NewIndex()
			index.Add(sets.New(tt.wanted...))
			if diff := cmp.Diff(tt.want, index.Handover(sets.New(tt.retired...))); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestReferencesHaveNoVersionAndAreResolvedPerCluster(t *testing.T) {
	deployment := func(version, namespace, name string) *unstructured.Unstructured {
		obj := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "apps/" + version, "kind": "Deployment"}}
		obj.SetNamespace(namespace)
		obj.SetName(name)
		return obj
	}
	unresolved := RefsOf([]*unstructured.Unstructured{
		deployment("v1", "", "web"), deployment("v1beta1", "default", "web"), deployment("v1", "${vars.team}", "web-${cluster.name}"),
	})
	got := Refs{}
	if err := AddRefs(got, unresolved, vars.Values{"vars.team": "shop", "cluster.name": "eu"}); err != nil {
		t.Fatal(err)
	}
	want := sets.New(
		v1alpha1.ObjectRef{Group: "apps", Kind: "Deployment", Namespace: "default", Name: "web"},
		v1alpha1.ObjectRef{Group: "apps", Kind: "Deployment", Namespace: "shop", Name: "web-eu"},
	)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	for _, partial := range []vars.Values{{"vars.team": "shop"}, {"cluster.name": "eu"}} {
		if AddRefs(Refs{}, unresolved, partial) == nil {
			t.Errorf("with only %v, the references were resolved", partial)
		}
	}
}

func TestAFailedRenderHasTheSameInputsOnlyIfSpecAndFilesAre(t *testing.T) {
	cluster, template := &v1alpha1.SpokeCluster{}, v1alpha1.Template{Path: "shop"}
	in, err := InputFor(template, cluster)
	if err != nil {
		t.Fatal(err)
	}
	released := func(input, files string) *v1alpha1.SyncReleaseSpec {
		return &v1alpha1.SyncReleaseSpec{Template: template, Renders: []v1alpha1.Render{{Input: input, Files: files}}}
	}
	reading := func(files string) error { return &RenderError{Err: errors.New("no such chart"), Files: files} }
	for name, tt := range map[string]struct {
		path    string
		release *v1alpha1.SyncReleaseSpec
		failure error
		want    bool
	}{
		"the same":              {"shop", released(in.Key, "a"), reading("a"), true},
		"other files":           {"shop", released(in.Key, "a"), reading("b"), false},
		"another spec":          {"cart", released(in.Key, "a"), reading("a"), false},
		"another cluster's":     {"shop", released("other", "a"), reading("a"), false},
		"nothing was fetched":   {"shop", released(in.Key, ""), reading(""), false},
		"it has never rendered": {"shop", nil, reading("a"), false},
		"no render was tried":   {"shop", released(in.Key, "a"), errors.New("no commit"), false},
	} {
		sync := &v1alpha1.Sync{}
		sync.Spec.Path = tt.path
		job, err := JobFor(sync, cluster)
		if err != nil {
			t.Fatal(err)
		}
		if got := (Peer{sync, Result{Job: job, Err: tt.failure}}).sameInputs(tt.release); got != tt.want {
			t.Errorf("%s: want %t, got %t", name, tt.want, got)
		}
	}
}
