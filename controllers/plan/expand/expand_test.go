package expand

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/vars"
)

func parseSet(t *testing.T, spec string) *v1alpha1.SyncSet {
	t.Helper()
	set := &v1alpha1.SyncSet{}
	set.Namespace, set.Name = "team", "set"
	if err := yaml.UnmarshalStrict([]byte(spec), &set.Spec); err != nil {
		t.Fatal(err)
	}
	return set
}

func mustExpand(t *testing.T, set *v1alpha1.SyncSet, items ...Item) Expansion {
	t.Helper()
	x, err := Items(set, items)
	if err != nil {
		t.Fatal(err)
	}
	return x
}

func TestABranchsNameIsOnlyText(t *testing.T) {
	set := parseSet(t, `
pullRequests: {sourceRef: {name: fleet}}
template:
  metadata: {name: "pr-${item.slug}", annotations: {branch: "${item.branch}"}}
  spec:
    sourceRef: {name: fleet}
    clusterSelector: {}
    patches:
    - target: {name: "${item.branch}"}
      patch: |
        data:
          branch: ${item.branch}
          number: ${item.number|int}
`)
	for branch, slug := range map[string]string{
		`x",kind:"Secret`: "x-kind-secret", "${cluster.name}": "cluster-name", "$${item.number}": "item-number",
		"true": "true", "a|.+": "a", "#世": "7", strings.Repeat("a-", 100): strings.Repeat("a-", 19) + "a",
	} {
		x := mustExpand(t, set, PullRequest(7, branch, "abc"))
		sync := x.Syncs["pr-"+slug]
		if sync == nil {
			t.Fatalf("%s gives %+v", branch, x)
		}
		// This is what a render and a delivery do to it.
		patch := &unstructured.Unstructured{}
		err := yaml.UnmarshalStrict([]byte(sync.Spec.Patches[0].Patch), &patch.Object)
		if err == nil {
			err = vars.Values{"cluster.name": "eu-1"}.Substitute([]*unstructured.Unstructured{patch})
		}
		if want := map[string]any{"data": map[string]any{"branch": branch, "number": 7.0}}; err != nil || !reflect.DeepEqual(patch.Object, want) {
			t.Errorf("%s gives the patch %v: %v", branch, patch.Object, err)
		}
		if target := regexp.MustCompile("^" + sync.Spec.Patches[0].Target.Name + "$"); !target.MatchString(branch) || target.MatchString("other") {
			t.Errorf("%s gives the target %s", branch, target)
		}
		if sync.Annotations["branch"] != branch || !sync.Spec.Disposable || SourceFor(sync, &v1alpha1.GitSource{}).Spec.Ref.Commit != "abc" {
			t.Errorf("%s gives %+v", branch, sync)
		}
	}
}

func TestAnItemThatGivesNoSyncSaysWhy(t *testing.T) {
	for _, c := range []struct{ name, spec, says string }{
		{"${item.missing}", "{}", "item.missing"},
		{"${items.slug}", "{}", "misspelt"},
		{"${item.branch}", "{}", `"Fix/It$" is no name`},
		{"a", `{path: "${item.number|int}"}`, "where text belongs"},
		{"a", `{path: "${item.branch}${cluster.name}"}`, "would change the variables"},
		{"a", `{vars: {"${item.slug}": a}}`, "a key cannot hold"},
		{"a", `{patches: [{patch: a, target: {labelSelector: "a=${item.branch}"}}]}`, "use ${item.slug}"},
		{"a", `{patches: [{patch: "{a: ${item.slug}}"}]}`, "in quotes"},
	} {
		set := parseSet(t, fmt.Sprintf("template: {metadata: {name: %q}, spec: %s}", c.name, c.spec))
		if x := mustExpand(t, set, PullRequest(7, "Fix/It$", "abc")); len(x.Syncs) > 0 || !strings.Contains(fmt.Sprint(x.Problems), c.says) {
			t.Errorf("%s, %s gives %+v, want %q", c.name, c.spec, x, c.says)
		}
	}
}

