package main

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// A start is a first sync.
type start struct {
	cost
	// load ends with the last object's arrival.
	load load
}

// fill has every object put on the empty spokes.
func (r *rig) fill(ctx context.Context, begin func() error) (took time.Duration, _ load, _ error) {
	before, err := r.load()
	if err != nil {
		return 0, nil, err
	}
	began := time.Now()
	if err := begin(); err != nil {
		return 0, nil, err
	}
	if took, err = arrival(ctx, r.spokes, began, pathsOf(r.apps)...); err != nil {
		return 0, nil, err
	}
	after, err := r.load()
	return took, after.since(before), err
}

func (b *bench) first(ctx context.Context) (*table, error) {
	return b.race(ctx, "First sync of 10 Syncs on 5 spokes", standard)
}

func (b *bench) distance(ctx context.Context) (*table, error) {
	far := standard
	far.roundTrip = 50 * time.Millisecond
	return b.race(ctx, "The first sync with 50 ms more to each spoke and back", far)
}

// race has the floor and Nave take turns, since a machine's pace drifts. Flux is
// too far off for that to matter, and runs once with each count of workers.
func (b *bench) race(ctx context.Context, title string, l layout) (*table, error) {
	floors, naves := make([]start, b.runs), make([]start, b.runs)
	for i := range b.runs {
		var err error
		if floors[i], err = b.floor(ctx, l); err != nil {
			return nil, err
		}
		if naves[i], err = b.start(ctx, &nave{bench: b}, l); err != nil {
			return nil, err
		}
	}
	names, columns := []string{"Floor"}, [][]start{floors}
	for _, workers := range slices.Compact(slices.Sorted(slices.Values(b.fluxWorkers))) {
		who := &flux{folder: b.flux, workers: workers}
		s, err := b.start(ctx, who, l)
		if err != nil {
			return nil, err
		}
		names, columns = append(names, who.title()), append(columns, []start{s})
	}
	return tabulate(newTable(title, append(names, "Nave")...), append(columns, naves)), nil
}

func (b *bench) start(ctx context.Context, who contender, l layout) (s start, err error) {
	err = b.try(ctx, who, l, func(_ *trial, first start) error { s = first; return nil })
	return s, err
}

// tabulate takes the runs of each column: the floor's first, and Nave's last.
func tabulate(t *table, columns [][]start) *table {
	show := func(measure string, figure func(start) time.Duration) {
		t.show(measure, figuresOf(columns, func(runs []start) string { return span(middle(runs, figure)) })...)
	}
	took := func(s start) time.Duration { return s.took }
	show("Until the last object has arrived", took)
	t.wantRatio(ratio(middle(columns[len(columns)-1], took), middle(columns[0], took)), 1.5, "the floor")
	t.show("Quickest and slowest run", figuresOf(columns, func(runs []start) string {
		times := figuresOf(runs, took)
		return fmt.Sprintf("%s, %s", span(slices.Min(times)), span(slices.Max(times)))
	})...)
	for _, user := range users {
		show("CPU of "+string(user), func(s start) time.Duration { return s.load[user] })
	}
	return t
}
