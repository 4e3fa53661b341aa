package spokecluster

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

func TestWhichClusterASpokeClusterAccepts(t *testing.T) {
	const savedA = `{"name":"eu-1","id":"a","server":"https://a"}`
	type cluster = v1alpha1.KnownCluster
	a, b := cluster{ID: "a", Server: "https://a"}, cluster{ID: "b", Server: "https://b"}
	rebuilt := cluster{ID: "c", Server: a.Server}
	for name, test := range map[string]struct {
		status, found   cluster
		saved, accepted string
		want            bool
	}{
		"the first":                       {found: a, want: true},
		"the same":                        {status: a, found: a, want: true},
		"the same at a new address":       {status: a, found: cluster{ID: "a", Server: "local"}, want: true},
		"a rebuild":                       {status: a, found: rebuilt, want: true},
		"another":                         {status: a, found: b},
		"another that was accepted":       {status: a, found: b, accepted: "b", want: true},
		"another than the accepted":       {status: a, found: b, accepted: "c"},
		"the same, with no address known": {status: cluster{ID: "a"}, found: a, want: true},
		"another, with no address known":  {status: cluster{ID: "a"}, found: rebuilt},
		"another after a restore":         {saved: savedA, found: b},
		"a rebuild after a restore":       {saved: savedA, found: rebuilt, want: true},
		"the status outranks the copy":    {saved: savedA, status: b, found: a},
		"a copied manifest":               {saved: `{"name":"eu-2","id":"a"}`, found: b, want: true},
	} {
		spoke := &v1alpha1.SpokeCluster{
			ObjectMeta: metav1.ObjectMeta{Name: "eu-1", Annotations: map[string]string{
				v1alpha1.KnownClusterAnnotation: test.saved, v1alpha1.AcceptClusterAnnotation: test.accepted,
			}},
			Status: v1alpha1.SpokeClusterStatus{ID: test.status.ID, Server: test.status.Server},
		}
		if got := accepts(spoke, test.found); got != test.want {
			t.Errorf("%s: got %t, want %t", name, got, test.want)
		}
	}
}
