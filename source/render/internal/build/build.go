// Package build runs kustomize and Helm on files that it asks for one by one.
//
// A render has three steps. Loading follows every reference and renders the charts, which gives a project.
// That keeps kustomize from fetching anything, and finds most faults while their file and line are known.
// Then kustomize builds the project, whole or in parts. Last, the objects are checked and annotated.
//
// Run changes global state, and kustomize may exit: calls need a process of their
// own, and must not overlap.
package build

import (
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/render/internal/divide"
	"github.com/nave-gitops/nave/source/render/internal/tree"
)

// A Job is one render.
type Job struct {
	Path      string
	Exclude   []string
	Namespace string
	Patches   []v1alpha1.Patch
	Images    []v1alpha1.Image

	Helm        *v1alpha1.Helm
	ReleaseName string
	KubeVersion string

	FileBytes int64
	Objects   int
}

// Output is a finished render.
type Output struct {
	Objects         [][]byte // JSON
	Plain           bool
	UsesKubeVersion bool
	Skipped         []string
}

// Run renders a Job. Every error is the fault of the Job or of its files.
func Run(job Job, ask func(tree.Query) tree.Answer) (Output, error) {
	p, err := load(job, newRepository(ask, job.FileBytes))
	if err != nil {
		return Output{}, err
	}
	objects, err := build(p, split(p, divide.Defaults))
	if err == nil && len(p.releases) > 0 {
		objects, err = annotateReleases(p, objects)
	}
	if err != nil {
		return Output{}, err
	}
	out := Output{Objects: objects, Plain: p.plain}
	for _, r := range p.releases {
		out.UsesKubeVersion = out.UsesKubeVersion || r.usesKubeVersion
		out.Skipped = append(out.Skipped, r.skippedHooks...)
	}
	return out, nil
}

// build returns a project's objects as JSON. Without parts, it builds the project whole.
func build(p project, parts []divide.Part) ([][]byte, error) {
	built, err := kustomize(p, parts)
	if err != nil {
		return nil, err
	}
	if err := checkCount(p.root, len(built), p.maxObjects); err != nil {
		return nil, err
	}
	objects, err := encodeObjects(built, p.declarations, p.root)
	if err != nil {
		return nil, err
	}
	return attachEncrypted(p, built, objects)
}

func checkCount(at position, objects, limit int) error {
	if objects > limit {
		return at.errorf("has more than %d objects (--max-render-objects)", limit)
	}
	return nil
}
