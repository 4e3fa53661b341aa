package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/nave-gitops/nave/e2e/local"
)

const sourceController, kustomizeController = "source-controller", "kustomize-controller"

const fluxSource = `apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: fleet, namespace: default, annotations: {reconcile.fluxcd.io/requestedAt: %q}}
spec: {url: %q, ref: {branch: main}, interval: 1m}
`

// Without retryInterval, one that failed on a frozen spoke would wait for its interval.
const fluxKustomization = `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: %[1]s-%[2]s, namespace: default}
spec: {sourceRef: {kind: GitRepository, name: fleet}, kubeConfig: {secretRef: {name: %[2]s}}, path: %[3]s, prune: true, interval: %[4]s, retryInterval: 5s}
`

func (b *bench) addFluxWorkers(text string) error {
	workers, err := strconv.Atoi(text)
	if b.fluxWorkers = append(b.fluxWorkers, workers); err != nil || workers < 1 {
		return errors.New("must be a number above zero")
	}
	return nil
}

// settleFlux leaves no fluxWorkers if there is no Flux to run.
func (b *bench) settleFlux() (err error) {
	if b.flux == "" && len(b.fluxWorkers) > 0 {
		return errors.New("-flux-workers needs -flux")
	} else if b.flux == "" {
		return nil
	}
	if len(b.fluxWorkers) == 0 {
		b.fluxWorkers = []int{4, 20, 4}
	}
	if b.flux, err = filepath.Abs(b.flux); err != nil {
		return err
	}
	for _, program := range []string{sourceController, kustomizeController} {
		if _, err := exec.LookPath(filepath.Join(b.flux, program)); err != nil {
			return fmt.Errorf("-flux: %w", err)
		}
	}
	return nil
}

// flux runs Flux as a hub, with a Kustomization for each app and spoke.
type flux struct {
	folder  string
	workers int

	*rig
	// artifacts is the address of source-controller's files, which a restart keeps.
	artifacts string
	processes []*local.Process
}

func (f *flux) name() string { return fmt.Sprint("flux", f.workers) }

func (f *flux) title() string { return fmt.Sprintf("Flux, %d workers", f.workers) }

func (f *flux) install(ctx context.Context, r *rig) error {
	f.rig = r
	for _, program := range []string{sourceController, kustomizeController} {
		if err := r.unpack(filepath.Join(f.folder, program), program); err != nil {
			return err
		}
	}
	for _, args := range [][]string{
		{"apply", "--server-side", "--filename", f.folder},
		{"wait", "crd", "--all", "--for=condition=Established"},
	} {
		cmd := exec.CommandContext(ctx, r.local.Kubectl(), append(args, "--kubeconfig", r.hub.KubeconfigPath(), "--cache-dir", filepath.Join(r.dir, "cache"))...)
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("installing the CRDs in %s: %w: %s", f.folder, err, out)
		}
	}
	config, err := admit(ctx, r.hub, r.hub.Config().Host)
	if err != nil {
		return err
	}
	address, release, err := local.ReserveAddress(ctx)
	if err != nil {
		return err
	}
	f.artifacts, r.closers = address, append(r.closers, release)
	return errors.Join(os.WriteFile(f.path("kubeconfig"), config, 0o600), os.Mkdir(f.path("storage"), 0o700), r.storeKubeconfigs(ctx, "default"))
}

func (f *flux) path(name string) string { return filepath.Join(f.dir, "flux-"+name) }

func (f *flux) start(ctx context.Context) error {
	began := time.Now()
	for program, args := range map[string][]string{
		sourceController:    {"--storage-path=" + f.path("storage"), "--storage-addr=" + f.artifacts, "--storage-adv-addr=" + f.artifacts},
		kustomizeController: {fmt.Sprint("--concurrent=", f.workers)},
	} {
		env := []string{"KUBECONFIG=" + f.path("kubeconfig"), "RUNTIME_NAMESPACE=default"}
		process, err := local.StartProcess(f.program(program), append(args, "--metrics-addr=0", "--health-addr=0"), env, f.path(program+".log"))
		if err != nil {
			return err
		}
		f.processes = append(f.processes, process)
	}
	return await(ctx, "Flux to watch its kinds", func(context.Context) (bool, error) {
		requests, err := requestsSince(f.hub, began)
		watches := func(resource string) bool {
			return slices.ContainsFunc(requests, func(r local.Request) bool { return r.Verb == "watch" && r.Resource == resource })
		}
		return watches("kustomizations") && watches("helmcharts"), errors.Join(err, f.failure())
	})
}

func (f *flux) stop() (err error) {
	for _, process := range f.processes {
		err = errors.Join(err, process.Stop())
	}
	f.processes = nil
	return err
}

func (f *flux) failure() (err error) {
	for _, process := range f.processes {
		err = errors.Join(err, process.Err())
	}
	return err
}

func (f *flux) request(ctx context.Context) error {
	return f.apply(ctx, fmt.Sprintf(fluxSource, time.Now().Format(time.RFC3339Nano), f.repo.URL()))
}

func (f *flux) declare(ctx context.Context, driftInterval time.Duration) error {
	var kustomizations []string
	for _, a := range f.apps {
		for _, s := range f.spokes {
			kustomizations = append(kustomizations, fmt.Sprintf(fluxKustomization, a.name, s.Name(), a.folder(), driftInterval))
		}
	}
	return f.apply(ctx, kustomizations...)
}

func (f *flux) delivered(ctx context.Context) (bool, error) {
	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(schema.GroupVersionKind{Group: "kustomize.toolkit.fluxcd.io", Version: "v1", Kind: "KustomizationList"})
	if err := errors.Join(f.admin.List(ctx, &list), f.failure()); err != nil {
		return false, err
	}
	return !slices.ContainsFunc(list.Items, func(k unstructured.Unstructured) bool {
		applied, _, _ := unstructured.NestedString(k.Object, "status", "lastAppliedRevision")
		observed, _, _ := unstructured.NestedInt64(k.Object, "status", "observedGeneration")
		return !strings.HasSuffix(applied, f.revision) || observed != k.GetGeneration()
	}), nil
}
