package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/e2e/local"
)

// A peer is another tool, in one of its configurations.
type peer interface {
	contender
	// tool is the same for all configurations, and title is not.
	tool() tool
	title() string
}

type tool string

const (
	argoCD   tool = "Argo CD"
	fluxTool tool = "Flux"
)

// settleFolder makes a peer's folder absolute, and checks that it has the programs.
func settleFolder(flag string, folder *string, programs []string) (err error) {
	if *folder, err = filepath.Abs(*folder); err != nil {
		return err
	}
	for _, program := range programs {
		if _, err := exec.LookPath(filepath.Join(*folder, program)); err != nil {
			return fmt.Errorf("%s: %w", flag, err)
		}
	}
	return nil
}

// An installation is a peer's programs on a rig.
type installation struct {
	*rig
	processes []*local.Process
}

// installFrom takes the programs and the CRDs of a folder, and gives those a kubeconfig for the hub.
func (r *rig) installFrom(ctx context.Context, folder string, programs []string) (*installation, error) {
	if err := r.unpackAll(folder, programs); err != nil {
		return nil, err
	}
	for _, args := range [][]string{
		{"apply", "--server-side", "--filename", folder},
		{"wait", "crd", "--all", "--for=condition=Established"},
	} {
		cmd := exec.CommandContext(ctx, r.local.Kubectl(), append(args, "--kubeconfig", r.hub.KubeconfigPath(), "--cache-dir", filepath.Join(r.dir, "cache"))...)
		if out, err := cmd.CombinedOutput(); err != nil {
			return nil, fmt.Errorf("installing the CRDs in %s: %w: %s", folder, err, out)
		}
	}
	config, err := admit(ctx, r.hub, r.hub.Config().Host)
	if err != nil {
		return nil, err
	}
	in := &installation{rig: r}
	return in, os.WriteFile(in.path("kubeconfig"), config, 0o600)
}

func (in *installation) path(name string) string { return filepath.Join(in.dir, "peer-"+name) }

// reserve returns an address on loopback that lasts as long as the rig.
func (in *installation) reserve(ctx context.Context) (string, error) {
	address, release, err := local.ReserveAddress(ctx)
	if err == nil {
		in.closers = append(in.closers, release)
	}
	return address, err
}

func (in *installation) run(program string, env []string, args ...string) error {
	env = append([]string{"KUBECONFIG=" + in.path("kubeconfig")}, env...)
	process, err := local.StartProcess(in.program(program), args, env, in.path(program+".log"))
	if err == nil {
		in.processes = append(in.processes, process)
	}
	return err
}

func (in *installation) stop() (err error) {
	for _, process := range slices.Backward(in.processes) {
		err = errors.Join(err, process.Stop())
	}
	in.processes = nil
	return err
}

func (in *installation) failure() (err error) {
	for _, process := range in.processes {
		err = errors.Join(err, process.Err())
	}
	return err
}

// awaitWatches waits until each of some resources has been watched on the hub since a time.
func (in *installation) awaitWatches(ctx context.Context, since time.Time, resources ...string) error {
	return await(ctx, "watches of "+strings.Join(resources, " and "), func(context.Context) (bool, error) {
		requests, err := requestsSince(in.hub, since)
		unwatched := sets.New(resources...)
		for _, r := range requests {
			if r.Verb == "watch" {
				unwatched.Delete(r.Resource)
			}
		}
		return unwatched.Len() == 0, errors.Join(err, in.failure())
	})
}
