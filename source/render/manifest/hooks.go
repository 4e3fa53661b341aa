package manifest

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/nave-gitops/nave/api/hook"
	"github.com/nave-gitops/nave/api/stage"
)

// nameHook gives a hook that has only a generateName a name by which it is found again, and reports whether it did.
// Argo CD makes such a Job anew for each run, and Nave replaces it.
func nameHook(root *yaml.Node) bool {
	metadata := Field(root, "metadata")
	annotations, stem := Field(metadata, "annotations"), Text(metadata, "generateName")
	events := Text(annotations, stage.ArgoHook) + Text(annotations, hook.Annotation)
	if stem == "" || events == "" || Field(metadata, "name") != nil {
		return false
	}
	i := slices.Index(metadata.Content, Field(metadata, "generateName"))
	if i < 1 {
		return false // It comes from an alias.
	}
	metadata.Content[i-1] = &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: "name"}
	metadata.Content[i] = &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: hook.LastingName(stem, events+Text(annotations, stage.ArgoWave))}
	return true
}
