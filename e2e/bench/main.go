// Command bench measures Nave against bare applies, Helm and, given their binaries,
// Argo CD and Flux. It prints a Markdown table for each part, and fails if a target
// is missed. `make bench` builds and runs it; docs/reference/performance.md has the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/go-logr/logr"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

// bench holds the parameters of a run. Its paths are absolute.
type bench struct {
	dir, nave, config      string
	helm, kustomize, chart string
	pprof                  string
	pushes, runs, clusters int
	argo                   argoOptions
	flux                   fluxOptions
	// peers has one for each run of another tool.
	peers []peer
}

type part struct {
	name string
	run  func(*bench, context.Context) (*table, error)
}

var parts = []part{
	{"compare", (*bench).compare},
	{"first", (*bench).first},
	{"distance", (*bench).distance},
	{"chart", (*bench).realChart},
	{"renders", (*bench).largeRenders},
	{"diff", (*bench).diff},
	{"bulk", (*bench).bulk},
	{"objects", (*bench).moreObjects},
	{"syncs", (*bench).moreSyncs},
	{"set", (*bench).set},
	{"files", (*bench).moreFiles},
	{"fleet", (*bench).fleet},
	{"agents", (*bench).agents},
	{"reconnect", (*bench).reconnect},
	{"scale", (*bench).scale},
	{"page", (*bench).page},
}

func main() {
	b := &bench{}
	flag.StringVar(&b.nave, "nave", "bin/nave", "the nave binary")
	flag.StringVar(&b.config, "config", "config", "the kustomization that installs Nave")
	flag.StringVar(&b.helm, "helm", "", "the helm binary")
	flag.StringVar(&b.kustomize, "kustomize", "", "the kustomize binary, which Argo CD runs")
	flag.StringVar(&b.chart, "chart", "", "the folder of a real chart with its dependencies, to render beside Helm")
	flag.StringVar(&b.argo.folder, "argo", "", "a folder with argocd-application-controller, argocd-repo-server, git-verify-wrapper.sh, redis-server and the CRDs")
	flag.Func("argo-apply", "client or server, for one run of Argo CD (repeatable; default client, server and server)", b.argo.addApply)
	flag.StringVar(&b.flux.folder, "flux", "", "a folder with source-controller, kustomize-controller and their CRDs")
	flag.StringVar(&b.pprof, "pprof", "0", "Nave's --pprof-bind-address")
	flag.IntVar(&b.pushes, "pushes", 5, "how many pushes a median is taken of")
	flag.IntVar(&b.runs, "runs", 5, "how many first syncs or commands a median is taken of")
	flag.IntVar(&b.clusters, "clusters", 1000, "the size of the simulated fleet")
	flag.Func("flux-workers", "the --concurrent of one run of Flux (repeatable; default 4, 20 and 4)", b.flux.addWorkers)
	only := flag.String("parts", "", "the parts to run, with commas (default "+strings.Join(names(parts), ",")+")")
	keep := flag.Bool("keep", false, "keep the logs even if all goes well")
	flag.Parse()
	log.SetFlags(log.Ltime)
	ctrllog.SetLogger(logr.Discard())

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	missed, err := b.run(ctx, *only)
	stop()
	if b.dir != "" && (err != nil || *keep) {
		log.Print("The logs are in ", b.dir)
	} else {
		err = errors.Join(err, os.RemoveAll(b.dir))
	}
	if err == nil && missed > 0 {
		err = fmt.Errorf("targets missed: %d", missed)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) run(ctx context.Context, only string) (missed int, err error) {
	chosen, err := choose(only)
	if err != nil {
		return 0, err
	}
	if err := b.settle(); err != nil {
		return 0, err
	}
	if b.dir, err = os.MkdirTemp("", "nave-bench-"); err != nil {
		return 0, err
	}
	for _, p := range chosen {
		t, err := p.run(b, ctx)
		if err != nil {
			return 0, fmt.Errorf("%s: %w", p.name, err)
		}
		fmt.Println(t)
		missed += t.missed
	}
	return missed, nil
}

// settle completes and checks the parameters, before minutes are spent.
func (b *bench) settle() (err error) {
	if b.pushes < 1 || b.runs < 1 || b.clusters < 10 {
		return errors.New("-pushes and -runs must be at least 1, and -clusters at least 10")
	}
	for _, path := range []*string{&b.nave, &b.config, &b.helm, &b.kustomize, &b.chart} {
		if *path == "" {
			continue
		}
		if *path, err = filepath.Abs(*path); err != nil {
			return err
		}
		if _, err := os.Stat(*path); err != nil {
			return err
		}
	}
	argos, err := b.argo.peers(b.kustomize)
	if err != nil {
		return err
	}
	fluxes, err := b.flux.peers()
	b.peers = slices.Concat(argos, fluxes)
	return err
}

func choose(only string) (chosen []part, _ error) {
	if only == "" {
		return parts, nil
	}
	for name := range strings.SplitSeq(only, ",") {
		i := slices.Index(names(parts), name)
		if i < 0 {
			return nil, fmt.Errorf("-parts: %q is not one of %s", name, strings.Join(names(parts), ", "))
		}
		chosen = append(chosen, parts[i])
	}
	return chosen, nil
}

func names(parts []part) (all []string) {
	for _, p := range parts {
		all = append(all, p.name)
	}
	return all
}
