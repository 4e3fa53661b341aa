package argocd

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/importer"
)

const (
	clusterName = "${cluster.name}"
	// clusterServer is no variable of Nave's. It may only stand for the destination.
	clusterServer = "${cluster.server}"
)

var (
	clusterVariable = regexp.MustCompile(`[-.]?\$\{cluster\.[^}]*\}[-.]?`)
	itemKey         = regexp.MustCompile(`^[A-Za-z]\w*$`)
)

// A generator is one of an ApplicationSet, in Nave's terms: at most one kind of items, and perhaps a selector.
type generator struct {
	items    v1alpha1.SyncSetSpec
	clusters *metav1.LabelSelector
	// parameters holds the text that stands for each.
	parameters map[string]string

	// repository is that of the folders, and token the reference to the one for pull requests.
	repository, token importer.Field
	followsPulls      bool
}

func (g generator) hasItems() bool {
	return g.items.Paths != nil || g.items.PullRequests != nil || g.items.List != nil
}

// fixed reports whether the generator gives exactly one Application.
func (g generator) fixed() bool { return !g.hasItems() && g.clusters == nil }

func (g generator) parameter(name string) (string, bool) {
	if key, isLabel := strings.CutPrefix(name, "metadata.labels."); isLabel && g.clusters != nil {
		return "${cluster.labels." + key + "}", true
	}
	text, known := g.parameters[name]
	return text, known
}

// spreadIfNeeded gives each element of a list its own generator if they differ where a SyncSet's items cannot.
// That includes a chart's values, in which Argo CD's parameters may be numbers.
func (g generator) spreadIfNeeded(spec any) (all []generator) {
	if g.items.List == nil {
		return []generator{g}
	}
	filled, _ := fill(spec, g.parameter) // The caller meets the same error.
	f := importer.NewField(filled)
	varying := []any{f.At("project").Peek(), f.At("destination.server").Peek(), f.At("destination.name").Peek()}
	for _, source := range append(f.At("sources").Items(), f.At("source")) {
		varying = append(varying, source.At("repoURL").Peek(), source.At("targetRevision").Peek(), source.At("helm").Peek(), source.At("kustomize").Peek())
	}
	alike := !slices.ContainsFunc(g.items.List, func(element map[string]string) bool {
		return len(element) != len(g.items.List[0]) || slices.ContainsFunc(slices.Collect(maps.Keys(element)), func(key string) bool { return !itemKey.MatchString(key) })
	})
	if alike && !mentions(varying, "${item.") {
		return []generator{g}
	}
	for _, element := range g.items.List {
		one := generator{clusters: g.clusters, parameters: maps.Clone(g.parameters)}
		maps.DeleteFunc(one.parameters, func(_, text string) bool { return strings.HasPrefix(text, "${item.") })
		maps.Copy(one.parameters, element)
		all = append(all, one)
	}
	return all
}

func readGenerator(s *importer.Subject, f importer.Field) (all []generator, err error) {
	kind := strings.Join(f.Keys(), " with ")
	body := f.At(kind)
	// A cluster stores an empty template with each generator.
	if template := body.At("template"); mentionsAny(template.Peek()) {
		return nil, errors.New("a generator has a template of its own")
	}
	switch kind {
	case "list":
		all, err = readList(body)
	case "clusters":
		all, err = readSelector(body)
	case "git":
		all, err = readDirectories(body)
	case "pullRequest":
		all, err = readPullRequests(body)
	case "matrix":
		all, err = readMatrix(s, body)
	default:
		err = fmt.Errorf("a SyncSet has nothing like the generator %s", kind)
	}
	for _, g := range all {
		for key, template := range importer.Read[map[string]string](body.At("values")) {
			text, problem := fillText(template, g.parameter)
			g.parameters["values."+key], err = text, cmp.Or(err, problem)
		}
	}
	return all, err
}

func readList(f importer.Field) ([]generator, error) {
	g := generator{parameters: map[string]string{}}
	if f.At("elementsYaml").Exists() {
		return nil, errors.New("a SyncSet has nothing like elementsYaml")
	}
	for _, item := range f.At("elements").Items() {
		element := map[string]string{}
		if err := flatten(item, "", element); err != nil {
			return nil, err
		}
		for key := range element {
			g.parameters[key] = "${item." + key + "}"
		}
		g.items.List = append(g.items.List, element)
	}
	if g.items.List == nil {
		return nil, nil
	}
	return []generator{g}, nil
}

func flatten(f importer.Field, prefix string, into map[string]string) error {
	f.Skip()
	fields, _ := f.Peek().(map[string]any)
	for key, value := range fields {
		switch value.(type) {
		case map[string]any:
			if err := flatten(importer.NewField(value), prefix+key+".", into); err != nil {
				return err
			}
		case []any, nil:
			return errors.New("an element of its list holds a list, or no value")
		default:
			into[prefix+key] = fmt.Sprint(value)
		}
	}
	return nil
}

