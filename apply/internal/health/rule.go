package health

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

var secret = schema.GroupKind{Kind: "Secret"}

// Rules are the compiled rules of one Sync. They are immutable.
type Rules []*Rule

// Rule judges a kind in place of Of.
type Rule struct {
	// ID is the same for rules that have the same expressions.
	ID string

	kind     schema.GroupKind
	anyGroup bool
	tests    []test
}

// test is an expression, and the state of an object for which it is true.
type test struct {
	name       string
	state      State
	expression *expression
}

// Compile checks rules and prepares them. That is cheap for those it has seen lately.
func Compile(specs []v1alpha1.HealthRule) (Rules, error) {
	rules := make(Rules, len(specs))
	for i, spec := range specs {
		var err error
		if rules[i], err = compileRule(spec); err != nil {
			return nil, fmt.Errorf("health.rules[%d].%w", i, err)
		}
	}
	return rules, nil
}

// compileRule returns errors that begin with the name of a field.
func compileRule(spec v1alpha1.HealthRule) (*Rule, error) {
	version, err := schema.ParseGroupVersion(spec.APIVersion)
	if err != nil || spec.APIVersion != "" && spec.APIVersion != "v1" && !strings.Contains(spec.APIVersion, "/") {
		return nil, fmt.Errorf("apiVersion: %q is neither GROUP/VERSION nor v1", spec.APIVersion)
	}
	r := &Rule{
		ID: fmt.Sprintf("%.8x",
			sha256.Sum256(fmt.Appendf(nil, "%q%q%q", spec.InProgress, spec.Failed, spec.Current))),
		kind: schema.GroupKind{Group: version.Group, Kind: spec.Kind}, anyGroup: spec.APIVersion == "",
	}
	for _, t := range []struct {
		name, source string
		state        State
	}{{"inProgress", spec.InProgress, Progressing}, {"failed", spec.Failed, Failed}, {"current", spec.Current, Healthy}} {
		if t.source == "" && t.state != Healthy {
			continue
		}
		compiled, err := compile(t.source)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", t.name, err)
		}
		r.tests = append(r.tests, test{t.name, t.state, compiled})
	}
	return r, nil
}

// For returns the first rule for a kind, or nil.
func (rules Rules) For(kind schema.GroupKind) *Rule {
	for _, r := range rules {
		if r.kind == kind || r.anyGroup && r.kind.Kind == kind.Kind {
			return r
		}
	}
	return nil
}

// Of judges obj.
func (r *Rule) Of(obj *unstructured.Unstructured) Verdict { return r.judge(obj).clipped() }

func (r *Rule) judge(obj *unstructured.Unstructured) Verdict {
	if obj.GetDeletionTimestamp() != nil {
		return terminating(obj)
	}
	if why := outdated(obj); why != "" {
		return Verdict{Progressing, why}
	}
	for _, t := range r.tests {
		holds, err := t.expression.holds(obj.Object)
		if err != nil && !errors.Is(err, errCost) && obj.GroupVersionKind().GroupKind() == secret {
			err = errors.New("the error is withheld, as it may quote the Secret")
		}
		switch {
		case err != nil:
			return Verdict{Progressing, explained(fmt.Sprintf("the health rule's %q cannot be evaluated: %v", t.name, err), obj)}
		case holds && t.state == Healthy:
			return Verdict{State: Healthy}
		case holds:
			return Verdict{t.state, explained(fmt.Sprintf("the health rule's %q is true", t.name), obj)}
		}
	}
	return Verdict{Progressing, explained(`the health rule's "current" is false`, obj)}
}
