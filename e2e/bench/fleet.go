package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/bench/internal/meter"
)

const fleetSyncs = 5

func simulated(clusters int) layout {
	return layout{apps: newApps(fleetSyncs, 10), spokes: clusters, simulated: true}
}

// A census holds Nave's figures on a simulated fleet.
type census struct {
	clusters int
	// The spokes that are silent have just become so, and those that are gone are known to be.
	first, push, silent, gone cost
	// loss is the reporting of those that are gone.
	loss            cost
	firstPeak, peak int64
	// status is the size of the largest status of a Sync while they are gone, in bytes of JSON.
	status int
}

func (b *bench) census(ctx context.Context, clusters int) (c census, err error) {
	err = b.try(ctx, &nave{bench: b}, simulated(clusters), func(t *trial, first cost) (err error) {
		c.clusters, c.first, c.firstPeak = clusters, first, t.meter.PeakAnonymous()
		if c.push, err = t.pushes(ctx, b.pushes, 0); err != nil {
			return err
		}
		silent := clusters * 3 / 10
		if c.silent, err = t.pushes(ctx, b.pushes, silent); err != nil {
			return err
		}
		c.loss, err = t.count("loss of the silent", func(began time.Time) (_ time.Duration, err error) {
			c.status, err = t.lose(ctx, silent)
			return time.Since(began), err
		})
		if err != nil {
			return err
		}
		c.gone, err = t.push(ctx, silent, func() error { return nil })
		c.peak = t.meter.Peak()
		return err
	})
	return c, err
}

// lose freezes the first spokes until every Sync reports them, and returns the size of the largest status.
func (t *trial) lose(ctx context.Context, spokes int) (size int, _ error) {
	if err := each(t.spokes[:spokes], spoke.Freeze); err != nil {
		return 0, err
	}
	var syncs v1alpha1.SyncList
	err := await(ctx, "the silent spokes to be reported", func(ctx context.Context) (bool, error) {
		err := t.admin.List(ctx, &syncs)
		return !slices.ContainsFunc(syncs.Items, func(s v1alpha1.Sync) bool { return int(s.Status.Clusters.Unreachable) < spokes }), err
	})
	if err := errors.Join(err, t.rest(ctx)); err != nil {
		return 0, err
	}
	for _, sync := range syncs.Items {
		text, err := json.Marshal(sync.Status)
		if err != nil {
			return 0, err
		}
		size = max(size, len(text))
	}
	return size, nil
}

func (b *bench) fleet(ctx context.Context) (*table, error) {
	small, err := b.census(ctx, b.clusters/10)
	if err != nil {
		return nil, err
	}
	large, err := b.census(ctx, b.clusters)
	if err != nil {
		return nil, err
	}
	t := newTable("5 Syncs of 10 objects on simulated spokes", fmt.Sprint(small.clusters, " clusters"), fmt.Sprint(large.clusters, " clusters"))
	show := func(measure string, cell func(census) string) { t.show(measure, cell(small), cell(large)) }
	perCluster := func(measure string, figure func(census) time.Duration) {
		show(measure, func(c census) string { return span(figure(c)) })
		t.wantRatio(ratio(figure(large), figure(small))/ratio(large.clusters, small.clusters), slack, "as much for each cluster")
	}
	perCluster("First sync", func(c census) time.Duration { return c.first.took })
	perCluster("Its CPU", func(c census) time.Duration { return c.first.cpu })
	perCluster("One-line push", func(c census) time.Duration { return c.push.took })
	perCluster("Its CPU", func(c census) time.Duration { return c.push.cpu })
	for _, u := range []user{byContender, byHub, byEtcd, byBench} {
		show("CPU of "+string(u)+": usual push, as 30% go silent, once they are unreachable", func(c census) string {
			return span(c.push.load[u]) + ", " + span(c.silent.load[u]) + ", " + span(c.gone.load[u])
		})
	}
	show("Writes to the status of all Syncs: first sync, push, loss of 30%", func(c census) string {
		return fmt.Sprintf("%d, %d, %d", c.first.statusWrites, c.push.statusWrites, c.loss.statusWrites)
	})
	ofAll := max(large.first.statusWrites, large.silent.statusWrites, large.loss.statusWrites, large.gone.statusWrites)
	t.want(max(ofAll/fleetSyncs, large.push.statusWrites)*10 < large.clusters, "for each Sync, under a tenth of the clusters")
	asUsual := func(measure string, figure func(census) time.Duration) {
		show(measure, func(c census) string { return span(figure(c)) })
		t.wantRatio(max(ratio(figure(small), small.push.took), ratio(figure(large), large.push.took)), 1.2, "the usual")
	}
	asUsual("Push as 30% go silent, until it is on the others", func(c census) time.Duration { return c.silent.took })
	asUsual("One push once they are reported as unreachable", func(c census) time.Duration { return c.gone.took })
	show("Largest status of a Sync at that time", func(c census) string { return fmt.Sprintf("%.1f KiB", float64(c.status)/1024) })
	t.want(large.status < 16<<10, "under 16 KiB")
	show("Peak memory", func(c census) string { return mebibytes(c.peak) })
	share := large.peak / int64(large.clusters)
	t.want(share < 1<<20, "%d KiB for each cluster, under 1 MiB", share>>10)
	return t, b.compareShards(ctx, t, large)
}

// compareShards adds the peak memory of a first sync by two shards to that of one replica.
// It leaves out the binary, whose pages replicas share only because they are on one machine.
func (b *bench) compareShards(ctx context.Context, t *table, whole census) error {
	var meters []*meter.Meter
	for _, flag := range []string{"--pprof-bind-address=" + b.pprof, "--shard=a", "--shard=b"} {
		m, err := meter.Start(func(argv []string) bool { return slices.Contains(argv, flag) })
		if err != nil {
			return err
		}
		defer m.Close()
		meters = append(meters, m)
	}
	if err := b.try(ctx, &nave{bench: b, shards: []string{"a", "b"}}, simulated(whole.clusters), func(*trial, cost) error { return nil }); err != nil {
		return err
	}
	t.show("Peak memory of the first sync, without the pages of the binary", "", mebibytes(whole.firstPeak))
	t.show("The same in each of two shards", "", mebibytes(meters[1].PeakAnonymous())+", "+mebibytes(meters[2].PeakAnonymous()))
	t.wantRatio(ratio(max(meters[1].PeakAnonymous(), meters[2].PeakAnonymous()), whole.firstPeak), 0.6, "as much")
	t.show("The same in the replica that plans for them", "", mebibytes(meters[0].PeakAnonymous()))
	t.wantRatio(ratio(meters[0].PeakAnonymous(), whole.firstPeak), 0.6, "as much")
	return nil
}
