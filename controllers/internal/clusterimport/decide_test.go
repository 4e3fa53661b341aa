package clusterimport

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func member(t *testing.T, kind, namespace, rest string) unstructured.Unstructured {
	t.Helper()
	var obj unstructured.Unstructured
	text := fmt.Sprintf("{apiVersion: example.com/v1, kind: %s, metadata: {namespace: %s, name: eu, labels: {env: prod, team: a}}, %s}", kind, namespace, rest)
	if err := yaml.Unmarshal([]byte(text), &obj); err != nil {
		t.Fatal(err)
	}
	return obj
}

func importOf(from v1alpha1.ImportSource) *v1alpha1.ClusterImport {
	return &v1alpha1.ClusterImport{ObjectMeta: metav1.ObjectMeta{Name: "fleet"}, Spec: v1alpha1.ClusterImportSpec{
		From: from, CopyLabels: []string{"env"}, Labels: map[string]string{"origin": "import"}, Grace: &metav1.Duration{Duration: 10 * time.Minute},
	}}
}

func TestAListChangesOnlyWhatItsImportHasMade(t *testing.T) {
	imp, eu := importOf(v1alpha1.FromClusterAPI), member(t, "Cluster", "a", "")
	registered := func(change func(*v1alpha1.SpokeCluster)) []v1alpha1.SpokeCluster {
		spoke := decide(imp, []unstructured.Unstructured{eu}, nil, noon).apply[0]
		change(spoke)
		return []v1alpha1.SpokeCluster{*spoke}
	}
	asMade := func(*v1alpha1.SpokeCluster) {}
	vanished := func(ago time.Duration) func(*v1alpha1.SpokeCluster) {
		return func(s *v1alpha1.SpokeCluster) {
			s.Annotations[v1alpha1.VanishedAnnotation] = noon.Add(-ago).Format(time.RFC3339)
		}
	}
	byHand := func(s *v1alpha1.SpokeCluster) { delete(s.Labels, v1alpha1.ImportLabel) }
	listed, twin := []unstructured.Unstructured{eu}, member(t, "Cluster", "b", "")
	for name, c := range map[string]struct {
		members []unstructured.Unstructured
		spokes  []v1alpha1.SpokeCluster
		want    string
	}{
		"new":                    {listed, nil, "apply"},
		"as it was":              {listed, registered(asMade), ""},
		"with a label by hand":   {listed, registered(func(s *v1alpha1.SpokeCluster) { s.Labels["tier"] = "1" }), ""},
		"with an edited label":   {listed, registered(func(s *v1alpha1.SpokeCluster) { s.Labels["env"] = "dev" }), "apply"},
		"registered by hand":     {listed, registered(byHand), "problem"},
		"another import's":       {listed, registered(func(s *v1alpha1.SpokeCluster) { s.Labels[v1alpha1.ImportLabel] = "other" }), "problem"},
		"twice by one name":      {[]unstructured.Unstructured{twin, eu}, nil, "apply problem"},
		"replaced by a namesake": {[]unstructured.Unstructured{twin}, registered(asMade), "mark vanished problem"},
		"just vanished":          {nil, registered(asMade), "mark vanished"},
		"within its grace":       {nil, registered(vanished(9 * time.Minute)), "vanished"},
		"past its grace":         {nil, registered(vanished(10 * time.Minute)), "remove"},
		"back within its grace":  {listed, registered(vanished(time.Hour)), "apply"},
		"gone, but kept by hand": {nil, registered(byHand), ""},
	} {
		d := decide(imp, c.members, c.spokes, noon)
		got := strings.Repeat("apply ", len(d.apply)) + strings.Repeat("mark ", len(d.mark)) + strings.Repeat("vanished ", len(d.vanished)) +
			strings.Repeat("remove ", len(d.remove)) + strings.Repeat("problem ", len(d.problems))
		if strings.TrimSpace(got) != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAClusterThatIsListedAgainWithAProblemGetsItsWholeGraceNextTime(t *testing.T) {
	imp := importOf(v1alpha1.FromClusterProfile)
	reachable := member(t, "ClusterProfile", "a", `status: {accessProviders: [{name: gke, cluster: {server: "https://eu"}}]}`)
	spoke := decide(imp, []unstructured.Unstructured{reachable}, nil, noon).apply[0]
	spoke.Annotations[v1alpha1.VanishedAnnotation] = noon.Format(time.RFC3339)
	d := decide(imp, []unstructured.Unstructured{member(t, "ClusterProfile", "a", "")}, []v1alpha1.SpokeCluster{*spoke}, noon)
	if len(d.unmark) != 1 || len(d.problems) != 1 || len(d.remove) > 0 {
		t.Errorf("got %+v", d)
	}
}

func TestAnAccessProviderGetsABuiltInIdentityOrNone(t *testing.T) {
	const eksServer = "https://0123.gr7.eu-west-1.eks.amazonaws.com"
	for _, c := range []struct {
		providers []string
		chosen    map[string]v1alpha1.IdentityKind
		want      string
	}{
		{[]string{"secretreader", "google"}, nil, `{"gcp":{}}`},
		{[]string{"eks"}, nil, `{"aws":{"clusterName":"eu","region":"eu-west-1"}}`},
		{[]string{"aks"}, nil, `{"azure":{}}`},
		{[]string{"google", "ocm"}, map[string]v1alpha1.IdentityKind{"ocm": v1alpha1.IdentityServiceAccount}, `{"serviceAccountToken":{}}`},
		{[]string{"secretreader"}, nil, `no identity goes with its access providers ["secretreader"]`},
		{nil, nil, "no accessProviders yet"},
	} {
		var status strings.Builder
		for _, name := range c.providers {
			fmt.Fprintf(&status, "{name: %s, cluster: {server: %q}},", name, eksServer)
		}
		endpoint, err := endpointOf(new(member(t, "ClusterProfile", "a", "status: {accessProviders: ["+status.String()+"]}")), c.chosen)
		got := []byte(fmt.Sprint(err))
		if err == nil {
			got, _ = json.Marshal(endpoint.Identity)
		}
		if !strings.Contains(string(got), c.want) {
			t.Errorf("%v: got %s, want %s", c.providers, got, c.want)
		}
	}
}
