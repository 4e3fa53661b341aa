package renders

import (
	"cmp"
	"slices"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/plan"
	"github.com/nave-gitops/nave/source/bundle"
	"github.com/nave-gitops/nave/source/render"
)

const (
	maxSkippedHooks = 10
	maxSkippedText  = 200
	maxChartText    = 100
)

// pack takes the digest of the input's chart, if that is pinned, and the input's last Output, if it has one.
// It needs e.mu.
func (e *entry) pack(sync string, in plan.Input, result render.Result, chartDigest string, last *plan.Output) (*plan.Output, error) {
	objects, err := analyse(result.Encoded, e.plain)
	if err != nil {
		return nil, err
	}
	e.plain = objects.plain
	parts, err := bundle.Encode(bundle.Text{Lines: objects.lines, Recipe: result.Recipe}, cmp.Or(last, &plan.Output{}).Parts...)
	if err != nil {
		return nil, err
	}
	var all v1alpha1.Render
	for _, r := range result.Releases {
		all.Charts = append(all.Charts, v1alpha1.ChartVersion{
			Name: status.Clip(r.Chart, maxChartText), Version: status.Clip(r.Version, maxChartText), AppVersion: status.Clip(r.AppVersion, maxChartText),
		})
	}
	if len(all.Charts) > 0 {
		all.Charts[0].Digest = chartDigest
	}
	return &plan.Output{
		Render: v1alpha1.Render{
			Input: in.Key, Path: in.Path, Bundle: bundle.Name(sync, parts[0]), Files: result.Files,
			Plain: result.Plain, Variables: slices.Concat(objects.uses, result.Variables), SkippedHooks: skipped(result.Skipped),
			Charts: plan.ChartsOf(all),
		},
		Parts: parts, Manifests: objects.manifests,
	}, nil
}

func skipped(hooks []string) *v1alpha1.SkippedHooks {
	if len(hooks) == 0 {
		return nil
	}
	s := &v1alpha1.SkippedHooks{Count: int32(len(hooks))}
	for _, hook := range hooks[:min(len(hooks), maxSkippedHooks)] {
		s.Hooks = append(s.Hooks, status.Clip(hook, maxSkippedText))
	}
	return s
}
