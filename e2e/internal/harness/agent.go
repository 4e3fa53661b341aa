package harness

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/provider"
	"github.com/nave-gitops/nave/e2e/local"
	"github.com/nave-gitops/nave/e2e/local/proxy"
)

// agentsVariable is "all" to give an agent to every spoke that a test does not need dialled, or "none".
const agentsVariable = "NAVE_E2E_AGENTS"

// agentsOf returns how many of a fleet's last spokes have an agent.
func agentsOf(opts Options) int {
	if _, isLocal := suite.provider.(*provider.Local); !isLocal || opts.Dialled {
		return 0
	}
	if os.Getenv(agentsVariable) == "all" && opts.Agents == 0 {
		return opts.Spokes
	}
	return opts.Agents
}

// sharedAgents is one, so that the tests of the shared fleet cover both ways to a cluster.
func sharedAgents() int {
	if os.Getenv(agentsVariable) != "" || isSmall() {
		return 0
	}
	return 1
}

// A site is a spoke's agent and its way to the gateway.
type site struct {
	*provider.Agent
	line *proxy.Line
	// installed says that the spoke is joined with it.
	installed bool
}

func (s *site) running() bool { return s.WebhookURL() != "" }

// deliveryFlags are those of a controller that its agents get too.
var deliveryFlags = regexp.MustCompile(`^--(probe-interval|cluster-qps|render-timeout|max-render-|max-file-size|shutdown-timeout)`)

// gateways are those of a fleet's controllers. They are safe for concurrent use.
type gateways struct {
	mu        sync.Mutex
	addresses map[provider.Controller]string
	order     []string
	releases  []func()
}

// flagsFor returns the flag that gives a controller its gateway, where agents can run.
func (g *gateways) flagsFor(ctx context.Context, c provider.Controller) ([]string, error) {
	if _, isLocal := suite.provider.(*provider.Local); !isLocal {
		return nil, nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.addresses[c] == "" {
		address, release, err := local.ReserveAddress(ctx)
		if err != nil {
			return nil, err
		}
		g.addresses[c], g.order, g.releases = address, append(g.order, address), append(g.releases, release)
	}
	return []string{"--gateway-bind-address=" + g.addresses[c]}, nil
}

func (g *gateways) of(c provider.Controller) string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.addresses[c]
}

// all returns the addresses, with another first each time.
func (g *gateways) all() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.order = append(slices.Clone(g.order[1:]), g.order[0])
	return g.order
}

// start starts a controller, and the agents that were stopped with the last one.
func (f *fleet) start(ctx context.Context, c provider.Controller, flags []string) error {
	gateway, err := f.gateways.flagsFor(ctx, c)
	if err == nil {
		err = c.Start(ctx, slices.Concat(gateway, flags)...)
	}
	if err != nil {
		return err
	}
	f.agentFlags = slices.DeleteFunc(slices.Clone(flags), func(flag string) bool { return !deliveryFlags.MatchString(flag) })
	var starts errgroup.Group
	for _, s := range f.sites() {
		if s.installed && !s.running() && !f.agentsApart {
			starts.Go(func() error { return s.Start(ctx, f.agentFlags...) })
		}
	}
	return starts.Wait()
}

// endAgents ends them if no controller is left, since a test that stops the controller means all that delivers.
func (f *fleet) endAgents(ending provider.Controller, end func(provider.Controller) error) error {
	runs := func(c provider.Controller) bool { return c != ending && c.WebhookURL() != "" }
	if f.agentsApart || runs(f.controller) || slices.ContainsFunc(f.replicas, runs) {
		return nil
	}
	var ends errgroup.Group
	for _, s := range f.sites() {
		ends.Go(func() error { return end(s) })
	}
	return ends.Wait()
}

func (f *fleet) sites() []*site {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.allSites)
}

func (f *fleet) siteOf(ctx context.Context, c *cluster) (*site, error) {
	if c.site == nil {
		line, err := proxy.StartLine(ctx, f.gateways.all)
		if err != nil {
			return nil, err
		}
		c.site = &site{Agent: suite.provider.(*provider.Local).NewAgent(c.Cluster), line: line}
		f.mu.Lock()
		defer f.mu.Unlock()
		f.allSites = append(f.allSites, c.site)
	}
	return c.site, nil
}

