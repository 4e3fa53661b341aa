package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// reconnect measures how long a crowd of agents takes to be served, when all come at once.
func (b *bench) reconnect(ctx context.Context) (*table, error) {
	t := newTable(fmt.Sprintf("%d simulated agents with %d Syncs each, which connect at once", b.clusters, crowdSyncs), "All have their orders", "The hub reports all as delivered")
	return t, b.withCrowd(ctx, b.clusters, func(c *crowd) error {
		for _, round := range []struct {
			name    string
			prepare func(context.Context) error
		}{
			{"For the first time", func(ctx context.Context) error { return errors.Join(c.request(ctx), c.declare(ctx, rarely)) }},
			{"To a controller that has just restarted", func(ctx context.Context) error { return errors.Join(c.stop(), c.startHub(ctx)) }},
			{"After the hub has found all silent", c.awaitSilence},
		} {
			if err := round.prepare(ctx); err != nil {
				return err
			}
			var disconnect func()
			s, err := c.serve(ctx, crowdSyncs, func() error { disconnect = c.connect(ctx); return nil })
			if disconnect(); err != nil {
				return err
			}
			t.show(round.name, span(s.served), span(s.reported))
			t.want(s.served < time.Minute, "served within a minute")
		}
		return nil
	})
}

func (c *crowd) awaitSilence(ctx context.Context) error {
	return errors.Join(
		c.awaitSyncs(ctx, "the silence to be reported", func(counts v1alpha1.ClusterCounts) int32 { return counts.Unreachable }),
		(&trial{rig: c.rig}).rest(ctx))
}
