package ui

import (
	"fmt"
	"html/template"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
	"github.com/nave-gitops/nave/cmd/nave/internal/view"
)

// screen makes the page that a request asks for.
type screen func(*survey, *http.Request) page

// page is a template and its content, and what the frame around it shows.
type page struct {
	status   int
	template string
	content  any
	shell    shell

	Title      string
	Scope      string
	Outage     string
	Controller fleet.Controller
	Forbidden  []string
	Main       template.HTML
}

func (n *news) page(show screen, r *http.Request) (p page) {
	switch {
	case n.refusal != "":
		p = page{status: http.StatusForbidden, Title: "Forbidden", template: "forbidden", content: n.refusal}
	case n.survey == nil:
		p = page{status: http.StatusOK, Title: "Reading the hub", template: "loading"}
	default:
		s := n.survey()
		p = show(s, r)
		p.shell, p.Controller = s.shell, s.Controller
		if p.Forbidden, p.Scope = s.Forbidden, "All namespaces"; s.namespace != "" {
			p.Scope = "Namespace " + s.namespace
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
	}).ParseFS(files, "templates/*.html"))
})

// render puts the page in a frame: the whole "document", or the "app" within it.
func (p page) render(frame string) (string, error) {
	var main, whole strings.Builder
	if err := templates().ExecuteTemplate(&main, p.template, p.content); err != nil {
		return "", err
	}
	p.Main = template.HTML(main.String())
	err := templates().ExecuteTemplate(&whole, frame, p)
	return spellOut(p.shell.complete(whole.String())), err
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