func TestDecide(t *testing.T) {
	type syncs = map[string]*v1alpha1.Sync
	const template = `template: {metadata: {name: "${item.slug}", annotations: {nave.dev/prune: allow}}, spec: {path: "${item.slug}"}}`
	for _, c := range []struct {
		name string
		// The set had the items a, b and c. These have the same IDs, in that order.
		listed string
		change func(*v1alpha1.SyncSet, syncs)
		want   string
	}{
		{"nothing changes", "a b c", nil, "3 listed"},
		{"an item comes", "a b c d", nil, "apply d; 4 listed"},
		{"an item goes", "a b", nil, "unlist c as true; 2 listed"},
		{"most go", "a", nil, "unlist b as most; unlist c as most; 1 listed"},
		{"most go, one by one", "a", func(_ *v1alpha1.SyncSet, s syncs) { s["c"].Annotations[v1alpha1.UnlistedAnnotation] = "true" }, "unlist b as most; 1 listed"},
		{"an item returns", "a b c", func(_ *v1alpha1.SyncSet, s syncs) { s["c"].Annotations[v1alpha1.UnlistedAnnotation] = "true" }, "apply c; 3 listed"},
		{"two items give one name, and both keep their Syncs", "a b b", nil, "1 problems; 3 listed"},
		{"a Sync has a keep", "a b", func(_ *v1alpha1.SyncSet, s syncs) { s["c"].Annotations[v1alpha1.PruneAnnotation] = "keep" }, "release c; 2 listed"},
		{"a Sync is edited", "a b c", func(_ *v1alpha1.SyncSet, s syncs) { s["a"].Spec.Path = "other" }, "apply a; 3 listed"},
		{"a field is added to a Sync", "a b c", func(_ *v1alpha1.SyncSet, s syncs) { s["a"].Spec.Exclude = []string{"x"} }, "apply a; 3 listed"},
		{"a Sync is suspended", "a b c", func(_ *v1alpha1.SyncSet, s syncs) { s["a"].Spec.Suspend = true }, "3 listed"},
		{"a keep replaces the template's mark", "a b c", func(_ *v1alpha1.SyncSet, s syncs) { s["a"].Annotations[v1alpha1.PruneAnnotation] = "keep" }, "3 listed"},
		{"somebody adds to a Sync", "a b c", func(_ *v1alpha1.SyncSet, s syncs) { s["a"].Labels["team"] = "x" }, "3 listed"},
		{"Syncs are not the set's", "a b", func(_ *v1alpha1.SyncSet, s syncs) { s["b"].Labels, s["c"].Labels = nil, nil }, "1 problems; 1 listed"},
		{"a pull request closes", "a b", func(set *v1alpha1.SyncSet, s syncs) {
			set.Spec.PullRequests, s["c"].Spec.Disposable = &v1alpha1.PullRequestItems{}, true
		}, "delete c; 2 listed"},
		{"a set of folders turns into one of pull requests", "a b", func(set *v1alpha1.SyncSet, _ syncs) {
			set.Spec.PullRequests = &v1alpha1.PullRequestItems{}
		}, "unlist c as true; 2 listed"},
	} {
		set := parseSet(t, template)
		expand := func(names string) Expansion {
			var items []Item
			for i, name := range strings.Fields(names) {
				items = append(items, PullRequest(i+1, name, ""))
			}
			return mustExpand(t, set, items...)
		}
		existing, x := expand("a b c").Syncs, expand(c.listed)
		if c.change != nil {
			c.change(set, existing)
		}
		if got := describe(Decide(set, x, existing)); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func describe(c Changes) (text string) {
	for format, syncs := range map[string][]*v1alpha1.Sync{"apply %s; ": c.Apply, "unlist %s as " + c.Mark + "; ": c.Unlist, "delete %s; ": c.Delete, "release %s; ": c.Release} {
		for _, sync := range syncs {
			text += fmt.Sprintf(format, sync.Name)
		}
	}
	if len(c.Problems) > 0 {
		text += fmt.Sprint(len(c.Problems), " problems; ")
	}
	return text + fmt.Sprint(c.Listed, " listed")
}
