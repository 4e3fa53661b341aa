package harness

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/nave-gitops/nave/e2e/internal/provider"
)

// Namespace is Nave's own namespace, on the hub and on the spokes.
const Namespace = provider.Namespace

// T is what the harness needs of *testing.T. A *rapid.T has it too.
type T interface {
	Cleanup(func())
	Context() context.Context
	Errorf(format string, args ...any)
	Failed() bool
	Fatalf(format string, args ...any)
	Helper()
	Logf(format string, args ...any)
	Name() string
}

// Fleet is a hub, its controller and its spokes, as one test sees them.
//
// The spokes are registered as "spoke-1", "spoke-2" and so on. Each has the
// label name=NAME and the variable region=region-N. The first has the label
// env=dev, and the others env=prod.
type Fleet struct {
	Hub        *Cluster
	Spokes     []*Cluster
	Controller *Controller
	// Patience is how long a wait lasts before it fails. A large test may raise it.
	Patience time.Duration

	t     T
	ctx   context.Context // Outlasts the test's own, for cleanups.
	fleet *fleet
	use   use
}

type use int

const (
	shared use = iota
	exclusive
	private
)

// Options describe a private fleet.
type Options struct {
	// Spokes is the number of spokes.
	Spokes int
	// Agents is how many of the last spokes have an agent, which needs LocalOnly. Dialled keeps
	// NAVE_E2E_AGENTS=all from giving them one, for a test of the hub's credentials or connections.
	Agents  int
	Dialled bool
	// Workloads and HubWorkloads make Deployments roll out and Namespaces go
	// away, on the spokes and on the hub. They cost time and memory.
	Workloads, HubWorkloads bool
	// PublicCharts suits the spokes to software that was not written for tests:
	// they call no admission webhook, and have memory for large CRDs. It needs LocalOnly.
	PublicCharts bool
	// TokenCap is the longest life that the spokes grant a token, if not zero. It needs LocalOnly.
	TokenCap time.Duration
	// Flags are given to `nave run`.
	Flags []string

	trusts   *rest.Config
	audience string
}

var (
	sharers atomic.Int32
	// privateFleets bounds the memory and the cores that private fleets take.
	privateFleets = make(chan struct{}, 2)
	serial        atomic.Int32
)

// Shared makes the test parallel, and returns the fleet that all such tests
// share: three spokes with workloads, of which the last has an agent. The test may change only what it makes.
// It cannot count renders or fetches, since another test's prune causes those too.
func Shared(t *testing.T) *Fleet {
	t.Helper()
	skipIfSmall(t)
	return Small(t)
}

// Small is Shared for a test that also runs in the small form of the suite, where the fleet has two spokes.
func Small(t *testing.T) *Fleet {
	t.Helper()
	t.Parallel()
	sharers.Add(1)
	t.Cleanup(func() { sharers.Add(-1) })
	return sharedFleet(t).bind(t, shared)
}

// Exclusive returns the shared fleet for a test that has it alone, and so may
// restart the controller, break clusters, edit SpokeClusters and count all
// requests. All of that is undone afterwards. The test must not be parallel.
func Exclusive(t *testing.T) *Fleet {
	t.Helper()
	skipIfSmall(t)
	if sharers.Load() > 0 {
		t.Fatal("a test that is parallel, or is under one, cannot have the shared fleet alone")
	}
	f := sharedFleet(t).bind(t, exclusive)
	t.Cleanup(f.restore)
	return f
}

// NewFleet makes the test parallel, and returns a fleet that it may ruin.
func NewFleet(t *testing.T, opts Options) *Fleet {
	t.Helper()
	skipIfSmall(t)
	t.Parallel()
	Binary(t)
	privateFleets <- struct{}{}
	t.Cleanup(func() { <-privateFleets })
	return newPrivateFleet(t, opts)
}

// NewHub returns another hub with its own controller, which no spoke has joined.
func (f *Fleet) NewHub() *Fleet {
	f.t.Helper()
	return newPrivateFleet(f.t, Options{Flags: f.fleet.flags})
}

