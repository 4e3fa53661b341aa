package main

import (
	"context"
	"fmt"
	"log"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/bench/internal/relay"
	"github.com/nave-gitops/nave/e2e/bench/internal/sim"
	"github.com/nave-gitops/nave/e2e/internal/provider"
	"github.com/nave-gitops/nave/e2e/local"
	"github.com/nave-gitops/nave/e2e/local/gitserver"
)

// A layout says what a rig is made of.
type layout struct {
	apps []app
	// otherFiles are in the repository, and read by no app.
	otherFiles int
	spokes     int
	simulated  bool
	// roundTrip is added to that of each real spoke.
	roundTrip time.Duration
}

// A rig is a hub, empty spokes and a repository. Each contender gets a new one.
type rig struct {
	layout
	dir    string
	local  *provider.Local
	hub    provider.Cluster
	admin  client.Client
	spokes []spoke
	repo   *gitserver.Repo
	// revision is the last commit, and changed are its files.
	revision string
	changed  []string
	closers  []func()
}

func (b *bench) newRig(ctx context.Context, who string, l layout) (_ *rig, err error) {
	log.Printf("%s: %d apps of %d objects on %d spokes", who, len(l.apps), l.apps[0].objects, l.spokes)
	r := &rig{layout: l}
	if r.dir, err = os.MkdirTemp(b.dir, who+"-"); err != nil {
		return nil, err
	}
	if r.local, err = provider.StartLocal(ctx, r.dir, r.program(naveProgram)); err != nil {
		return nil, err
	}
	r.closers = append(r.closers, r.removePrograms, r.local.Close)
	for _, step := range []func(context.Context) error{r.startHub, r.startSpokes, r.startGit} {
		if err := step(ctx); err != nil {
			r.close()
			return nil, err
		}
	}
	return r, nil
}

func (r *rig) close() {
	for _, end := range slices.Backward(r.closers) {
		end()
	}
}

func (r *rig) startHub(ctx context.Context) (err error) {
	if r.hub, err = r.local.NewClusterWith(ctx, "hub", local.Options{Large: r.simulated}); err != nil {
		return err
	}
	scheme := runtime.NewScheme()
	if err := v1alpha1.AddToScheme(scheme); err != nil {
		return err
	}
	r.admin, err = client.New(r.hub.Config(), client.Options{Scheme: scheme})
	return err
}

func (r *rig) startSpokes(ctx context.Context) error {
	if r.simulated {
		return r.simulateSpokes()
	}
	clusters := make([]provider.Cluster, r.layout.spokes)
	starts, starting := errgroup.WithContext(ctx)
	for i := range clusters {
		starts.Go(func() (err error) {
			clusters[i], err = r.local.NewCluster(starting, fmt.Sprint("spoke-", i), false)
			return err
		})
	}
	if err := starts.Wait(); err != nil {
		return err
	}
	for _, c := range clusters {
		address := strings.TrimPrefix(c.Config().Host, "https://")
		if r.roundTrip > 0 {
			slow, err := relay.Start(ctx, address, r.roundTrip/2)
			if err != nil {
				return err
			}
			address, r.closers = slow.Address(), append(r.closers, slow.Close)
		}
		s, err := newRealSpoke(ctx, c, "https://"+address)
		if err != nil {
			return err
		}
		r.spokes = append(r.spokes, s)
	}
	return nil
}

type simulatedSpoke struct {
	*sim.Cluster
	kubeconfig []byte
}

func (s simulatedSpoke) Kubeconfig() []byte { return s.kubeconfig }

func (r *rig) simulateSpokes() error {
	server := sim.Start()
	r.closers = append(r.closers, server.Close)
	for i := range r.layout.spokes {
		c := server.Add(fmt.Sprint("simulated-", i))
		config, err := kubeconfig(server.URL(), server.CA(), c.Name())
		if err != nil {
			return err
		}
		r.spokes = append(r.spokes, simulatedSpoke{c, config})
	}
	return nil
}

func (r *rig) startGit(ctx context.Context) error {
	server, err := gitserver.Start(filepath.Join(r.dir, "git"), gitserver.Options{})
	if err != nil {
		return err
	}
	r.closers = append(r.closers, func() { _ = server.Close() }) // The figures have been taken by then.
	if r.repo, err = server.Create(ctx, "fleet"); err != nil {
		return err
	}
	return r.commit(ctx, repository(r.apps, r.otherFiles))
}

func (r *rig) commit(ctx context.Context, files map[string]string) (err error) {
	r.changed = slices.Collect(maps.Keys(files))
	r.revision, err = r.repo.Push(ctx, "Change the fleet", files)
	return err
}

// touched returns the apps whose folders the last commit has changed.
func (r *rig) touched() []app {
	return slices.DeleteFunc(slices.Clone(r.apps), func(a app) bool {
		return !slices.ContainsFunc(r.changed, func(file string) bool { return path.Dir(file) == a.folder() })
	})
}

// apply puts manifests on the hub, several at a time.
func (r *rig) apply(ctx context.Context, manifests ...string) error {
	applies, ctx := errgroup.WithContext(ctx)
	applies.SetLimit(8)
	for _, manifest := range manifests {
		applies.Go(func() error {
			obj := &unstructured.Unstructured{}
			if err := yaml.Unmarshal([]byte(manifest), obj); err != nil {
				return err
			}
			return r.admin.Apply(ctx, client.ApplyConfigurationFromUnstructured(obj), client.FieldOwner("bench"))
		})
	}
	return applies.Wait()
}

// storeKubeconfigs puts each spoke's into a Secret of its name.
func (r *rig) storeKubeconfigs(ctx context.Context, namespace string) error {
	const secret = `{apiVersion: v1, kind: Secret, metadata: {namespace: %s, name: %s}, stringData: {value: %q}}`
	var secrets []string
	for _, s := range r.spokes {
		secrets = append(secrets, fmt.Sprintf(secret, namespace, s.Name(), s.Kubeconfig()))
	}
	return r.apply(ctx, secrets...)
}
