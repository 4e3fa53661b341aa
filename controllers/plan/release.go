package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/nave-gitops/nave/api/digest"
	"github.com/nave-gitops/nave/api/v1alpha1"
)

// errNotRendered means that a release has no Bundle for a cluster.
var errNotRendered = errors.New("nothing has been rendered for this cluster")

// Commit is the commit that was rendered.
type Commit struct {
	Revision, Subject, Author string
	// Source is a digest of its repository and branch.
	Source string
	// Parent and Previous are as in a SyncRelease.
	Parent, Previous string
	// Released says that the newest release is known to hold what it gives.
	Released bool
}

// NextRelease returns the release that should be the newest: latest itself, a
// copy with other inputs and the same number, or its successor. Inputs are the
// keys in use, and rendered holds those that could be rendered; each of the
// others keeps the Bundle that it had.
func NextRelease(
	latest *v1alpha1.SyncReleaseSpec, sync *v1alpha1.Sync, commit Commit,
	inputs []string, rendered map[string]v1alpha1.Render,
) *v1alpha1.SyncReleaseSpec {
	var prev v1alpha1.SyncReleaseSpec
	if latest != nil {
		prev = *latest
	}
	changed := latest == nil || !equality.Semantic.DeepEqual(prev.Template, sync.Spec.Template)
	var renders []v1alpha1.Render
	for _, input := range inputs {
		if now, ok := rendered[input]; ok {
			changed = changed || slices.ContainsFunc(rendersOf(&prev, input), func(before v1alpha1.Render) bool {
				return before.Bundle != now.Bundle || before.SecretValues != now.SecretValues
			})
			renders = append(renders, now)
		} else {
			renders = append(renders, rendersOf(&prev, input)...)
		}
	}
	slices.SortFunc(renders, func(a, b v1alpha1.Render) int { return cmp.Compare(a.Input, b.Input) })
	renders = slices.CompactFunc(renders, func(a, b v1alpha1.Render) bool { return a.Input == b.Input })
	switch {
	case len(renders) == 0:
		return latest
	case changed:
		next := &v1alpha1.SyncReleaseSpec{
			SyncName: sync.Name, Number: prev.Number + 1, Revision: commit.Revision, Subject: commit.Subject, Author: commit.Author,
			Source: commit.Source, Parent: commit.Parent, Previous: commit.Previous,
			Template: sync.Spec.Template, Renders: renders,
		}
		// Without a commit, the chart is what tells one release from another.
		if charts := ChartsOf(renders...); commit.Revision == "" && len(charts) > 0 {
			next.Subject = charts[0].String()
		}
		if sync.Spec.Rollout != nil {
			next.Progress = &v1alpha1.ReleaseProgress{}
		}
		return next
	// Without Git, an input that is dropped could not be had again.
	case len(rendered) == 0, equality.Semantic.DeepEqual(prev.Renders, renders) && prev.Source == commit.Source:
		return latest
	}
	prev.Renders, prev.Source = renders, commit.Source
	return &prev
}

func rendersOf(release *v1alpha1.SyncReleaseSpec, key string) []v1alpha1.Render {
	return slices.DeleteFunc(slices.Clone(release.Renders), func(r v1alpha1.Render) bool { return !serves(r, key) })
}

// maxCharts is the limit of the lists of charts.
const maxCharts = 10

// ChartsOf returns the first of the distinct charts of some renders.
func ChartsOf(renders ...v1alpha1.Render) (charts []v1alpha1.ChartVersion) {
	for _, r := range renders {
		charts = append(charts, r.Charts...)
	}
	slices.SortFunc(charts, func(a, b v1alpha1.ChartVersion) int { return cmp.Compare(a.String(), b.String()) })
	charts = slices.Compact(charts)
	return charts[:min(len(charts), maxCharts)]
}

// ContentFor returns what a release, which may be nil, gives a cluster.
func ContentFor(release *v1alpha1.SyncReleaseSpec, cluster *v1alpha1.SpokeCluster) (v1alpha1.Content, error) {
	o, err := releaseContentOf(release, cluster)
	return o.Content, err
}

// releaseContent is what a release gives a cluster.
type releaseContent struct {
	v1alpha1.Content
	skipped *v1alpha1.SkippedHooks
	origin  string
}

func releaseContentOf(release *v1alpha1.SyncReleaseSpec, cluster *v1alpha1.SpokeCluster) (releaseContent, error) {
	if release == nil {
		return releaseContent{}, errNotRendered
	}
	in, err := InputFor(release.Template, cluster)
	if err != nil {
		return releaseContent{}, err
	}
	i := RenderFor(release, in, cluster)
	if i < 0 {
		return releaseContent{}, errNotRendered
	}
	rendered := release.Renders[i]
	values, err := in.Values.Select(rendered.Variables)
	if err != nil {
		return releaseContent{}, err
	}
	objects := v1alpha1.Objects{Bundle: rendered.Bundle, Vars: values, Plain: rendered.Plain, SecretValues: rendered.SecretValues}
	content := v1alpha1.Content{Objects: objects, Settings: release.Template.Settings}
	if release.Template.CreateNamespace {
		content.CreateNamespace = in.namespace()
	}
	return releaseContent{content, rendered.SkippedHooks, originOf(release, in)}, nil
}

// OriginFor returns SyncTargetSpec.Origin for what a release gives a cluster.
func OriginFor(release *v1alpha1.SyncReleaseSpec, cluster *v1alpha1.SpokeCluster) string {
	o, _ := releaseContentOf(release, cluster) // What gives nothing has no origin.
	return o.origin
}

func originOf(release *v1alpha1.SyncReleaseSpec, in Input) string {
	parts := []string{release.Source, in.Path, in.namespace()}
	if in.Helm != nil && in.Helm.Chart != nil {
		parts = append(parts, in.Helm.Chart.URL, in.Helm.Chart.Name)
	}
	return digest.Of(parts)
}

// SourceOf returns Commit.Source for the artifacts of a source, which may be nil.
// A tag or a pinned commit moves with every release, so it is no part of that.
func SourceOf(source v1alpha1.Source) string {
	switch source := source.(type) {
	case *v1alpha1.GitSource:
		return digest.Of([]string{source.Spec.URL, cmp.Or(source.Spec.Ref, &v1alpha1.GitRef{}).Branch})
	case *v1alpha1.OCISource:
		return digest.Of([]string{source.Spec.URL})
	}
	return ""
}

// ReleaseName returns the name of a SyncRelease.
func ReleaseName(release *v1alpha1.SyncReleaseSpec) string {
	return fmt.Sprintf("%s-%d", release.SyncName, release.Number)
}

// TargetName returns the name of a SyncTarget. The digest tells the Sync "a-b"
// on the cluster "c" from "a" on "b-c".
func TargetName(sync, cluster string) string {
	return sync + "-" + cluster + "-" + digest.Of([]string{sync, cluster})[:8]
}
