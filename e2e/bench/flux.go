package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const sourceController, kustomizeController = "source-controller", "kustomize-controller"

var fluxPrograms = []string{sourceController, kustomizeController}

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

// fluxOptions are the flags for Flux.
type fluxOptions struct {
	folder  string
	workers []int
}

func (o *fluxOptions) addWorkers(text string) error {
	workers, err := strconv.Atoi(text)
	if o.workers = append(o.workers, workers); err != nil || workers < 1 {
		return errors.New("must be a number above zero")
	}
	return nil
}

// peers returns one for each run.
func (o *fluxOptions) peers() (all []peer, _ error) {
	switch {
	case o.folder == "" && len(o.workers) > 0:
		return nil, errors.New("-flux-workers needs -flux")
	case o.folder == "":
		return nil, nil
	case len(o.workers) == 0:
		o.workers = []int{4, 20, 4}
	}
	err := settleFolder("-flux", &o.folder, fluxPrograms)
	for _, workers := range o.workers {
		all = append(all, &flux{folder: o.folder, workers: workers})
	}
	return all, err
}

// flux runs Flux as a hub, with a Kustomization for each app and spoke.
type flux struct {
	folder  string
	workers int

	*installation
	// artifacts is the address of source-controller's files, which a restart keeps.
	artifacts string
}

func (f *flux) name() string { return fmt.Sprint("flux", f.workers) }

func (f *flux) tool() tool { return fluxTool }

func (f *flux) title() string { return fmt.Sprintf("%s, %d workers", fluxTool, f.workers) }

func (f *flux) install(ctx context.Context, r *rig) (err error) {
	if f.installation, err = r.installFrom(ctx, f.folder, fluxPrograms); err != nil {
		return err
	}
	f.artifacts, err = f.reserve(ctx)
	return errors.Join(err, os.Mkdir(f.path("storage"), 0o700), r.storeKubeconfigs(ctx, "default"))
}

func (f *flux) start(ctx context.Context) error {
	began := time.Now()
	for program, args := range map[string][]string{
		sourceController:    {"--storage-path=" + f.path("storage"), "--storage-addr=" + f.artifacts, "--storage-adv-addr=" + f.artifacts},
		kustomizeController: {fmt.Sprint("--concurrent=", f.workers)},
	} {
		if err := f.run(program, []string{"RUNTIME_NAMESPACE=default"}, append(args, "--metrics-addr=0", "--health-addr=0")...); err != nil {
			return err
		}
	}
	return f.awaitWatches(ctx, began, "kustomizations", "helmcharts")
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
