// Package preview works out what a commit would do to a fleet, with the code
// that renders, plans and prunes in the controller. It changes nothing on any
// cluster, and its Report holds no value of a Secret.
//
// A program that uses it must call render.RunIfChild.
package preview

import (
	"context"
	"errors"
	"io/fs"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/clusters"
	"github.com/nave-gitops/nave/controllers/internal/renders"
	"github.com/nave-gitops/nave/source/egress"
	"github.com/nave-gitops/nave/source/remote"
	"github.com/nave-gitops/nave/source/render"
)

const (
	fetchTimeout = 2 * time.Minute
	// parallelism bounds the Syncs being rendered, and the clusters being asked.
	parallelism = 16
)

// Options say what to compare with what.
type Options struct {
	// Hub is nil if the fleet is all in the Files.
	Hub *rest.Config
	// Namespace is that of Files which name none. It is Nave's own, unless it is a tenant's.
	Namespace string
	// Head is the change. Base is what it is compared with or, if nil, what is deployed.
	Head Commit
	Base *Commit
	Uses Uses
	// Syncs and Cluster narrow the Report, unless they are empty.
	Syncs   []string
	Cluster string

	RemoteHosts egress.Hosts
	// TrustCharts lets a chart that a Sync names be fetched without RemoteHosts. It is for Syncs that no change has written.
	TrustCharts bool
	// KubeVersion is what charts see of a cluster whose version is not known.
	KubeVersion string

	// Live asks for dry runs on the spokes, as the hub HubName.
	Live        bool
	HubName     string
	Kubeconfigs clusters.KubeconfigPolicy
	// ControllerDown says why nothing is reconciling, if so. No status can then be trusted to show drift.
	ControllerDown string
	// Spoke, if set, reaches the Cluster without a hub.
	Spoke *rest.Config
}

// Uses says whether the source that an object of a namespace refers to is the repository of Head.
// The source is nil if it is not known.
type Uses func(namespace string, ref v1alpha1.SourceRef, source v1alpha1.Source) bool

// A Commit is one state of a repository.
type Commit struct {
	// Tree returns its files, with or without those of submodules.
	Tree func(submodules bool) Tree
	// Files hold Nave's kinds, which are added to the hub's, and Secrets for remote inputs.
	Files []File
}

// A Tree is the files of a Commit.
type Tree interface {
	fs.FS
	// ID differs whenever the files do.
	ID() string
}

// A File is YAML or JSON.
type File struct {
	Name string
	Data []byte
}

// ErrUnused means that no Sync uses the repository.
var ErrUnused = errors.New("no Sync uses this repository")

// Run makes a preview. What the change would get wrong is in the Report.
func Run(ctx context.Context, opts Options) (*Report, error) {
	hub, err := hubClient(opts.Hub)
	if err != nil {
		return nil, err
	}
	s := session{
		Options: opts, hub: hub, scope: scope{syncs: opts.Syncs, cluster: opts.Cluster},
		library: &library{hub: hub, portable: opts.Live}, runner: renders.NewRunner(render.Limits{}, opts.Namespace), remotes: newRemotes(opts),
	}
	defer s.runner.Close()
	// Only a hub's statuses tell, without the other Syncs, that none of those has the same objects.
	if len(opts.Syncs) > 0 && !opts.Live && opts.Base == nil {
		if report, err := s.attempt(ctx, focus{s.scope}); !errors.Is(err, errTooNarrow) && !errors.Is(err, ErrUnused) {
			return report, err
		}
	}
	return s.attempt(ctx, focus{})
}

// A session holds what the attempts at one preview share, so that nothing is downloaded twice.
type session struct {
	Options
	hub     client.Client
	scope   scope
	library *library
	runner  *renders.Runner
	remotes *remote.Fetcher
}

func (s session) attempt(ctx context.Context, only focus) (*Report, error) {
	warnings := &warnings{scope: s.scope}
	f, err := readFleet(ctx, s.hub, s.Namespace, warnings)
	if err != nil {
		return nil, err
	}
	head, base, secrets, err := readFiles(s.Options, s.hub)
	if err != nil {
		return nil, err
	}
	p := planner{
		Options: s.Options, focus: only, now: time.Now(), library: s.library, warnings: warnings,
		renders: renders.NewCache(s.runner, s.remotes, secrets, egressOf(s.Options, f)),
	}
	forecaster := forecaster{now: p.now, focus: only, library: s.library, warnings: warnings, live: s.Live}
	home := homeDelivery{p, forecaster}
	var declared sets.Set[string]
	if s.Base != nil {
		if declared, err = home.assumeDelivered(ctx, f, *s.Base, base); err != nil {
			return nil, err
		}
	}
	origins := f.origins()
	f.change(base, head, declared)
	plans, _, err := home.settle(ctx, f, s.Head, origins)
	if err != nil {
		return nil, err
	}
	if len(f.syncs) == 0 && s.hub == nil {
		return nil, errors.New("the files hold no Sync")
	} else if err := s.scope.check(f, plans); err != nil {
		return nil, err
	}
	if s.Live {
		forecaster.spokes = &spokes{
			hub: s.hub, hubConfig: s.Hub, hubName: s.HubName, kubeconfigs: s.Kubeconfigs, runner: s.runner,
			controllerDown: s.ControllerDown, direct: s.Spoke,
		}
	}
	outcomes, err := forecaster.forecastAll(ctx, f, plans, s.scope.clusters(f))
	if err != nil {
		return nil, err
	} else if len(only.syncs) > 0 && !only.suffices(outcomes) {
		return nil, errTooNarrow
	}
	plans.warnOfEmptySelectors(warnings)
	report := reportOn(f, plans, outcomes, s.scope)
	report.Warnings = sets.List(warnings.all)
	return report, nil
}

func newRemotes(opts Options) *remote.Fetcher {
	return remote.NewFetcher(remote.Options{Hosts: opts.RemoteHosts, Timeout: fetchTimeout})
}

func egressOf(opts Options, f *fleet) renders.Egress {
	// The change may have written a Sync's spec too, so here even a chart that the spec names needs the flag.
	return func(_ context.Context, namespace string) (egress.Policy, error) {
		// Without a hub, the files need not hold a namespace's Tenant.
		var policy egress.Policy
		if opts.Hub != nil || f.tenants[namespace] != nil {
			policy = f.access(namespace).Egress()
		}
		if opts.TrustCharts {
			return policy, nil
		}
		return policy.And(egress.RemoteHosts(opts.RemoteHosts)), nil
	}
}

// warnings say what a Report may have missed. The zero value is ready for concurrent use.
type warnings struct {
	scope scope

	mu  sync.Mutex
	all sets.Set[string]
}

func (w *warnings) add(message string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.all = w.all.Union(sets.New(message))
}

// addAbout adds a warning that concerns one Sync alone, if the Report shows that.
func (w *warnings) addAbout(sync key, message string) {
	if w.scope.shows(sync) {
		w.add(message)
	}
}

// addUnknown says that what a Sync has before the change is not known.
func (w *warnings) addUnknown(sync key, cause string) {
	w.add("the objects of Sync " + sync.String() + " may count as new, and no deletion of theirs can be seen: " + cause)
}

type key = types.NamespacedName
