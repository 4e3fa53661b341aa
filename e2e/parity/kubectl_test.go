package parity

import (
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// kubectl is the reference for kustomizations and plain folders.
type kubectl struct {
	repo      string
	kustomize bool
	cluster   *cluster
	applied   []*unstructured.Unstructured
}

// A folder has neither hooks nor random values.
func (*kubectl) preview(step) []*unstructured.Unstructured { return nil }
func (*kubectl) release() release                          { return release{} }

func (k *kubectl) perform(s step) {
	c := k.cluster
	c.t.Helper()
	var applied []*unstructured.Unstructured
	if s != removal {
		dir := filepath.Join(k.repo, entryDir)
		args := []string{"apply", "--output=json", "--recursive", "--filename", dir}
		if k.kustomize {
			args = []string{"apply", "--output=json", "--kustomize", dir}
		}
		applied = parseManifests(c.t, c.Kubectl(args...).OK().Stdout)
	}
	// The pruning of kubectl apply would need labels that the manifests lack.
	var stale []string
	for _, old := range k.applied {
		if !slices.ContainsFunc(applied, func(obj *unstructured.Unstructured) bool { return obj.GetUID() == old.GetUID() }) {
			stale = append(stale, toYAML(c.t, old.Object))
		}
	}
	if len(stale) > 0 {
		c.KubectlWith(strings.Join(stale, "---\n"), "delete", "--ignore-not-found", "--wait=false", "--filename=-").OK()
	}
	k.applied = applied
}
