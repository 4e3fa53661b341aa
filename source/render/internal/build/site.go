package build

import (
	"encoding/base64"
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/source/render/answers"
	"github.com/nave-gitops/nave/source/render/internal/chart"
	"github.com/nave-gitops/nave/source/render/internal/tree"
	"github.com/nave-gitops/nave/source/vars"
)

// A Mode says who answers a render's questions.
type Mode uint8

// Modes.
const (
	// Template answers as `helm template` does.
	Template Mode = iota
	// StandIn gives answers that are the same each time, and notes what was asked.
	StandIn
	// Delivery gives those of the Job's Cluster.
	Delivery
)

// A site is the cluster that a render is for, as far as that is known.
type site struct {
	mode Mode
	answers.Cluster
	ask       func(tree.Query) tree.Answer
	variables *variables

	// encrypted are the SOPS values files that were read.
	encrypted [][]byte
	// verbatim are the secret and looked-up texts that read as if they held a variable.
	verbatim sets.Set[string]
	keys     sets.Set[string]
}

func newSite(job Job, ask func(tree.Query) tree.Answer) *site {
	s := &site{mode: job.Mode, Cluster: job.Cluster, ask: ask, verbatim: sets.New[string](), keys: sets.New[string]()}
	s.variables = newVariables(job)
	return s
}

// environment returns what answers a chart. Incomplete says that some of its values are stand-ins.
func (s *site) environment(incomplete bool) chart.Environment {
	env := chart.Environment{Cluster: s.Cluster, StandIn: s.mode == StandIn, Incomplete: incomplete}
	if s.mode == Delivery {
		env.Lookup = s.lookup
	}
	return env
}

func (s *site) lookup(what answers.Lookup) (map[string]any, error) {
	answer := s.ask(tree.Query{Lookup: &what})
	if answer.Refusal != "" {
		return nil, errors.New(answer.Refusal)
	}
	found := map[string]any{}
	if err := json.Unmarshal(answer.Data, &found); err != nil {
		return nil, err
	}
	if s.Alter.Lookups && what.APIVersion == "v1" && what.Kind == "Secret" {
		items, _ := found["items"].([]any)
		for _, secret := range append(items, found) {
			alterData(secret)
		}
	}
	mapLeaves(found, s.keepVerbatim)
	return found, nil
}

func alterData(secret any) {
	fields, _ := secret.(map[string]any)
	data, _ := fields["data"].(map[string]any)
	for key, value := range data {
		text, _ := value.(string)
		content, _ := base64.StdEncoding.DecodeString(text) // An API server has written it.
		data[key] = base64.StdEncoding.EncodeToString([]byte(answers.Altered(string(content))))
	}
}

// keepVerbatim notes a leaf that must reach the cluster as it is, and returns it.
func (s *site) keepVerbatim(leaf any) any {
	if text, ok := leaf.(string); ok && len(vars.Mentions(text)) > 0 {
		s.verbatim.Insert(text)
	}
	return leaf
}

// escapeVerbatim protects those leaves from the substitution that follows a render.
// To escape them earlier would change what a chart encodes or hashes.
func (s *site) escapeVerbatim(leaf any) any {
	text, ok := leaf.(string)
	if !ok {
		return leaf
	}
	var pairs []string
	for _, verbatim := range sets.List(s.verbatim) {
		pairs = append(pairs, verbatim, vars.Escape(verbatim))
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// mapLeaves returns a copy of a JSON value with f's results in place of its leaves.
func mapLeaves(value any, f func(any) any) any {
	switch value := value.(type) {
	case map[string]any:
		return mapFields(value, f)
	case []any:
		mapped := make([]any, 0, len(value))
		for _, item := range value {
			if !isEncryptedComment(item) {
				mapped = append(mapped, mapLeaves(item, f))
			}
		}
		return mapped
	}
	return f(value)
}

func mapFields(fields map[string]any, f func(any) any) map[string]any {
	mapped := make(map[string]any, len(fields))
	for key, value := range fields {
		mapped[key] = mapLeaves(value, f)
	}
	return mapped
}
