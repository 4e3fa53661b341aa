package harness

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/nave-gitops/nave/e2e/internal/provider"
)

// Request is one request that a cluster answered.
type Request struct {
	Cluster string
	provider.Request
}

// Requests are requests that the controller made, or anyone after MarkAll, each cluster's in order.
type Requests []Request

var agentSecret = regexp.MustCompile(`nave-agent|nave-order-|nave.dev%2Forder`)

// Mark returns a function that lists the controller's requests to the cluster
// since this call, but for probes. An agent's count too, but for those for its own Secrets. In a shared fleet, narrow them with In.
func (c *Cluster) Mark() (since func() Requests) {
	c.f.t.Helper()
	all := c.MarkAll()
	return func() Requests {
		c.f.t.Helper()
		return all().Where(func(r Request) bool {
			// The CLI has the controller's user agent, but not its account.
			controller := strings.HasPrefix(r.UserAgent, "nave") && strings.HasPrefix(r.User, "system:serviceaccount:")
			probe := r.Path == "/version" || r.Verb == "get" && r.Path == "/api/v1/namespaces/kube-system"
			own := r.User == provider.AgentUser && r.Resource == "secrets" && r.Namespace == Namespace && agentSecret.MatchString(r.Name+r.Path)
			return (controller || r.User == provider.ControllerUser) && !probe && !own
		})
	}
}

// MarkAll is Mark for the requests of every client but the cluster's own components.
func (c *Cluster) MarkAll() (since func() Requests) {
	c.f.t.Helper()
	before, err := c.cluster.Requests()
	c.f.must(err)
	start, marked := len(before), time.Now()
	return func() (made Requests) {
		c.f.t.Helper()
		all, err := c.cluster.Requests()
		c.f.must(err)
		for _, r := range all[start:] {
			// A write can be read before it is in the log.
			if !r.Received.Before(marked) {
				made = append(made, Request{c.Name, r})
			}
		}
		return made
	}
}

// Mark is Cluster.Mark for all spokes together.
func (f *Fleet) Mark() (since func() Requests) {
	f.t.Helper()
	var marks []func() Requests
	for _, spoke := range f.Spokes {
		marks = append(marks, spoke.Mark())
	}
	return func() (made Requests) {
		f.t.Helper()
		for _, since := range marks {
			made = append(made, since()...)
		}
		return made
	}
}

// Where returns the requests that keep accepts.
func (all Requests) Where(keep func(Request) bool) Requests {
	return slices.DeleteFunc(slices.Clone(all), func(r Request) bool { return !keep(r) })
}

// Verb returns the requests with one of the verbs. An apply is a "patch".
func (all Requests) Verb(verbs ...string) Requests {
	return all.Where(func(r Request) bool { return slices.Contains(verbs, r.Verb) })
}

// Writes returns the requests that meant to change something, so no dry runs.
func (all Requests) Writes() Requests {
	return all.Verb("create", "update", "patch", "delete", "deletecollection").Where(func(r Request) bool { return !r.DryRun })
}

// In returns the requests for a namespace and its objects. Inventories are in Nave's own.
func (all Requests) In(namespace string) Requests {
	return all.Where(func(r Request) bool { return r.Namespace == namespace })
}

// On returns the requests to one cluster.
func (all Requests) On(c *Cluster) Requests {
	return all.Where(func(r Request) bool { return r.Cluster == c.Name })
}

func (all Requests) String() string {
	var text strings.Builder
	for _, r := range all {
		fmt.Fprintf(&text, "\n%s: %s %s: %d", r.Cluster, r.Verb, r.Path, r.Code)
		if r.DryRun {
			text.WriteString(" (dry run)")
		}
	}
	return text.String()
}

// WantNone checks that there are no requests.
func (all Requests) WantNone(t T) {
	t.Helper()
	if len(all) > 0 {
		t.Errorf("want no requests, got %d:%s", len(all), all)
	}
}
