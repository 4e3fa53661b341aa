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
	// tool is empty for Nave.
	tool                                tool
	push, readme, restart, frozen, idle cost
	peak, anonymous                     int64
	// repair is the median of single edits, and repair99 the 99th percentile of many. Zero is for one that was not measured.
	repair, repair99 time.Duration
}

func (b *bench) record(ctx context.Context, who contender) (r record, err error) {
	if p, isPeer := who.(peer); isPeer {
		r.tool = p.tool()
	}
	err = b.try(ctx, who, standard, func(t *trial, _ cost) (err error) {
		if r.push, err = t.pushes(ctx, b.pushes, 0); err != nil {
			return err
		}
		if r.readme, err = t.pushReadme(ctx); err != nil {
			return err
		}
		if err := r.addRepairs(ctx, t); err != nil {
			return err
		}
		frozenPushes := b.pushes
		if r.tool != "" {
			frozenPushes = 1 // A peer can take a minute for each, and no target rests on its figure.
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

// addRepairs spares Flux, which waits for its interval. Argo CD would fall behind the many edits, which says little about one.
func (r *record) addRepairs(ctx context.Context, t *trial) error {
	if r.tool == fluxTool {
		return nil
	}
	all := t.planEdits(singleEdits + manyEdits)
	times, err := t.repairs(ctx, all[:singleEdits], singleEditGap)
	if err != nil {
		return err
	}
	if r.repair = percentile(times, 50); r.tool != "" {
		return nil
	}
	if times, err = t.repairs(ctx, all[singleEdits:], manyEditsGap); err == nil {
		r.repair99 = percentile(times, 99)
	}
	return err
}

// comparison is a table with a column for each run of a peer, and then Nave's.
type comparison struct {
	*table
	peers []record
	nave  record
}

// row shows a figure, and returns Nave's and the best of each tool that has run.
func row[N ~int | ~int64](c comparison, measure string, format func(N) string, figure func(record) N) (nave N, best map[tool]N) {
	var cells []string
	best = map[tool]N{}
	for _, r := range c.peers {
		cells = append(cells, format(figure(r)))
		if least, seen := best[r.tool]; !seen || figure(r) < least {
			best[r.tool] = figure(r)
		}
	}
	c.show(measure, append(cells, format(figure(c.nave)))...)
	return figure(c.nave), best
}

func atMost[N ~int | ~int64](c comparison, most N, measure string, format func(N) string, figure func(record) N) {
	nave, _ := row(c, measure, format, figure)
	c.want(nave <= most, "at most %s", format(most))
}

// fraction has a tool's best figure be at least some times Nave's.
func fraction[N ~int64](c comparison, of tool, times float64, measure string, format func(N) string, figure func(record) N) {
	nave, best := row(c, measure, format, figure)
	if theirs, ran := best[of]; ran {
		c.want(ratio(theirs, nave) >= times, "1/%.3g of %s's, at most 1/%.3g", ratio(theirs, nave), of, times)
	} else {
		c.skip("not checked without %s", of)
	}
}

func (b *bench) compare(ctx context.Context) (_ *table, err error) {
	var c comparison
	if c.nave, err = b.record(ctx, &nave{bench: b}); err != nil {
		return nil, err
	}
	var columns []string
	for _, who := range b.peers {
		r, err := b.record(ctx, who)
		if err != nil {
			return nil, err
		}
		c.peers, columns = append(c.peers, r), append(columns, who.title())
	}
	c.table = newTable("10 Syncs on 5 spokes", append(columns, "Nave")...)
	c.fill()
	return c.table, nil
}

func (c comparison) fill() {
	fraction(c, argoCD, 10, "One-line push, until it is on all spokes", span, func(r record) time.Duration { return r.push.took })
	fraction(c, argoCD, 20, "Its CPU", span, func(r record) time.Duration { return r.push.cpu })
	atMost(c, 15, "Its requests to spokes, but for probes", strconv.Itoa, func(r record) int { return r.push.toSpokes - r.push.probes })
	atMost(c, 26, "Its writes to the hub", strconv.Itoa, func(r record) int { return r.push.hubWrites })
	atMost(c, 0, "README commit: requests to spokes, but for probes", strconv.Itoa, func(r record) int { return r.readme.toSpokes - r.readme.probes })
	atMost(c, 50, "Idle minute: requests to spokes", strconv.Itoa, func(r record) int { return r.idle.toSpokes })
	atMost(c, 140*time.Millisecond, "Its CPU", span, func(r record) time.Duration { return r.idle.cpu })
	atMost(c, 200, "Restart: requests to spokes", strconv.Itoa, func(r record) int { return r.restart.toSpokes })
	atMost(c, 0, "Its writes to spokes", strconv.Itoa, func(r record) int { return r.restart.spokeWrites })

	ifMeasured := func(d time.Duration) string {
		if d == 0 {
			return ""
		}
		return span(d)
	}
	row(c, fmt.Sprintf("Drift repair, median of %d single edits", singleEdits), ifMeasured, func(r record) time.Duration { return r.repair })
	atMost(c, 25*time.Millisecond, fmt.Sprintf("The 99th percentile of %d edits, twenty a second", manyEdits), ifMeasured,
		func(r record) time.Duration { return r.repair99 })

	frozen, _ := row(c, "Push with one spoke frozen, until it is on the others (one push of each peer)", span, func(r record) time.Duration { return r.frozen.took })
	c.wantRatio(ratio(frozen, c.nave.push.took), 1.2, "the usual")
	fraction(c, fluxTool, 2, "Peak memory", mebibytes, func(r record) int64 { return r.peak })
	row(c, "The same without the pages of the binaries", mebibytes, func(r record) int64 { return r.anonymous })
}
