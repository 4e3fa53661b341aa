package plan

import (
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/source/bundle"
)

// Output is a finished render. It is shared, and must not be changed.
type Output struct {
	Render v1alpha1.Render
	Parts  []v1alpha1.BundleSpec
	// Manifests lists the objects, with their variables unresolved.
	Manifests
}

// Objects returns a fresh copy of the objects.
func (o *Output) Objects() ([]*unstructured.Unstructured, error) {
	content, err := o.Content()
	return content.Objects, err
}

// Content returns a fresh copy of all that its Bundle holds.
func (o *Output) Content() (bundle.Content, error) {
	return bundle.ReadParts(o.Render.Bundle, bundle.PartsIn(o.Parts))
}

// A Result is what a Job gave.
type Result struct {
	Job
	// Output is nil if Err says why there is none.
	Output *Output
	Err    error
	// SecretValues is the keyed digest of what helm.valuesFrom gives now.
	SecretValues string
	// Refusal, if set, says why the Output cannot be released.
	Refusal status.Verdict
	// Recheck is when the range or the signature of its chart is looked at again, or zero.
	Recheck time.Time
}

// A Proposal is what a commit makes of a Sync's releases.
type Proposal struct {
	// Release should be the newest: see NextRelease.
	Release  *v1alpha1.SyncReleaseSpec
	Failures Failures
	// Whole says that no render has failed.
	Whole bool
}

// Propose turns the results of the jobs into a release. A failure concerns only its own clusters.
func (w Snapshot) Propose(commit Commit, results []Result) Proposal {
	p := Proposal{Failures: Failures{}, Whole: true}
	var inputs []string
	rendered := map[string]v1alpha1.Render{}
	for _, r := range results {
		inputs = append(inputs, r.Input.Key)
		switch {
		case r.Err != nil:
			p.fail(r.Job, status.False(v1alpha1.ReasonRenderFailed, r.Err.Error()))
		case r.Refusal.IsFalse():
			p.fail(r.Job, r.Refusal)
		default:
			render := r.Output.Render
			render.SecretValues = r.SecretValues
			rendered[r.Input.Key] = render
		}
	}
	p.Release = NextRelease(w.Release, w.Sync, commit, inputs, rendered)
	return p
}

func (p *Proposal) fail(job Job, why status.Verdict) {
	p.Whole = false
	for _, cluster := range job.Clusters {
		p.Failures[cluster.Name] = why
	}
}

// ProposeWithoutFiles is Propose for a commit that cannot be had, for the reason why. Settings still reach the clusters.
// It fails those for which the release has nothing, or may not have what the commit gives.
func (w Snapshot) ProposeWithoutFiles(commit Commit, jobs []Job, why status.Verdict) Proposal {
	inputs := make([]string, len(jobs))
	for i, job := range jobs {
		inputs[i] = job.Input.Key
	}
	p := Proposal{Release: NextRelease(w.Release, w.Sync, commit, inputs, nil), Failures: Failures{}}
	for _, job := range jobs {
		if p.Release == nil || !commit.Released || len(rendersOf(p.Release, job.Input.Key)) == 0 {
			p.fail(job, why)
		}
	}
	maps.Copy(p.Failures, w.RecordedFailures())
	return p
}

// RecordedFailures returns the renders that failed when they were last tried. They stand until they are tried again.
func (w Snapshot) RecordedFailures() Failures {
	failures := Failures{}
	for _, targets := range []map[string]*v1alpha1.SyncTarget{w.Targets, w.Placeholders} {
		for name, target := range targets {
			if last := target.Spec.Decision; last.Reason == v1alpha1.ReasonRenderFailed {
				failures[name] = status.Decided(last)
			}
		}
	}
	return failures
}