// joinAgent runs `nave join --agent` with more flags, and plays the kubelet for the agent.
func (f *fleet) joinAgent(ctx context.Context, c *cluster, flags []string) (Result, error) {
	s, err := f.siteOf(ctx, c)
	if err != nil {
		return Result{}, err
	}
	args := []string{"join", c.name, "--spoke-kubeconfig", c.KubeconfigPath(), "--agent", "--gateway=https://" + s.line.Address(), "--wait=false"}
	result := run(ctx, f.hub.KubeconfigPath(), "", binary(), slices.Concat(args, flags)...)
	if result.Code != 0 {
		return result, nil
	}
	s.Kill()
	s.NewToken()
	if s.installed = true; f.controller.WebhookURL() == "" && len(f.replicas) == 0 {
		return result, nil
	}
	if err := s.Start(ctx, f.agentFlags...); err != nil || slices.Contains(flags, "--wait=false") {
		return result, err
	}
	var spoke v1alpha1.SpokeCluster
	err = wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, patience, true, func(ctx context.Context) (bool, error) {
		err := f.hub.client.Get(ctx, client.ObjectKey{Name: c.name}, &spoke)
		asked := spoke.Annotations[v1alpha1.ReconcileAnnotation] == spoke.Status.LastHandledReconcileAt
		return asked && checkAll(&spoke, spoke.Status.CommonStatus, []Condition{Ready}) == nil, err
	})
	if err != nil {
		log, _ := s.Log()
		return result, fmt.Errorf("the agent of %s has not connected: %w: %+v\n%s", c.name, err, spoke.Status, log)
	}
	return result, nil
}

// HasAgent reports whether the spoke is joined with an agent.
func (c *Cluster) HasAgent() bool { return c.cluster.site != nil && c.cluster.site.installed }

// JoinAgent runs `nave join --agent` with more flags, starts the agent and, without --wait=false, waits until it is connected.
func (c *Cluster) JoinAgent(flags ...string) Result {
	c.f.t.Helper()
	c.f.mustOwn("register a cluster")
	c.cluster.disturbed = true
	result, err := c.f.fleet.joinAgent(c.f.ctx, c.cluster, flags)
	c.f.must(err)
	result.t = c.f.t
	return result
}

// Dial has the hub dial the spoke until the test ends, for a test of what only such a spoke has.
func (c *Cluster) Dial() *Cluster {
	c.f.t.Helper()
	if c.HasAgent() {
		c.f.mustOwn("take an agent off a cluster")
		c.f.must(c.cluster.site.Stop())
		c.cluster.site.installed = false
		c.Join("--agent=false").OK()
	}
	return c
}

// Agent returns the spoke's, also before it has joined. From then on, agents run on while the controller is stopped.
func (c *Cluster) Agent() *Agent {
	c.f.t.Helper()
	if c.f.use != private {
		c.f.t.Fatalf("to handle an agent, a test needs NewFleet")
	}
	s, err := c.f.fleet.siteOf(c.f.ctx, c.cluster)
	c.f.must(err)
	c.f.fleet.agentsApart = true
	return &Agent{Line: s.line, site: s, f: c.f}
}

// Agent is a `nave agent`.
type Agent struct {
	// Line is its way to the gateways.
	Line *proxy.Line

	site *site
	f    *Fleet
}

// Start starts a stopped agent, with flags besides the fleet's.
func (a *Agent) Start(flags ...string) {
	a.f.t.Helper()
	a.f.must(a.site.Start(a.f.ctx, slices.Concat(a.f.fleet.agentFlags, flags)...))
}

// Stop asks the agent to end, and checks that it does so cleanly.
func (a *Agent) Stop() {
	a.f.t.Helper()
	a.f.must(a.site.Stop())
}

// Kill ends the agent without warning.
func (a *Agent) Kill() { a.site.Kill() }

// Log returns all that the agent has printed, over all its runs.
func (a *Agent) Log() string {
	a.f.t.Helper()
	log, err := a.site.Log()
	a.f.must(err)
	return log
}

// WaitLog waits until Log has the words.
func (a *Agent) WaitLog(words ...string) {
	a.f.t.Helper()
	a.f.Eventually(func() error {
		if log := a.Log(); !containsAll(log, words) {
			return fmt.Errorf("the agent's log lacks %q:\n%s", words, log)
		}
		return nil
	})
}

// GatewayAddress is where the controller serves agents, in all its runs.
func (c *Controller) GatewayAddress() string { return c.f.fleet.gateways.of(c.run) }
