package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strconv"
	"strings"

	"github.com/nave-gitops/nave/e2e/internal/provider"
	"github.com/nave-gitops/nave/e2e/local"
)

// withAgents is Nave with an agent in each real spoke.
type withAgents struct {
	*nave
	agents  []*provider.Agent
	release func()
}

func (w *withAgents) name() string { return "agents" }

func (w *withAgents) install(ctx context.Context, r *rig) error { return w.installHub(ctx, r) }

// start may be called once, since it joins the spokes.
func (w *withAgents) start(ctx context.Context) error {
	gateway, release, err := local.ReserveAddress(ctx)
	if err != nil {
		return err
	}
	w.release = release
	if err := w.replicas[0].Start(ctx, "--gateway-bind-address="+gateway); err != nil {
		return err
	}
	for _, s := range w.spokes {
		cluster := s.(*realSpoke).Cluster
		join := exec.CommandContext(ctx, w.bench.nave, "join", s.Name(), "--kubeconfig", w.hub.KubeconfigPath(), "--spoke-kubeconfig", cluster.KubeconfigPath(),
			"--agent", "--gateway", "https://"+gateway, "--wait=false")
		if out, err := join.CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, out)
		}
		w.agents = append(w.agents, w.local.NewAgent(cluster))
		if err := w.agents[len(w.agents)-1].Start(ctx); err != nil {
			return err
		}
	}
	return w.awaitSpokes(ctx)
}

func (w *withAgents) stop() (err error) {
	for _, agent := range w.agents {
		err = errors.Join(err, agent.Stop())
	}
	if w.release != nil {
		defer w.release()
	}
	return errors.Join(err, w.nave.stop())
}

// heap returns the most that any agent has in use, garbage included.
func (w *withAgents) heap(ctx context.Context) (most int64, _ error) {
	for _, agent := range w.agents {
		text, err := agent.Metrics(ctx)
		if err != nil {
			return 0, err
		}
		_, rest, _ := strings.Cut(string(text), "\ngo_memstats_heap_inuse_bytes ")
		var used float64
		if _, err := fmt.Sscan(rest, &used); err != nil {
			return 0, fmt.Errorf("an agent's heap: %w", err)
		}
		most = max(most, int64(used))
	}
	return most, nil
}

func (b *bench) agents(ctx context.Context) (*table, error) {
	var dialled, push, idle cost
	var heap int64
	err := b.try(ctx, &nave{bench: b}, standard, func(t *trial, _ cost) (err error) {
		dialled, err = t.pushes(ctx, b.pushes, 0)
		return err
	})
	if err != nil {
		return nil, err
	}
	who := &withAgents{nave: &nave{bench: b}}
	err = b.try(ctx, who, standard, func(t *trial, _ cost) (err error) {
		if push, err = t.pushes(ctx, b.pushes, 0); err != nil {
			return err
		}
		if idle, err = t.idleMinute(ctx); err == nil {
			heap, err = who.heap(ctx)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	t := newTable("10 Syncs on 5 spokes, with agents", "Dialled", "With agents")
	t.show("One-line push, until it is on all spokes", span(dialled.took), span(push.took))
	t.wantRatio(ratio(push.took, dialled.took), 1.5, "the dialled")
	t.show("Its writes to the hub", strconv.Itoa(dialled.hubWrites), strconv.Itoa(push.hubWrites))
	t.show("Idle minute: writes to the hub", "", strconv.Itoa(idle.hubWrites))
	t.want(idle.hubWrites == 0, "none")
	t.show("Heap in use of the largest idle agent, with 310 objects", "", mebibytes(heap))
	t.want(heap < 64<<20, "under 64 MiB")
	return t, nil
}
