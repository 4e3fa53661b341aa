package build

import (
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/nave-gitops/nave/api/hook"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/render/answers"
	"github.com/nave-gitops/nave/source/render/internal/chart"
	"github.com/nave-gitops/nave/source/vars"
)

// questions returns what the project's charts have asked.
func (p project) questions() (all answers.Questions) {
	for _, r := range p.releases {
		all.Add(r.questions)
	}
	return all
}

// finish completes the output of a project that has charts, or generators with variables.
// Only after kustomize is it known which objects are hooks, and which keep their placeholders.
func finish(p project, built objects, out Output) (Output, error) {
	site := p.repo.site
	objects, keys, err := decodeReleases(built, site.mode)
	if err != nil {
		return Output{}, err
	}
	out.Questions, out.Encrypted = p.questions(), site.encrypted
	out.Questions.Hooks = slices.ContainsFunc(objects, func(o *unstructured.Unstructured) bool {
		return keys[o] != "" && hook.Of(o.GetAnnotations()).Is()
	})
	for _, r := range p.releases {
		out.Releases, out.Skipped = append(out.Releases, r.Release), append(out.Skipped, r.skippedHooks...)
	}
	if site.mode == StandIn {
		if out.Needs, out.Questions.Variables, err = site.variables.needs(objects); err != nil {
			return Output{}, err
		}
		if !out.Questions.Any() && out.Failure != "" {
			return Output{}, errors.New(out.Failure) // No cluster would get to render it.
		}
	}
	for _, o := range objects {
		switch key := keys[o]; {
		case key == "":
		case site.mode == Template && !isDelivered(o):
			out.Skipped = append(out.Skipped, chart.Describe(o))
			continue
		case site.mode == Delivery, site.mode == StandIn && out.Questions.Any():
			o.Object[v1alpha1.HelmReleaseField] = key
		}
		if len(site.verbatim) > 0 && !vars.Exempt(o) {
			o.Object = mapFields(o.Object, site.escapeVerbatim)
		}
		data, err := json.Marshal(o.Object)
		if err != nil {
			return Output{}, err
		}
		out.Objects = append(out.Objects, data)
	}
	return out, nil
}

// isDelivered reports whether an install or an upgrade applies an object.
func isDelivered(o *unstructured.Unstructured) bool {
	h := hook.Of(o.GetAnnotations())
	return !h.Is() || h.On(hook.PreInstall, hook.PostInstall, hook.PreUpgrade, hook.PostUpgrade)
}

// decodeReleases decodes all objects but the skipped hooks, and returns the key of each one's release.
func decodeReleases(built objects, mode Mode) (objects []*unstructured.Unstructured, keys map[*unstructured.Unstructured]string, _ error) {
	keys = map[*unstructured.Unstructured]string{}
	for _, b := range built {
		o := &unstructured.Unstructured{Object: b.decoded}
		if b.decoded == nil {
			if err := json.Unmarshal(b.json, &o.Object); err != nil {
				return nil, nil, err
			}
		}
		_, skipped := o.Object[skippedHookField]
		_, late := o.Object[lateHookField]
		if skipped || late && !hook.Of(o.GetAnnotations()).Is() {
			continue
		}
		delete(o.Object, lateHookField)
		objects = append(objects, o)
		annotations := o.GetAnnotations()
		if keys[o] = annotations[releaseAnnotation]; keys[o] == "" {
			continue
		}
		if delete(annotations, releaseAnnotation); len(annotations) == 0 {
			annotations = nil
		}
		o.SetAnnotations(annotations)
		if chart.Finish(o, mode != Template) {
			delete(keys, o)
		}
	}
	return objects, keys, nil
}
