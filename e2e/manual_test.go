package e2e

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/nave-gitops/nave/e2e/internal/harness"
)

var yamlExample = regexp.MustCompile("(?ms)^```yaml\n(.*?)^```")

// exampleBases complete the examples that show only some fields of a kind.
var exampleBases = map[string]string{
	"GitSource": `{"apiVersion": "nave.dev/v1alpha1", "spec": {"url": "https://git.example.com/fleet.git"}}`,
	"OCISource": `{"apiVersion": "nave.dev/v1alpha1", "spec": {"url": "oci://registry.example.com/fleet"}}`,
	"Sync":      `{"apiVersion": "nave.dev/v1alpha1", "spec": {"sourceRef": {"name": "fleet"}, "clusterSelector": {}}}`,
}

func TestTheHubAcceptsEveryExampleInTheManual(t *testing.T) {
	f := harness.Shared(t)
	var manifests []string
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/*/*.md"} {
		pages, _ := filepath.Glob(filepath.Join(harness.Root, pattern))
		for _, page := range pages {
			for _, block := range yamlExample.FindAllSubmatch(readShipped(t, page), -1) {
				for document := range strings.SplitSeq(string(block[1]), "---\n") {
					manifest, err := completeExample(document, f.NewName())
					if err != nil {
						t.Errorf("%s: %v in:\n%s", page, err, document)
					}
					manifests = append(manifests, manifest)
				}
			}
		}
	}
	f.Hub.KubectlWith(strings.Join(manifests, "\n"), "create", "--dry-run=server", "--validate=strict", "-f", "-").
		OK("sync.nave.dev/", "gitsource.nave.dev/", "spokecluster.nave.dev/", "tenant.nave.dev/")
}

// completeExample returns an example as JSON that the hub can judge, or "" for a kustomization, which it checks itself.
func completeExample(document, name string) (string, error) {
	var obj unstructured.Unstructured
	if err := yaml.UnmarshalStrict([]byte(document), &obj); err != nil {
		return "", err
	}
	if obj.GetKind() == types.KustomizationKind {
		return "", yaml.UnmarshalStrict([]byte(document), &types.Kustomization{})
	}
	obj.SetName(name)
	obj.SetNamespace(harness.Namespace)
	manifest, err := obj.MarshalJSON()
	if err == nil && obj.GetAPIVersion() == "" {
		manifest, err = jsonpatch.MergePatch([]byte(exampleBases[obj.GetKind()]), manifest)
	}
	return string(manifest), err
}
