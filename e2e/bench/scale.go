package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nave-gitops/nave/e2e/bench/internal/meter"
)

// A muster holds Nave's figures with a crowd of agents.
type muster struct {
	agents      int
	first, push serving
	// load is that of the push, until it is reported.
	load              load
	status, ofOneSync time.Duration
	// peak leaves out the pages of the binary.
	peak int64
}

func (b *bench) muster(ctx context.Context, agents int) (m muster, _ error) {
	m.agents = agents
	err := b.withCrowd(ctx, agents, func(c *crowd) error {
		memory, err := meter.Start(c.contends)
		if err != nil {
			return err
		}
		defer memory.Close()
		disconnect := func() {}
		defer func() { disconnect() }()
		m.first, err = c.serve(ctx, crowdSyncs, func() error {
			disconnect = c.connect(ctx)
			return errors.Join(c.request(ctx), c.declare(ctx, rarely))
		})
		if err != nil {
			return err
		}
		if m.push, m.load, err = c.push(ctx); err != nil {
			return err
		}
		status := []string{b.nave, "status", "--kubeconfig", c.hub.KubeconfigPath()}
		all, err := command{argv: status}.cost(ctx, 1)
		if err != nil {
			return err
		}
		one, err := command{argv: append(status, c.apps[0].name)}.cost(ctx, 1)
		m.status, m.ofOneSync, m.peak = all.took, one.took, memory.PeakAnonymous()
		return err
	})
	return m, err
}

func (c *crowd) push(ctx context.Context) (s serving, _ load, _ error) {
	changed := c.apps[0].settings(1)
	if err := errors.Join(c.commit(ctx, map[string]string{changed.file: changed.yaml}), pause(ctx, calm)); err != nil {
		return s, nil, err
	}
	before, err := c.load()
	if err != nil {
		return s, nil, err
	}
	if s, err = c.serve(ctx, 1, func() error { return c.request(ctx) }); err != nil {
		return s, nil, err
	}
	after, err := c.load()
	return s, after.since(before), err
}

// scale measures ten times the usual crowd.
func (b *bench) scale(ctx context.Context) (*table, error) {
	small, err := b.muster(ctx, b.clusters)
	if err != nil {
		return nil, err
	}
	large, err := b.muster(ctx, 10*b.clusters)
	if err != nil {
		return nil, err
	}
	t := newTable(fmt.Sprintf("Simulated agents with %d Syncs each", crowdSyncs), fmt.Sprint(small.agents, " agents"), fmt.Sprint(large.agents, " agents"))
	show := func(measure string, figure func(muster) time.Duration) {
		t.show(measure, span(figure(small)), span(figure(large)))
	}
	perCluster := func(measure string, figure func(muster) time.Duration) {
		show(measure, figure)
		t.wantRatio(ratio(figure(large), figure(small))/ratio(large.agents, small.agents), 1.5, "as much for each cluster")
	}
	perCluster("First sync, until the hub reports it", func(m muster) time.Duration { return m.first.reported })
	perCluster("One-line push, until all agents have it", func(m muster) time.Duration { return m.push.served })
	perCluster("The same until the hub reports it", func(m muster) time.Duration { return m.push.reported })
	for _, u := range []user{byContender, byHub, byEtcd, byBench} {
		show("Its CPU of "+string(u), func(m muster) time.Duration { return m.load[u] })
	}
	show("nave status", func(m muster) time.Duration { return m.status })
	t.want(large.status <= 5*time.Second, "within 5 s")
	show("nave status of one Sync, with each cluster", func(m muster) time.Duration { return m.ofOneSync })
	t.want(large.ofOneSync <= 5*time.Second, "within 5 s")
	t.show("Peak memory, without the pages of the binary", mebibytes(small.peak), mebibytes(large.peak))
	share := large.peak / int64(large.agents)
	t.want(share <= 100<<10, "%d KiB for each cluster, at most 100", share>>10)
	return t, nil
}
