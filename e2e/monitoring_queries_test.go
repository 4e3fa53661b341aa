package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/common/model"
	"sigs.k8s.io/yaml"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
)

// promQuery is a rule, a panel's query or a dashboard's variable.
type promQuery struct{ Record, Expr string }

// These tell apart the words of a query. Prometheus's parser would bring most of its server into go.mod.
var (
	promStrings   = regexp.MustCompile(`"[^"]*"|\[[^\]]*\]`)
	promGrouping  = regexp.MustCompile(`\b(?:by|on|without|ignoring|group_left|group_right) \(([^)]*)\)`)
	promOperators = regexp.MustCompile(`\b(?:and|or|unless|bool|offset)\b|\w+ *\(`)
	promSelector  = regexp.MustCompile(`\b([a-zA-Z_][\w:]*)(?:\{([^}]*)\})?`)
	promMatcher   = regexp.MustCompile(`(\w+)(?:=~|!~|!=|=)"([^"]*)"`)
	promVariable  = regexp.MustCompile(`^label_values\((.*), (\w+)\)$`)
)

// selectors returns, for each metric that the query names, its name and its matchers.
func (q promQuery) selectors() (all [][2]string) {
	blank := func(s string) string { return strings.Repeat(" ", len(s)) }
	bare := q.Expr
	for _, other := range []*regexp.Regexp{promStrings, promGrouping, promOperators} {
		bare = other.ReplaceAllStringFunc(bare, blank)
	}
	for _, at := range promSelector.FindAllStringIndex(bare, -1) {
		name, matchers, _ := strings.Cut(q.Expr[at[0]:at[1]], "{")
		all = append(all, [2]string{name, matchers})
	}
	return all
}

func shippedQueries(t *testing.T) (all []promQuery) {
	t.Helper()
	dir := filepath.Join(harness.Root, "config", "monitoring")
	dashboards, err := filepath.Glob(filepath.Join(dir, "dashboards", "*.json"))
	if err != nil || len(dashboards) == 0 {
		t.Fatalf("found no dashboards: %v", err)
	}
	for _, path := range append(dashboards, filepath.Join(dir, "rules.yaml")) {
		var file struct {
			Spec       struct{ Groups []struct{ Rules []promQuery } }
			Panels     []struct{ Targets []promQuery }
			Templating struct{ List []struct{ Query string } }
		}
		if err := yaml.Unmarshal(readShipped(t, path), &file); err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		before := len(all)
		for _, group := range file.Spec.Groups {
			all = append(all, group.Rules...)
		}
		for _, panel := range file.Panels {
			all = append(all, panel.Targets...)
		}
		if len(all) == before {
			t.Fatalf("found no queries in %s", path)
		}
		for _, variable := range file.Templating.List {
			if promVariable.MatchString(variable.Query) {
				all = append(all, promQuery{Expr: promVariable.ReplaceAllString(variable.Query, "max by ($2) ($1)")})
			}
		}
	}
	return all
}

