package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"
)

func (b *bench) first(ctx context.Context) (*table, error) {
	return b.race(ctx, "First sync of 10 Syncs on 5 spokes", standard)
}

func (b *bench) distance(ctx context.Context) (*table, error) {
	far := standard
	far.roundTrip = 50 * time.Millisecond
	return b.race(ctx, "The first sync with 50 ms more to each spoke and back", far)
}

// race has the floor and Nave take turns, since a machine's pace drifts. The peers are
// too far off for that to matter, and run once in each configuration.
func (b *bench) race(ctx context.Context, title string, l layout) (*table, error) {
	floors, naves := make([]cost, b.runs), make([]cost, b.runs)
	for i := range b.runs {
		var err error
		if floors[i], err = b.floor(ctx, l); err != nil {
			return nil, err
		}
		if naves[i], err = b.start(ctx, &nave{bench: b}, l); err != nil {
			return nil, err
		}
	}
	names, columns := []string{"Floor"}, [][]cost{floors}
	for _, who := range b.peers {
		if slices.Contains(names, who.title()) {
			continue
		}
		s, err := b.start(ctx, who, l)
		if err != nil {
			return nil, err
		}
		names, columns = append(names, who.title()), append(columns, []cost{s})
	}
	return tabulate(newTable(title, append(names, "Nave")...), append(columns, naves)), nil
}

func (b *bench) start(ctx context.Context, who contender, l layout) (s cost, err error) {
	err = b.try(ctx, who, l, func(_ *trial, first cost) error { s = first; return nil })
	return s, err
}

// tabulate takes the runs of each column: the floor's first, and Nave's last.
func tabulate(t *table, columns [][]cost) *table {
	show := func(measure string, figure func(cost) time.Duration) {
		t.show(measure, figuresOf(columns, func(runs []cost) string { return span(middle(runs, figure)) })...)
	}
	took := func(s cost) time.Duration { return s.took }
	show("Until the last object has arrived", took)
	t.wantRatio(ratio(middle(columns[len(columns)-1], took), middle(columns[0], took)), 1.3, "the floor")
	t.show("Quickest and slowest run", figuresOf(columns, func(runs []cost) string {
		times := figuresOf(runs, took)
		return fmt.Sprintf("%s, %s", span(slices.Min(times)), span(slices.Max(times)))
	})...)
	t.show("Requests to spokes", figuresOf(columns, func(runs []cost) string {
		return strconv.Itoa(middle(runs, func(s cost) int { return s.toSpokes }))
	})...)
	for _, user := range users {
		show("CPU of "+string(user), func(s cost) time.Duration { return s.load[user] })
	}
	return t
}
