// Package build runs kustomize and Helm on files that it asks for one by one.
//
// A render has three steps. Loading follows every reference and renders the charts, which gives a project.
// That keeps kustomize from fetching anything, and finds most faults while their file and line are known.
// Then kustomize builds the project, whole or in parts, unless that is a bare chart. Last, the objects are checked and annotated.
//
// Run changes global state, and kustomize may exit: calls need a process of their
// own, and must not overlap.
package build

import (
	"cmp"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/render/answers"
	"github.com/nave-gitops/nave/source/render/internal/divide"
	"github.com/nave-gitops/nave/source/render/internal/memo"
	"github.com/nave-gitops/nave/source/render/internal/tree"
)

// A Job is one render. Bundles store its JSON.
type Job struct {
	Path      string           `json:"path"`
	Exclude   []string         `json:"exclude,omitempty"`
	Namespace string           `json:"namespace,omitempty"`
	Patches   []v1alpha1.Patch `json:"patches,omitempty"`
	Images    []v1alpha1.Image `json:"images,omitempty"`

	Components       []string `json:"components,omitempty"`
	DefaultNamespace string   `json:"defaultNamespace,omitempty"`
	OwnNamespace     string   `json:"ownNamespace,omitempty"`

	Helm        *v1alpha1.Helm `json:"helm,omitempty"`
	ReleaseName string         `json:"releaseName,omitempty"`
	// Literal is that of the Needs of its render with stand-in answers.
	Literal []string `json:"literal,omitempty"`

	Mode    Mode            `json:"-"`
	Cluster answers.Cluster `json:"-"`

	FileBytes int64 `json:"-"`
	Objects   int   `json:"-"`
}

// Output is a finished render.
type Output struct {
	Objects [][]byte // JSON
	Plain   bool
	Skipped []string

	Releases  []answers.Release
	Questions answers.Questions
	Needs     Needs
	Encrypted [][]byte
	// Failure says why the render fails with stand-in answers, if it may succeed with a cluster's.
	Failure string
}

// Ask answers the first of some queries, and as many of the next as it likes.
type Ask func(...tree.Query) []tree.Answer

// Memory lets a render skip what an earlier one has done. It has no effect on the outcome. The zero Memory is empty.
type Memory struct {
	files     memo.Table[knownFile]
	manifests memo.Table[parsedManifest]
	documents divide.Memory
	parts     memo.Table[objects]
}

// Run renders a Job. Every error is the fault of the Job or of its files.
func Run(job Job, ask Ask, memory *Memory) (Output, error) {
	p, err := load(job, newRepository(ask, job.FileBytes, memory))
	if err != nil {
		return Output{}, err
	}
	var failure error
	for _, r := range p.releases {
		failure = cmp.Or(failure, r.failure)
	}
	built, err := build(p, split(p, divide.Defaults))
	// A patch may be for an object that a chart leaves out for lack of an answer.
	if asked := p.questions(); err != nil && (job.Mode != StandIn || failure == nil && !asked.CanFail() && !asked.Operation) {
		return Output{}, err
	}
	out := Output{Plain: p.plain}
	if failure = cmp.Or(failure, err); failure != nil {
		out.Failure = failure.Error()
	}
	if len(p.releases)+len(p.repo.site.variables.noted) == 0 {
		out.Objects = built.encoded()
		return out, nil
	}
	p.noteMentions(job)
	return finish(p, built, out)
}

// noteMentions covers the objects that only a cluster's answers bring about, and the patches for those.
func (p project) noteMentions(job Job) {
	if job.Mode != StandIn || !p.questions().Any() {
		return
	}
	for _, content := range p.contents {
		p.repo.site.variables.mention(string(content))
	}
	p.repo.site.variables.mention(string(p.overlay.text))
}

// build returns a project's objects. Without parts, it builds the project whole.
func build(p project, parts []divide.Part) (built objects, err error) {
	switch {
	case len(p.releases) == 1 && p.releases[0].bare != nil:
		built, err = buildBare(p, p.releases[0])
	case len(parts) > 0:
		built, err = buildParts(p, parts)
	default:
		built, err = kustomize(p, divide.Part{})
	}
	if err != nil {
		return nil, err
	}
	if built, err = p.namespaces.apply(built); err != nil {
		return nil, err
	}
	if err := cmp.Or(checkCount(p.root, len(built), p.maxObjects), built.checkDistinct(p)); err != nil {
		return nil, err
	}
	return attachEncrypted(p, built)
}

func checkCount(at position, objects, limit int) error {
	if objects > limit {
		return at.errorf("has more than %d objects (--max-render-objects)", limit)
	}
	return nil
}
