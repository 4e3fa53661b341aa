package ui

import (
	"fmt"
	"html/template"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
	"github.com/nave-gitops/nave/cmd/nave/internal/signin"
	"github.com/nave-gitops/nave/cmd/nave/internal/view"
)

// screen makes the page that a request asks for.
type screen func(*survey, request) page

// page is a template and its content, and what the frame around it shows.
type page struct {
	status   int
	template string
	content  any
	shell    shell
	// next, if set, is the path to go to instead.
	next string
	// Still says that the page is not sent again. poll has it made anew at that interval, and not when the hub changes.
	Still bool
	poll  time.Duration

	Title      string
	Scope      string
	Outage     string
	Controller fleet.Controller
	Forbidden  []string
	Person     signin.Person
	Main       template.HTML
}

func (n *news) page(show screen, r request) (p page) {
	var s sight
	var err error
	if n.reading != nil && r.rights != nil {
		s, err = r.rights.sightOf(r.Context(), n.namespaces, n.outage != "")
	}
	switch {
	case n.refusal != "":
		p = page{status: http.StatusForbidden, Title: "Forbidden", template: "forbidden", content: n.refusal}
	case n.reading == nil:
		p = page{status: http.StatusOK, Title: "Reading the hub", template: "loading"}
	case err != nil:
		p = page{status: http.StatusBadGateway, Title: "Your rights are not known", template: "unreviewed", content: err.Error(), poll: followRetry}
	case r.rights != nil && !s.hasSyncs():
		p = page{status: http.StatusForbidden, Title: "Nothing to show", template: "no-rights", content: r.Person}
	default:
		survey := n.surveyFor(s)
		p = show(survey, r)
		p.shell, p.Controller = survey.shell, survey.Controller
		if p.Forbidden = survey.Forbidden; survey.namespace != "" {
			p.Scope = "Namespace " + survey.namespace
		} else if r.rights == nil {
			p.Scope = "All namespaces"
		}
	}
	p.Outage = n.outage
	return p
}

func notFound(message string) page {
	return page{status: http.StatusNotFound, Title: "Not found", template: "not-found", content: message}
}

// wording describes decisions as the terminal does.
var wording = view.NewPrinter(io.Discard)

// templates are parsed on first use, since every command and every render starts this binary.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"ago": ago, "until": until, "count": count, "link": link, "rollout": rollout, "join": strings.Join,
		"short": fleet.Short, "skipped": fleet.Skipped, "rollback": wording.Rollback, "suspension": wording.Suspension,
		"objectLink": objectLink, "diffLines": diffLines, "logText": logText, "stamp": metav1.NewTime,
		"some": fleet.Some, "has": slices.Contains[[]string], "syncOf": syncOf, "repaired": repaired, "spans": spans,
	}).ParseFS(files, "templates/*.html"))
})

// A span is a part of some advice.
type span struct {
	Text string
	Code bool
}

// spans splits advice at its backquotes.
func spans(text string) (all []span) {
	for i, part := range strings.Split(text, "`") {
		all = append(all, span{part, i%2 == 1})
	}
	return all
}

// render puts the page in a frame: the whole "document", or the "app" within it.
func (p page) render(frame string, to *visitor) (string, error) {
	var main, whole strings.Builder
	if err := templates().ExecuteTemplate(&main, p.template, p.content); err != nil {
		return "", err
	}
	p.Main, p.Person = template.HTML(main.String()), to.Person
	err := templates().ExecuteTemplate(&whole, frame, p)
	return to.addPrefix(spellOut(p.shell.complete(whole.String()))), err
}

// spellOut shows control and bidirectional characters as escapes, such as \u202e.
// It works on finished HTML, so that no template can forget it.
func spellOut(html string) string {
	var b strings.Builder
	b.Grow(len(html))
	for _, r := range html {
		if r == '\n' || r == '\t' || unicode.IsGraphic(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return b.String()
}

// link returns the address of a Sync, or of a cell.
func link(scope fleet.Scope) string {
	path := "/syncs/" + url.PathEscape(scope.Namespace) + "/" + url.PathEscape(scope.Sync)
	if scope.Cluster != "" {
		path += "/clusters/" + url.PathEscape(scope.Cluster)
	}
	return path
}

func syncOf(scope fleet.Scope) fleet.Scope {
	return fleet.Scope{Namespace: scope.Namespace, Sync: scope.Sync}
}

func repaired(drift []v1alpha1.Drift) bool { return slices.ContainsFunc(drift, isRecentRepair) }

// ago leaves out seconds, which would keep a page from ever being still.
func ago(t metav1.Time) string {
	if age := time.Since(t.Time); age >= time.Minute {
		return duration.ShortHumanDuration(age) + " ago"
	}
	return "just now"
}

func until(t *metav1.Time) string {
	if left := time.Until(t.Time); left >= time.Minute {
		return "in " + duration.ShortHumanDuration(left)
	}
	return "within a minute"
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