func readSelector(f importer.Field) ([]generator, error) {
	selector := importer.Read[metav1.LabelSelector](f.At("selector"))
	if f.At("flatList").Bool() {
		return nil, errors.New("a SyncSet has nothing like flatList")
	}
	return []generator{{clusters: &selector, parameters: map[string]string{"name": clusterName, "nameNormalized": clusterName, "server": clusterServer}}}, nil
}

func readDirectories(f importer.Field) (all []generator, _ error) {
	if f.At("files").Exists() {
		return nil, errors.New("a SyncSet takes its items from folders, and not from files")
	}
	f.At("requeueAfterSeconds").Skip()
	repository := importer.NewField(map[string]any{"repoURL": f.At("repoURL").Text(), "targetRevision": f.At("revision").Text()})
	var patterns, exclude []string
	for _, directory := range f.At("directories").Items() {
		if pattern := strings.Trim(directory.At("path").Text(), "/"); directory.At("exclude").Bool() {
			exclude = append(exclude, "./"+pattern)
		} else {
			patterns = append(patterns, pattern)
		}
	}
	prefix := strings.TrimPrefix(f.At("pathParamPrefix").Text()+".path", ".")
	for _, pattern := range patterns {
		if strings.Contains(pattern, "**") || strings.ContainsAny(pattern, "?[{") {
			return nil, errors.New("a pattern of its folders has more than single stars")
		}
		g := generator{repository: repository, parameters: map[string]string{}}
		g.items.Paths = &v1alpha1.PathItems{Pattern: g.capture(pattern, prefix), Exclude: exclude}
		all = append(all, g)
	}
	return all, nil
}

// capture returns a pattern with a key for each star, and gives the generator the parameters of a path.
func (g generator) capture(pattern, prefix string) string {
	stars, seen := strings.Count(pattern, "*"), 0
	keyed := regexp.MustCompile(`\*`).ReplaceAllStringFunc(pattern, func(string) string {
		if seen++; seen == stars {
			return "{app}"
		}
		return "{folder" + strconv.Itoa(seen) + "}"
	})
	whole := strings.ReplaceAll(keyed, "{", "${item.")
	g.parameters[prefix], g.parameters[prefix+".path"] = whole, whole
	for i, segment := range strings.Split(whole, "/") {
		g.parameters[fmt.Sprintf("%s[%d]", prefix, i)], g.parameters[fmt.Sprintf("%s.segments.%d", prefix, i)] = segment, segment
		g.parameters[prefix+".basename"], g.parameters[prefix+".basenameNormalized"] = segment, segment
	}
	return keyed
}

func readPullRequests(f importer.Field) ([]generator, error) {
	g := generator{parameters: map[string]string{
		"number": "${item.number}", "branch": "${item.branch}", "branch_slug": "${item.slug}", "head_sha": "${item.commit}",
	}}
	for _, provider := range []string{"github", "gitlab", "gitea"} {
		server := f.At(provider)
		labels := importer.Read[[]string](server.At("labels"))
		if !server.Exists() {
			continue
		} else if len(labels) > 1 || f.At("filters").Exists() {
			return nil, errors.New("a SyncSet chooses pull requests by one label")
		}
		// The source's address says all this.
		for _, key := range []string{"owner", "repo", "project", "api"} {
			server.At(key).Skip()
		}
		if state := server.At("pullRequestState"); state.Peek() == "opened" {
			state.Skip()
		}
		g.token = server.At("tokenRef")
		g.token.Skip()
		interval := metav1.Duration{Duration: time.Duration(importer.Read[int32](f.At("requeueAfterSeconds"))) * time.Second}
		g.items.PullRequests = &v1alpha1.PullRequestItems{Provider: provider, Label: strings.Join(labels, ""), Interval: interval}
		return []generator{g}, nil
	}
	return nil, errors.New("a SyncSet lists pull requests only on GitHub, GitLab and Gitea")
}

func readMatrix(s *importer.Subject, f importer.Field) ([]generator, error) {
	axes := f.At("generators").Items()
	if len(axes) == 2 && !axes[0].At("clusters").Exists() {
		slices.Reverse(axes)
	}
	if len(axes) != 2 || !axes[0].At("clusters").Exists() || axes[1].At("clusters").Exists() || axes[1].At("matrix").Exists() ||
		mentions(axes[0].At("clusters.selector").Peek(), "{{") || mentions(axes[1].Peek(), "{{") {
		return nil, errors.New("a SyncSet's only matrix is that of clusters with items that do not depend on them")
	}
	clusters, err := readGenerator(s, axes[0])
	if err != nil {
		return nil, err
	}
	all, err := readGenerator(s, axes[1])
	for i := range all {
		all[i].clusters = clusters[0].clusters
		maps.Copy(all[i].parameters, clusters[0].parameters)
	}
	return all, err
}
