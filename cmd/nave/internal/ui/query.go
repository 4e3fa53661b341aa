package ui

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/nave-gitops/nave/api/reasons"
)

// The parameters that number pages.
const (
	clusterPage = "page"
	syncPage    = "syncpage"
)

// query is what a URL asks of a table.
type query struct {
	Cluster, Sync, Labels string
	State                 reasons.State
	// Unlabelled says that the user may not read labels.
	Unlabelled bool
	// Problem says why the filters cannot be applied.
	Problem string

	url      *url.URL
	selector labels.Selector
}

func (s *survey) query(u *url.URL) query {
	values := u.Query()
	q := query{
		Cluster: values.Get("cluster"), Sync: values.Get("sync"), Labels: values.Get("labels"), State: reasons.State(values.Get("state")),
		Unlabelled: slices.Contains(s.Forbidden, "SpokeCluster"), url: u,
	}
	var err error
	switch q.selector, err = labels.Parse(q.Labels); {
	case err != nil:
		q.Problem = fmt.Sprintf("The label selector is not valid: %v", err)
	case q.Unlabelled && !q.selector.Empty():
		q.Problem = "You may not read SpokeClusters, so their labels cannot be selected."
	case urgency(q.State) < 0:
		q.Problem = fmt.Sprintf("There is no state %q.", q.State)
	}
	return q
}

// Narrows says whether any filter is set.
func (q query) Narrows() bool { return q.Cluster+q.Sync+q.Labels != "" || q.State != "" }

// Unfiltered is the address of the page without filters.
func (q query) Unfiltered() string { return q.url.EscapedPath() }

func (q query) admitsCluster(c *cluster) bool {
	return mentions(c.Name, q.Cluster) && q.selector.Matches(c.labels)
}

func (q query) admitsState(state reasons.State) bool { return q.State == "" || q.State == state }

func mentions(name, part string) bool {
	return strings.Contains(name, strings.ToLower(strings.TrimSpace(part)))
}

// with returns the page's address with some parameters replaced, or dropped if empty.
func (q query) with(changes url.Values) string {
	values := q.url.Query()
	maps.Copy(values, changes)
	maps.DeleteFunc(values, func(key string, _ []string) bool { return values.Get(key) == "" })
	return (&url.URL{Path: q.url.Path, RawQuery: values.Encode()}).String()
}

// tally counts the cells in one state. Its link turns that filter on, or off.
type tally struct {
	State  reasons.State
	Count  int
	Link   string
	Chosen bool
}

func (q query) tallies(counts map[reasons.State]int) (all []tally) {
	for _, state := range states {
		t, toggle := tally{State: state, Count: counts[state], Chosen: state == q.State}, string(state)
		if t.Chosen {
			toggle = ""
		}
		if t.Count > 0 || t.Chosen {
			t.Link = q.with(url.Values{"state": {toggle}, clusterPage: nil, syncPage: nil})
			all = append(all, t)
		}
	}
	return all
}

// pager says which part of a list is shown. A link is empty if there is no such page.
type pager struct {
	Noun               string
	First, Last, Total int
	Previous, Next     string
}

// paginate returns the page that a parameter numbers, or the nearest, since the
// list may shrink under an open page.
func paginate[T any](q query, parameter, noun string, all []T, size int) ([]T, pager) {
	last := max(1, (len(all)+size-1)/size)
	number, _ := strconv.Atoi(q.url.Query().Get(parameter)) // An error leaves 0.
	number = min(max(number, 1), last)
	p := pager{Noun: noun, First: (number-1)*size + 1, Last: min(number*size, len(all)), Total: len(all)}
	if number > 1 {
		p.Previous = q.with(url.Values{parameter: {strconv.Itoa(number - 1)}})
	}
	if number < last {
		p.Next = q.with(url.Values{parameter: {strconv.Itoa(number + 1)}})
	}
	return all[p.First-1 : p.Last], p
}
