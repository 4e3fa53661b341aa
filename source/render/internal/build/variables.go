package build

import (
	"encoding/base64"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/vars"
)

// variables are those that charts and generators must see resolved, since they encode or hash what they are given.
// Only a delivery knows their values. Any other render notes where they stand.
type variables struct {
	known   bool
	values  vars.Values
	literal sets.Set[string]

	noted []placed
	// mentioned are all that the render's files name, of which a cluster's answers may bring any into an object.
	mentioned sets.Set[string]
}

// placed is a text that may hold a variable, and what to call its place.
type placed struct {
	text       string
	kind, name string
	// optional says that it stays as it is unless its variables are set.
	optional bool
}

func newVariables(job Job) *variables {
	return &variables{
		known: job.Mode == Delivery, values: job.Cluster.Vars, literal: sets.New(job.Literal...), mentioned: sets.New[string](),
	}
}

func (v *variables) note(p placed) {
	if strings.Contains(p.text, "${") {
		v.noted = append(v.noted, p)
		v.mention(p.text)
	}
}

func (v *variables) mention(text string) { v.mentioned.Insert(vars.Mentions(text)...) }

// resolve returns a text with the values of its variables, if those are known. Escape is for one
// that reaches an object as it is, and is then substituted with the rest.
func (v *variables) resolve(text string, escape bool) (any, error) {
	if !v.known || v.literal.HasAny(vars.Mentions(text)...) {
		return text, nil
	}
	value, err := v.values.Resolve(text)
	if resolved, ok := value.(string); ok && escape {
		value = vars.Escape(resolved)
	}
	return value, err
}

// Needs are what a render wants of a cluster's variables, beyond those that its objects show.
type Needs struct {
	Uses []v1alpha1.Variable
	// Literal are those that an object keeps as text, so that nothing may resolve them before.
	Literal []string
}

// needs sums up the notes, once the objects are known. It reports whether any variable must be resolved beforehand.
func (v *variables) needs(objects []*unstructured.Unstructured) (_ Needs, asked bool, _ error) {
	literal, anyExempt := keptAsText(objects)
	var users []*unstructured.Unstructured
	for _, p := range v.noted {
		names := vars.Mentions(p.text)
		// What looks like a misspelt variable may be meant for an object that keeps its placeholders.
		if literal.HasAny(names...) || len(names) == 0 && anyExempt {
			continue
		}
		if asked = asked || len(names) > 0; !p.optional {
			user := &unstructured.Unstructured{Object: map[string]any{"kind": p.kind, "text": p.text}}
			user.SetName(p.name)
			users = append(users, user)
		}
	}
	uses, err := vars.Uses(users)
	for _, name := range sets.List(v.mentioned.Difference(literal)) {
		if !slices.ContainsFunc(uses, func(use v1alpha1.Variable) bool { return use.Name == name }) {
			uses = append(uses, v1alpha1.Variable{Name: name, Optional: true, UsedBy: "a chart"})
		}
	}
	return Needs{uses, sets.List(literal)}, asked, err
}

// keptAsText returns the variables in the objects that are exempt from substitution, and whether there are such objects.
func keptAsText(objects []*unstructured.Unstructured) (names sets.Set[string], anyExempt bool) {
	names = sets.New[string]()
	for _, o := range objects {
		if !vars.Exempt(o) {
			continue
		}
		anyExempt = true
		mapLeaves(o.Object, func(leaf any) any {
			text, _ := leaf.(string)
			content, _ := base64.StdEncoding.DecodeString(text) // Most texts are not base64.
			names.Insert(vars.Mentions(text + "\n" + string(content))...)
			return nil
		})
	}
	return names, anyExempt
}
