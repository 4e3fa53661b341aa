package render_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/render"
)

// hook takes the line of metadata that names it.
func hook(kind, naming, events string, weight int) string {
	return fmt.Sprintf("---\napiVersion: v1\nkind: %s\nmetadata:\n  %s\n  annotations:\n    helm.sh/hook: %s\n    helm.sh/hook-weight: %d\n",
		kind, naming, events, weight)
}

// annotated returns one annotation's values by the names of the objects that have it.
func annotated(result render.Result, key string) map[string]string {
	values := map[string]string{}
	for _, o := range result.Objects {
		if value, ok := o.GetAnnotations()[key]; ok {
			values[o.GetName()] = value
		}
	}
	return values
}

func wantAnnotated(t *testing.T, result render.Result, key string, want map[string]string) {
	t.Helper()
	if diff := cmp.Diff(want, annotated(result, key)); diff != "" {
		t.Errorf("%s (-want +got):\n%s", key, diff)
	}
}

func TestAHookWithAnUnknownEventIsSkippedAsByHelm(t *testing.T) {
	result := mustRender(t, chartOf(hook("Job", "name: old", "crd-install,pre-upgrade", 0)+
		hook("Job", "name: known", "pre-install,post-delete,pre-rollback,test-success", 0)).snapshot(), app)
	wantNames(t, result, "known")
	if diff := cmp.Diff([]string{"Job old (crd-install, pre-upgrade)"}, result.Skipped); diff != "" {
		t.Errorf("skipped (-want +got):\n%s", diff)
	}
}

func TestTheItemsOfAListThatIsAHookAreHooks(t *testing.T) {
	list := func(name, events string, weight int) string {
		return hook("List", "name: list", events, weight) + "items: [{apiVersion: batch/v1, kind: Job, metadata: {name: " + name + "}}]\n"
	}
	result := mustRender(t, chartOf(configMap("plain")+list("wipe", "pre-delete", 0)+
		list("second", "pre-install", 2)+list("first", "pre-install", 1)).snapshot(), app)
	wantNames(t, result, "plain", "first", "second")
	wantAnnotated(t, result, "helm.sh/hook-weight", map[string]string{"first": "1", "second": "2"})
	if diff := cmp.Diff([]string{"Job wipe (pre-delete)"}, result.Skipped); diff != "" {
		t.Errorf("skipped (-want +got):\n%s", diff)
	}
}

func TestTestsAreLeftOutOfEveryRenderAndDeleteHooksOutOfAPrint(t *testing.T) {
	tree := chartOf(configMap("kept") + "  annotations: {helm.sh/resource-policy: keep}\n" +
		hook("ServiceAccount", "name: account", "post-install, Pre-Install", -10) +
		hook("Pod", "name: clean", "pre-delete,post-rollback", 0) + hook("Pod", "name: check", "test", 0))
	printed, stored := mustRender(t, tree.snapshot(), app), standIn(t, tree, app)
	wantNames(t, printed, "account", "kept")
	wantAnnotated(t, printed, v1alpha1.PruneAnnotation, map[string]string{"kept": "keep"})
	wantNames(t, stored, "account", "kept", "clean")
	wantField(t, stored.Objects[2], "default/release-name/shop", v1alpha1.HelmReleaseField)
	want := [][]string{{"Pod check (test)", "Pod clean (pre-delete, post-rollback)"}, {"Pod check (test)"}}
	if diff := cmp.Diff(want, [][]string{printed.Skipped, stored.Skipped}); diff != "" {
		t.Errorf("skipped (-want +got):\n%s", diff)
	}
}

func TestAHookWithoutANameGetsALastingOne(t *testing.T) {
	tree := chartOf(hook("Job", "generateName: a-", "pre-install", 0)).snapshot()
	result := mustRender(t, tree, app)
	if got := strings.Join(names(result), " "); !regexp.MustCompile(`^a-\w{6}$`).MatchString(got) {
		t.Errorf("the hook is named %s", got)
	}
	wantObjects(t, mustRender(t, tree, app).Objects, result.Objects)
}

func TestAHookMayHaveTheNameOfAnotherObject(t *testing.T) {
	tree := chartOf(hook("ConfigMap", "name: a", "pre-install", 0) + "data: {shown: install}\n" +
		hook("ConfigMap", "name: a", "pre-upgrade", 0) + "data: {shown: upgrade}\n---\n" + showing("a", `"lasting"`))
	result := mustRender(t, tree.snapshot(), app)
	wantNames(t, result, "a", "a", "a")
	wantShown(t, result, "lasting", "install", "upgrade")
}
