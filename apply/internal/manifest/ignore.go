package manifest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/internal/fields"
)

// CheckIgnoreRules says why rules cannot be used, if so.
func CheckIgnoreRules(rules []v1alpha1.IgnoreRule) error {
	for n, rule := range rules {
		if _, err := compile(rule.Target); err != nil {
			return fmt.Errorf("drift.ignore[%d].target: %w", n, err)
		}
		for _, path := range rule.Paths {
			p := fields.ParsePointer(path)
			partial := func(token string) bool { return token != "*" && strings.Contains(token, "*") }
			if p[0] == "*" || slices.ContainsFunc(p, partial) {
				return fmt.Errorf("drift.ignore[%d].paths: in %q, a * must be a whole step, and not the first", n, path)
			}
		}
	}
	return nil
}

func linkIgnored(manifests []*Manifest, objects []*unstructured.Unstructured, rules []v1alpha1.IgnoreRule) error {
	for n, rule := range rules {
		matches, err := compile(rule.Target)
		if err != nil {
			return fmt.Errorf("drift.ignore[%d].target: %w", n, err)
		}
		for i, m := range manifests {
			if objects[i] != nil && matches(objects[i]) {
				m.ignore(rule, objects[i])
			}
		}
	}
	return nil
}

func (m *Manifest) ignore(rule v1alpha1.IgnoreRule, obj *unstructured.Unstructured) {
	m.IgnoredManagers = append(m.IgnoredManagers, rule.Managers...)
	for _, path := range rule.Paths {
		p := fields.ParsePointer(path)
		if m.GVK.GroupKind() == Secret && p[0] == "stringData" {
			p[0] = "data"
		}
		m.Ignored = append(m.Ignored, p.Expand(obj.Object)...)
	}
}

// compile reads a selector as kustomize reads the target of a patch.
func compile(s *v1alpha1.Selector) (func(*unstructured.Unstructured) bool, error) {
	if s == nil {
		s = &v1alpha1.Selector{}
	}
	var patterns []*regexp.Regexp
	for _, pattern := range []string{s.Group, s.Version, s.Kind, s.Namespace, s.Name} {
		if pattern != "" {
			pattern = "^(?:" + pattern + ")$"
		}
		re, err := regexp.Compile(pattern)
		if err != nil {
			return nil, err
		}
		patterns = append(patterns, re)
	}
	byLabel, err := labels.Parse(s.LabelSelector)
	if err != nil {
		return nil, err
	}
	byAnnotation, err := labels.Parse(s.AnnotationSelector)
	if err != nil {
		return nil, err
	}
	return func(obj *unstructured.Unstructured) bool {
		gvk := obj.GroupVersionKind()
		for i, value := range []string{gvk.Group, gvk.Version, gvk.Kind, defaulted(obj.GetNamespace()), obj.GetName()} {
			if !patterns[i].MatchString(value) {
				return false
			}
		}
		return byLabel.Matches(labels.Set(obj.GetLabels())) && byAnnotation.Matches(labels.Set(obj.GetAnnotations()))
	}, nil
}
