package main

import (
	"context"
	"errors"
	"log"
	"slices"
	"time"

	"github.com/nave-gitops/nave/e2e/bench/internal/meter"
)

const (
	// calm is how long a contender must send nothing but probes, to count as done.
	calm = 2 * time.Second
	// afterRestart is how long requests count at least, since a contender may spread them out.
	afterRestart = 15 * time.Second
	// rarely keeps periodic work out of the measurements that are not about it.
	rarely = 24 * time.Hour
)

// A contender delivers a rig's apps to its spokes.
type contender interface {
	name() string
	// install readies the hub, and registers the spokes.
	install(context.Context, *rig) error
	start(context.Context) error
	stop() error
	// request declares the repository, and sets its reconcile annotation anew.
	request(context.Context) error
	// declare has every app delivered to every spoke.
	declare(ctx context.Context, driftInterval time.Duration) error
	// delivered reports whether the hub says that the last commit is everywhere.
	delivered(context.Context) (bool, error)
}

// A trial is a contender that runs on a rig.
type trial struct {
	*rig
	who   contender
	meter *meter.Meter
	// version counts the pushes.
	version int
}

// A step returns how long it took to reach its goal.
type step func(began time.Time) (took time.Duration, _ error)

// A cost is what a step took, up to its last consequence.
type cost struct {
	traffic
	// took ends with the step's goal, such as a change being on all spokes.
	took, cpu time.Duration
	// load ends with the goal too. Only a delivery has one.
	load load
}

// try makes the first sync, and hands the trial to more steps.
func (b *bench) try(ctx context.Context, who contender, l layout, steps func(t *trial, first cost) error) (err error) {
	r, err := b.newRig(ctx, who.name(), l)
	if err != nil {
		return err
	}
	defer r.close()
	t := &trial{rig: r, who: who}
	if t.meter, err = meter.Start(r.contends); err != nil {
		return err
	}
	defer t.meter.Close()
	if err := who.install(ctx, r); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, who.stop()) }()
	if err := errors.Join(who.start(ctx), t.rest(ctx)); err != nil {
		return err
	}
	first, err := t.delivery(ctx, "first sync", 0, pathsOf(r.apps), func() error { return errors.Join(who.request(ctx), who.declare(ctx, rarely)) })
	if err != nil {
		return err
	}
	return steps(t, first)
}

// delivery measures until the paths are on all spokes but the first, which begin must leave frozen. Then it thaws those.
func (t *trial) delivery(ctx context.Context, name string, frozen int, paths []string, begin func() error) (cost, error) {
	var used load
	c, err := t.measure(ctx, name, func(time.Time) (took time.Duration, err error) {
		took, used, err = t.deliver(ctx, t.spokes[frozen:], paths, begin)
		return took, errors.Join(err, each(t.spokes[:frozen], spoke.Thaw))
	})
	c.load = used
	return c, err
}

// measure does a step, and waits until the contender has no more to say about it.
func (t *trial) measure(ctx context.Context, name string, s step) (cost, error) {
	return t.count(name, func(began time.Time) (time.Duration, error) {
		took, err := s(began)
		if err != nil {
			return 0, err
		}
		if err := await(ctx, "the hub to report the commit", t.who.delivered); err != nil {
			return 0, err
		}
		return took, t.rest(ctx)
	})
}

// count returns what the contender has used during a step.
func (t *trial) count(name string, s step) (c cost, _ error) {
	before, err := t.meter.CPU()
	if err != nil {
		return c, err
	}
	began := time.Now()
	if c.took, err = s(began); err != nil {
		return c, err
	}
	after, err := t.meter.CPU()
	if err != nil {
		return c, err
	}
	c.cpu = after - before
	c.traffic, err = t.trafficSince(began)
	log.Printf("  %s: %s, %s of CPU, %d requests to spokes, %d writes to the hub, %s at most", name, span(c.took), span(c.cpu), c.toSpokes, c.hubWrites, mebibytes(t.meter.Peak()))
	return c, err
}

// rest waits for a calm.
func (t *trial) rest(ctx context.Context) error {
	return await(ctx, "the requests to end", func(ctx context.Context) (bool, error) {
		began := time.Now()
		if err := pause(ctx, calm); err != nil {
			return false, err
		}
		seen, err := t.trafficSince(began)
		return seen.toSpokes == seen.probes && seen.hubWrites == 0, err
	})
}

// median repeats a step, and returns the median of each figure.
func median(n int, once func() (cost, error)) (cost, error) {
	costs := make([]cost, n)
	for i := range costs {
		var err error
		if costs[i], err = once(); err != nil {
			return cost{}, err
		}
	}
	used := load{}
	for _, u := range users {
		used[u] = middle(costs, func(c cost) time.Duration { return c.load[u] })
	}
	return cost{
		load: used,
		took: middle(costs, func(c cost) time.Duration { return c.took }),
		cpu:  middle(costs, func(c cost) time.Duration { return c.cpu }),
		traffic: traffic{
			toSpokes:     middle(costs, func(c cost) int { return c.toSpokes }),
			probes:       middle(costs, func(c cost) int { return c.toSpokes }) - middle(costs, func(c cost) int { return c.toSpokes - c.probes }),
			hubWrites:    middle(costs, func(c cost) int { return c.hubWrites }),
			statusWrites: middle(costs, func(c cost) int { return c.statusWrites }),
		},
	}, nil
}

func middle[T any, N ~int | ~int64](samples []T, figure func(T) N) N {
	return percentile(figuresOf(samples, figure), 50)
}

func figuresOf[T, N any](samples []T, figure func(T) N) []N {
	figures := make([]N, len(samples))
	for i, sample := range samples {
		figures[i] = figure(sample)
	}
	return figures
}

// percentile returns the least figure that p percent of all do not exceed.
func percentile[N ~int | ~int64](figures []N, p int) N {
	return slices.Sorted(slices.Values(figures))[(len(figures)*p+99)/100-1]
}
