package importer

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
)

func TestEveryFieldThatIsNotReadIsReported(t *testing.T) {
	var report Report
	s := report.Subject(&unstructured.Unstructured{Object: parse(t, `
kind: App
metadata: {name: shop}
spec: {path: a, depth: text, retry: {limit: 3, backoff: 1}, items: [{name: a, later: 1}, {later: 2}], unset: "", wait: false}
`)})
	if path, depth := s.Spec.At("path").Text(), Read[int](s.Spec.At("depth")); path != "a" || depth != 0 {
		t.Errorf("read %q and %d", path, depth)
	}
	s.Spec.At("items").Items()[0].At("name").Skip()
	s.LoseUnread(Losses{"retry": Minor("no limit")})

	const unknown = ": Nave does not know this field, or not with such a value\n      App shop\n"
	want := "\n" + headings[suspended] + ":\n  depth" + unknown + "  items.later" + unknown + "\n" + headings[differs] + ":\n  retry: no limit\n      App shop"
	if got := strings.Join(report.Notes(), "\n"); got != want || s.Transferable() {
		t.Errorf("got%s\nwant%s", got, want)
	}
}

func TestNoTwoObjectsGetOneName(t *testing.T) {
	n, long := names{suffix: "-eu", taken: sets.New[Ref]()}, strings.Repeat("a", 70)
	for _, c := range []struct{ namespace, name, want string }{
		{"shop", "web", "web-eu"},
		{"mail", "web", "mail-web-eu"},
		{"mail", "web", "mail-web-2-eu"},
		{"", "My App", "my-app-eu"},
		{"", long, long[:60] + "-eu"},
		{"", long, long[:58] + "-2-eu"},
	} {
		if got := n.claim("Sync", "hub", Ref{Namespace: c.namespace, Name: c.name}); got != c.want {
			t.Errorf("%s/%s is named %s, want %s", c.namespace, c.name, got, c.want)
		}
	}
}
