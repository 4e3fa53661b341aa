package chart

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"sync"

	"helm.sh/helm/v4/pkg/chart/common"

	"github.com/nave-gitops/nave/source/render/answers"
)

var (
	// .Release has to be a map, which cannot tell what is read from it. So the chart's text does.
	// Each pattern begins with a fixed text, which is searched for many times as quickly as an alternation.
	readsOperation = []pattern{lazy(`Is(Install|Upgrade)`), lazy(`\.Re(vision\b|lease([^.\w]|$))`), lazy(`"Revision\b`)}
	// readsAllAPIs matches every use of the list but a call of Has.
	readsAllAPIs = lazy(`\.APIVersions([^.\w]|$)`)
)

type pattern func() *regexp.Regexp

func lazy(text string) pattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(text) })
}

// mentions reports whether a pattern is in anything that could be run as a template.
func (c *Chart) mentions(pattern *regexp.Regexp, values map[string]any) bool {
	for sub := range family(c.helm) {
		inFile := func(f *common.File) bool { return !isCRD(f.Name) && pattern.Match(f.Data) }
		if slices.ContainsFunc(sub.Templates, inFile) || slices.ContainsFunc(sub.Files, inFile) ||
			holds(sub.Values, pattern.MatchString) {
			return true
		}
	}
	return holds(values, pattern.MatchString)
}

// An interview gives a chart the capabilities of a cluster, and notes which it has asked for.
type interview struct {
	common.Capabilities
	// given are the APIs that count as served on any cluster, and pinned says the same of the version.
	given  []string
	pinned bool
	// wholeList says that the chart needs the APIs as a list.
	wholeList bool
	asked     *answers.Questions
}

// capabilities is what templates see as .Capabilities. It is a function, since deepCopy
// would give a struct a copy of the interview, and leaves a function as it is.
type capabilities func() *interview

// KubeVersion is for templates.
func (c capabilities) KubeVersion() *common.KubeVersion {
	c().asked.KubeVersion = c().asked.KubeVersion || !c().pinned
	return &c().KubeVersion
}

// HelmVersion is for templates. Its type is private to Helm.
func (c capabilities) HelmVersion() any { return c().HelmVersion }

// APIVersions is for templates.
func (c capabilities) APIVersions() interface{ Has(string) bool } {
	if c().wholeList {
		return c.whole().APIVersions
	}
	return apiVersions(c)
}

// MarshalJSON is for a template that prints or hashes all that it sees.
func (c capabilities) MarshalJSON() ([]byte, error) {
	c.KubeVersion()
	c().asked.Operation = true
	return json.Marshal(c.whole())
}

func (c capabilities) String() string {
	c.KubeVersion()
	return fmt.Sprint(c.whole())
}

func (c capabilities) whole() *common.Capabilities {
	c().asked.AllAPIs = true
	whole := c().Copy()
	whole.APIVersions = slices.Concat(whole.APIVersions, c().given)
	return whole
}

type apiVersions capabilities

// Has is for templates.
func (a apiVersions) Has(api string) bool {
	if slices.Contains(a().given, api) {
		return true
	}
	served := a().APIVersions.Has(api)
	a().asked.Add(answers.Questions{APIs: map[string]bool{api: served}})
	return served
}
