package main

import (
	"context"
	"fmt"
	"time"
)

// slack is how much faster than the work a cost may seem to grow, for noise.
const slack = 1.5

// A sample holds Nave's figures on one layout.
type sample struct {
	first, push cost
	peak        int64
}

// A series is a table with a column for each sample, the smallest first.
type series struct {
	*table
	samples []sample
}

func (b *bench) series(ctx context.Context, title string, columns []string, layouts ...layout) (s series, _ error) {
	s.table = newTable(title, columns...)
	for _, l := range layouts {
		err := b.try(ctx, &nave{bench: b}, l, func(t *trial, first cost) error {
			push, err := t.pushes(ctx, b.pushes, 0)
			s.samples = append(s.samples, sample{first, push, t.meter.Peak()})
			return err
		})
		if err != nil {
			return s, err
		}
	}
	return s, nil
}

// grows shows a figure, which may grow as much as the work does. With no work given, it has no
// target. Of three samples it also compares the two rises, since a fixed cost would hide the growth.
func grows[N ~int | ~int64](s series, work float64, measure string, format func(N) string, figure func(sample) N) {
	s.show(measure, figuresOf(figuresOf(s.samples, figure), format)...)
	switch f := figuresOf(s.samples, figure); {
	case work == 0:
	case len(f) == 2:
		s.wantRatio(ratio(f[1], f[0]), work*slack, "the one before")
	default:
		rise := max(f[1]-f[0], f[0]/2) // One that is smaller may be noise.
		s.wantRatio(max(ratio(f[1], f[0]), ratio(f[2]-f[1], rise)), work*slack, "the figure or the rise before")
	}
}

// lastStep has the last sample's figure be at most some times the one before.
func (s series) lastStep(most float64, measure string, figure func(sample) time.Duration) {
	f := figuresOf(s.samples, figure)
	s.show(measure+", in the last step", figuresOf(f, span)...)
	s.wantRatio(ratio(f[len(f)-1], f[len(f)-2]), most, "the one before")
}

// fill takes how much the work of a first sync grows, and that of a push, which memory may follow.
func (s series) fill(first, push float64) *table {
	grows(s, first, "First sync", span, func(s sample) time.Duration { return s.first.took })
	grows(s, first, "Its CPU", span, func(s sample) time.Duration { return s.first.cpu })
	grows(s, push, "One-line push", span, func(s sample) time.Duration { return s.push.took })
	grows(s, push, "Its CPU", span, func(s sample) time.Duration { return s.push.cpu })
	grows(s, push, "Peak memory", mebibytes, func(s sample) int64 { return s.peak })
	return s.table
}

// moreObjects holds a push to what has changed, as far as it can.
func (b *bench) moreObjects(ctx context.Context) (*table, error) {
	var columns []string
	var layouts []layout
	for _, objects := range []int{100, 1000, 10_000} {
		columns, layouts = append(columns, fmt.Sprint(objects, " objects")), append(layouts, layout{apps: newApps(1, objects), spokes: 1})
	}
	s, err := b.series(ctx, "One Sync on one spoke", columns, layouts...)
	if err != nil {
		return nil, err
	}
	t := s.fill(10, 10)
	s.lastStep(3, "One-line push", func(s sample) time.Duration { return s.push.took })
	return t, nil
}

// moreSyncs counts a push as more work, since every Sync reports the commit.
func (b *bench) moreSyncs(ctx context.Context) (*table, error) {
	var columns []string
	var layouts []layout
	for _, syncs := range []int{10, 100, 1000} {
		columns, layouts = append(columns, fmt.Sprint(syncs, " Syncs")), append(layouts, layout{apps: newApps(syncs, 10), spokes: 1})
	}
	s, err := b.series(ctx, "Syncs of 10 objects on one spoke", columns, layouts...)
	if err != nil {
		return nil, err
	}
	t := s.fill(10, 10)
	s.lastStep(11, "CPU of the first sync", func(s sample) time.Duration { return s.first.cpu })
	s.lastStep(11, "CPU of a push", func(s sample) time.Duration { return s.push.cpu })
	return t, nil
}

// moreFiles sets no target for the first sync, which has to download them all.
func (b *bench) moreFiles(ctx context.Context) (*table, error) {
	s, err := b.series(ctx, "One Sync that reads 50 files", []string{"50 files", "50,000 files"},
		layout{apps: newApps(1, 49), spokes: 1}, layout{apps: newApps(1, 49), spokes: 1, otherFiles: 50_000 - 50})
	if err != nil {
		return nil, err
	}
	return s.fill(0, 1), nil
}
