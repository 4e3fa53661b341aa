package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/nave-gitops/nave/e2e/local/chartserver"
)

const charts, chartObjects = 9, 300

const chartSync = `apiVersion: nave.dev/v1alpha1
kind: Sync
metadata: {name: %[1]s, namespace: nave-system}
spec:
  sourceRef: {name: fleet}
  targetNamespace: %[1]s
  helm: {chart: {url: %[2]q, name: %[1]s, version: 1.0.0}}
  clusterSelector: {}
  health: {timeout: 24h}
`

// diff measures `nave diff` of one small Sync, on a hub whose other Syncs of that repository name charts.
func (b *bench) diff(ctx context.Context) (*table, error) {
	server := chartserver.StartRepository(chartserver.Options{})
	defer server.Close()
	result := newTable(fmt.Sprintf("nave diff of a Sync of 31 objects, beside %d charts of %d, on a simulated spoke", charts, chartObjects),
		"CPU", "Time", "Downloads in all runs")
	err := b.try(ctx, &nave{bench: b}, layout{apps: newApps(1, 31), spokes: 1, simulated: true}, func(t *trial, _ cost) error {
		if err := t.addCharts(ctx, server); err != nil {
			return err
		}
		small, runs := t.apps[0], b.runs
		show := func(measure string, change map[string]string, c command) (cpu time.Duration, downloads int, _ error) {
			before := server.Downloads()
			c.dir = t.repo.Dir()
			if err := t.repo.Edit(change); err != nil {
				return 0, 0, err
			}
			used, err := c.cost(ctx, runs)
			downloads = server.Downloads() - before
			result.show(measure, span(used.cpu), span(used.took), strconv.Itoa(downloads))
			return used.cpu, downloads, err
		}
		render, _, err := show("nave render of that Sync's folder", nil, command{argv: []string{b.nave, "render", small.folder()}})
		if err != nil {
			return err
		}
		diff := command{exit: 1, argv: []string{
			b.nave, "diff", small.name, "--source=fleet", "--kubeconfig", t.hub.KubeconfigPath(), "--allow-remote-host=127.0.0.1",
		}}
		changed := small.settings(1)
		cpu, _, err := show("One line has changed", map[string]string{changed.file: changed.yaml}, diff)
		if err != nil {
			return err
		}
		result.wantRatio(ratio(cpu, render), 2, "the render's")
		small.objects++
		cpu, downloads, err := show("An object is new, which any chart could have too", small.files(), diff)
		result.wantRatio(ratio(cpu, render), 2, "the render's")
		// Each run needs each chart, so only this count shows that none came twice.
		result.show("Its downloads of each chart, in each run", "", "", fmt.Sprintf("%.2f", ratio(downloads, charts*runs)))
		result.want(downloads == charts*runs, "one")
		return err
	})
	return result, err
}

func (t *trial) addCharts(ctx context.Context, server *chartserver.Repository) error {
	var syncs []string
	for i := range charts {
		a := app{name: fmt.Sprint("chart-", i), objects: chartObjects}
		if _, err := server.Publish(a.chart(".")); err != nil {
			return err
		}
		syncs = append(syncs, fmt.Sprintf(chartSync, a.name, server.URL()))
	}
	return errors.Join(t.apply(ctx, syncs...), await(ctx, "the charts", t.who.delivered), t.rest(ctx))
}
