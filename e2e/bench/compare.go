package main

import (
	"context"
	"fmt"
	"strconv"
	"time"
)

// standard has 1,550 objects in all.
var standard = layout{apps: newApps(10, 31), spokes: 5}

// A record holds one contender's figures on the standard layout.
type record struct {
	push, readme, restart, frozen, idle cost
	peak, anonymous                     int64
	// repair is the 99th percentile, for a contender that does not wait for its interval.
	repair time.Duration
}

func (b *bench) record(ctx context.Context, who contender) (r record, err error) {
	_, isNave := who.(*nave)
	err = b.try(ctx, who, standard, func(t *trial, _ cost) (err error) {
		if r.push, err = t.pushes(ctx, b.pushes, 0); err != nil {
			return err
		}
		if r.readme, err = t.pushReadme(ctx); err != nil {
			return err
		}
		frozenPushes := 1 // Flux can take a minute for each, and no target rests on its figure.
		if isNave {
			times, err := t.repairs(ctx)
			if err != nil {
				return err
			}
			r.repair, frozenPushes = percentile(times, 99), b.pushes
		}
		if r.frozen, err = t.pushes(ctx, frozenPushes, 1); err != nil {
			return err
		}
		restarted := time.Now()
		if r.restart, err = t.restart(ctx); err != nil {
			return err
		}
		if r.idle, err = t.idleMinute(ctx); err != nil {
			return err
		}
		since, err := t.trafficSince(restarted) // A write counts however late it comes.
		r.restart.spokeWrites, r.peak, r.anonymous = since.spokeWrites, t.meter.Peak(), t.meter.PeakAnonymous()
		return err
	})
	return r, err
}

// comparison is a table with a column for each run of Flux, and then Nave's.
type comparison struct {
	*table
	flux []record
	nave record
}

// row shows a figure, and returns Nave's and the best of Flux's, which is zero without Flux.
func row[N ~int | ~int64](c comparison, measure string, format func(N) string, figure func(record) N) (nave, flux N) {
	var cells []string
	for i, r := range c.flux {
		if cells = append(cells, format(figure(r))); i == 0 || figure(r) < flux {
			flux = figure(r)
		}
	}
	c.show(measure, append(cells, format(figure(c.nave)))...)
	return figure(c.nave), flux
}

func (c comparison) atMost(most int, measure string, figure func(record) int) {
	nave, _ := row(c, measure, strconv.Itoa, figure)
	c.want(nave <= most, "at most %d", most)
}

// fraction has Flux's best figure be at least some times Nave's.
func fraction[N ~int64](c comparison, times float64, measure string, format func(N) string, figure func(record) N) {
	if nave, flux := row(c, measure, format, figure); len(c.flux) > 0 {
		c.want(ratio(flux, nave) >= times, "1/%.3g of Flux's, at most 1/%.3g", ratio(flux, nave), times)
	}
}

func (b *bench) compare(ctx context.Context) (_ *table, err error) {
	var c comparison
	if c.nave, err = b.record(ctx, &nave{bench: b}); err != nil {
		return nil, err
	}
	var columns []string
	for _, workers := range b.fluxWorkers {
		who := &flux{folder: b.flux, workers: workers}
		r, err := b.record(ctx, who)
		if err != nil {
			return nil, err
		}
		c.flux, columns = append(c.flux, r), append(columns, who.title())
	}
	c.table = newTable("10 Syncs on 5 spokes", append(columns, "Nave")...)
	c.fill()
	return c.table, nil
}

func (c comparison) fill() {
	fraction(c, 10, "One-line push, until it is on all spokes", span, func(r record) time.Duration { return r.push.took })
	c.atMost(30, "Its requests to spokes", func(r record) int { return r.push.toSpokes })
	c.atMost(60, "Its writes to the hub", func(r record) int { return r.push.hubWrites })
	fraction(c, 15, "Its CPU", span, func(r record) time.Duration { return r.push.cpu })
	c.atMost(0, "README commit: requests to spokes, but for probes", func(r record) int { return r.readme.toSpokes - r.readme.probes })
	c.atMost(100, "Idle minute: requests to spokes", func(r record) int { return r.idle.toSpokes })
	fraction(c, 30, "Its CPU", span, func(r record) time.Duration { return r.idle.cpu })
	c.atMost(200, "Restart: requests to spokes", func(r record) int { return r.restart.toSpokes })
	c.atMost(0, "Its writes to spokes", func(r record) int { return r.restart.spokeWrites })

	orInterval := func(d time.Duration) string {
		if d == 0 {
			return "its interval"
		}
		return span(d)
	}
	repair, _ := row(c, fmt.Sprintf("Drift repair, 99th percentile of %d edits", edits), orInterval, func(r record) time.Duration { return r.repair })
	c.want(repair <= 250*time.Millisecond, "at most 250 ms")

	frozen, _ := row(c, "Push with one spoke frozen, until it is on the others", span, func(r record) time.Duration { return r.frozen.took })
	c.wantRatio(ratio(frozen, c.nave.push.took), 1.2, "the usual")
	fraction(c, 2, "Peak memory", mebibytes, func(r record) int64 { return r.peak })
	row(c, "The same without the pages of the binaries", mebibytes, func(r record) int64 { return r.anonymous })
}