func readShipped(t *testing.T, path string) []byte {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// promData is what a Prometheus with the shipped rules would have after one scrape.
type promData struct {
	harness.Metrics
	queries []promQuery
}

// scraped returns the names of the scraped metrics behind a name, which may be a recording rule's.
func (d promData) scraped(name string) (names []string) {
	i := slices.IndexFunc(d.queries, func(q promQuery) bool { return q.Record == name })
	if i < 0 {
		return []string{name}
	}
	for _, selector := range d.queries[i].selectors() {
		names = append(names, d.scraped(selector[0])...)
	}
	return names
}

func (d promData) hasLabel(names []string, label string) bool {
	return label == "job" || label == "instance" || slices.ContainsFunc(d.Samples, func(s *model.Sample) bool {
		_, ok := s.Metric[model.LabelName(label)]
		return ok && slices.Contains(names, string(s.Metric[model.MetricNameLabel]))
	})
}

// lacks returns the metrics, labels and label values that a query names in vain.
func (d promData) lacks(q promQuery) (lacking []string) {
	var all []string
	for _, selector := range q.selectors() {
		if name := selector[0]; name != "up" && name != "ALERTS" { // Prometheus makes these.
			all = append(all, d.scraped(name)...)
			lacking = append(lacking, d.lacksFor(d.scraped(name), selector[1])...)
		}
	}
	for _, grouping := range promGrouping.FindAllStringSubmatch(q.Expr, -1) {
		for label := range strings.FieldsSeq(strings.ReplaceAll(grouping[1], ",", " ")) {
			if len(all) > 0 && !d.hasLabel(all, label) {
				lacking = append(lacking, "the label "+label)
			}
		}
	}
	return lacking
}

func (d promData) lacksFor(names []string, matchers string) (lacking []string) {
	for _, name := range names {
		if !d.Has(name) {
			lacking = append(lacking, name)
		}
	}
	for _, matcher := range promMatcher.FindAllStringSubmatch(matchers, -1) {
		label, values := matcher[1], matcher[2]
		if !d.hasLabel(names, label) {
			lacking = append(lacking, "the label "+label)
		}
		if label == "job" || strings.HasPrefix(values, "$") {
			continue
		}
		for value := range strings.SplitSeq(values, "|") {
			if !slices.ContainsFunc(names, func(name string) bool { return d.Has(name, label, value) }) {
				lacking = append(lacking, label+"="+value)
			}
		}
	}
	return lacking
}

func TestRulesDashboardsAndDocsNameWhatIsExported(t *testing.T) {
	f := harness.Exclusive(t)
	f.Spokes[0].Dial()
	// Some series need a release, a shard, a SyncSet, a Notifier, or a Sync that is being deleted.
	app, _ := readyOnOneSpoke(f, colour("red"))
	app.Push(colour("blue"))
	app.WaitReady()
	app.NewReceiver()
	waitSeries(f, "nave_notifier_ready")
	f.Spokes[2].Label(v1alpha1.ShardLabel, "absent")
	suspendApp(app, true)
	app.SettlePlan()
	app.Remove()
	app.Source.NewSet()
	waitSeries(f, "nave_set_ready")
	waitSeries(f, "nave_shard_running")
	waitSeries(f, "nave_sync_deleting_seconds")

	data := promData{Metrics: f.Controller.Metrics(), queries: shippedQueries(t)}
	for _, q := range data.queries {
		if len(q.selectors()) == 0 {
			t.Errorf("found no metric in:\n%s", q.Expr)
		}
		if lacking := data.lacks(q); len(lacking) > 0 {
			t.Errorf("the controller does not export %s, for:\n%s", strings.Join(lacking, ", "), q.Expr)
		}
	}
	wrong := promQuery{Expr: `sum by (tint) (rate(nave_lost_total[5m])) and on (sync) nave_sync_clusters{state=~"ready|blue", hue="$hue"} > 0`}
	if got, want := data.lacks(wrong), []string{"nave_lost_total", "state=blue", "the label hue", "the label tint"}; !slices.Equal(got, want) {
		t.Errorf("the check finds %q in a wrong query, want %q", got, want)
	}

	var documented, exported []string
	page := readShipped(t, filepath.Join(harness.Root, "docs", "reference", "metrics.md"))
	for _, row := range regexp.MustCompile("(?m)^\\| `(nave_\\w+)`").FindAllSubmatch(page, -1) {
		documented = append(documented, string(row[1]))
	}
	for name := range data.Families {
		if strings.HasPrefix(name, "nave_") {
			exported = append(exported, name)
		}
	}
	slices.Sort(documented)
	if slices.Sort(exported); !slices.Equal(documented, exported) {
		t.Errorf("docs/reference/metrics.md lists\n%q, but the controller exports\n%q", documented, exported)
	}
}