func newPrivateFleet(t T, opts Options) *Fleet {
	t.Helper()
	ctx := context.WithoutCancel(t.Context())
	own, err := startFleet(ctx, uniqueName(t), opts)
	if err != nil {
		t.Fatalf("%v", err)
	}
	t.Cleanup(func() {
		if err := own.close(ctx); err != nil {
			t.Errorf("%v", err)
		}
	})
	return own.bind(t, private)
}

func sharedFleet(t T) *fleet {
	t.Helper()
	Binary(t)
	suite.sharedOnce.Do(func() {
		suite.shared, suite.sharedErr = startFleet(context.WithoutCancel(t.Context()), "shared", Options{
			Spokes: sharedSpokes(), Agents: sharedAgents(), Workloads: true, Flags: []string{"--allow-remote-host=127.0.0.1"},
		})
	})
	if suite.sharedErr != nil {
		t.Fatalf("%v", suite.sharedErr)
	}
	return suite.shared
}

func (own *fleet) bind(t T, use use) *Fleet {
	f := &Fleet{Patience: patience, t: t, ctx: context.WithoutCancel(t.Context()), fleet: own, use: use}
	f.Hub, f.Controller = f.bind(own.hub), &Controller{f: f, run: own.controller, flags: own.flags}
	for _, spoke := range own.spokes {
		f.Spokes = append(f.Spokes, f.bind(spoke))
	}
	return f
}

// For returns the same fleet for a subtest, or for one run of a property.
func (f *Fleet) For(t T) *Fleet { return f.fleet.bind(t, f.use) }

// Context is the context for the test's own requests. It also serves in cleanups.
func (f *Fleet) Context() context.Context { return f.ctx }

// NewName returns a DNS label that resembles the test's name, and that no other call returns.
func (f *Fleet) NewName() string { return uniqueName(f.t) }

// NewCluster returns a cluster that has not joined. It lasts as long as the test.
func (f *Fleet) NewCluster(workloads bool) *Cluster {
	f.t.Helper()
	return f.newCluster(Options{Workloads: workloads})
}

// NewTrustingCluster is NewCluster for one that accepts the hub's ServiceAccount tokens for
// an audience, or else for its address, as users with the prefix "hub:". It needs LocalOnly.
func (f *Fleet) NewTrustingCluster(audience string) *Cluster {
	f.t.Helper()
	f.mustOwn("publish the hub's issuer")
	f.Hub.Kubectl("create", "clusterrolebinding", f.NewName(), "--clusterrole=system:service-account-issuer-discovery", "--group=system:unauthenticated").OK()
	return f.newCluster(Options{trusts: f.Hub.Config(), audience: audience})
}

func (f *Fleet) newCluster(opts Options) *Cluster {
	f.t.Helper()
	name := f.NewName()
	c, err := startCluster(f.ctx, name, name, opts)
	f.must(err)
	f.t.Cleanup(c.Close)
	return f.bind(c)
}

// restore undoes what a test that had the shared fleet alone did to it.
func (f *Fleet) restore() {
	f.t.Helper()
	if f.use == exclusive {
		f.must(f.fleet.restore(f.ctx))
	}
}

func (f *Fleet) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatalf("%v", err)
	}
}

func (f *Fleet) mustOwn(action string) {
	f.t.Helper()
	if f.use == shared {
		f.t.Fatalf("to %s, a test needs Exclusive or NewFleet", action)
	}
}

var word = regexp.MustCompile(`[A-Z]+[a-z0-9]*|[a-z0-9]+`)

func uniqueName(t T) string {
	name := strings.ToLower(strings.Join(word.FindAllString(strings.TrimPrefix(t.Name(), "Test"), -1), "-"))
	return fmt.Sprintf("t%d-%s", serial.Add(1), strings.TrimRight(name[:min(len(name), 24)], "-"))
}
