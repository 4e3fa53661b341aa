package main

import (
	"context"
	"fmt"
	"path/filepath"
	"time"
)

// realChart measures `nave render` beside Helm. Both print the CRDs.
func (b *bench) realChart(ctx context.Context) (*table, error) {
	t := newTable("The render of a real chart", "helm template", "nave render")
	if b.chart == "" || b.helm == "" {
		t.show("Not measured without -chart and -helm", "", "")
		return t, nil
	}
	helm, err := command{argv: []string{b.helm, "template", b.chart, "--include-crds"}}.cost(ctx, b.runs)
	if err != nil {
		return nil, err
	}
	nave, err := command{argv: []string{b.nave, "render", b.chart}}.cost(ctx, b.runs)
	if err != nil {
		return nil, err
	}
	t.show("CPU for "+filepath.Base(b.chart), span(helm.cpu), span(nave.cpu))
	t.wantRatio(ratio(nave.cpu, helm.cpu), 1.5, "Helm's")
	t.show("Time", span(helm.took), span(nave.took))
	return t, nil
}

// largeRenders measures `nave render` of what kustomize alone takes quadratic time for.
func (b *bench) largeRenders(ctx context.Context) (*table, error) {
	sizes := []int{300, 1000, 3000, 10_000}
	t := newTable("The time of a render", figuresOf(sizes, func(n int) string { return fmt.Sprint(n, " objects") })...)
	for _, shape := range []struct {
		name  string
		files func(app) map[string]string
	}{
		{"A chart", func(a app) map[string]string { return a.chart(a.folder()) }},
		{"A kustomization with namePrefix", app.prefixed},
		{"A chart in a kustomization with namePrefix", app.prefixedChart},
	} {
		var times []time.Duration
		for _, n := range sizes {
			a := app{name: "app", objects: n}
			dir, err := b.writeFiles(shape.files(a))
			if err != nil {
				return nil, err
			}
			c, err := command{dir: dir, argv: []string{b.nave, "render", a.folder(), "--root", "."}}.cost(ctx, min(3, b.runs))
			if err != nil {
				return nil, err
			}
			times = append(times, c.took)
		}
		t.show(shape.name, figuresOf(times, span)...)
		t.wantRatio(max(ratio(times[2], times[0]), ratio(times[3], times[1])), 12, "that of a tenth")
	}
	return t, nil
}
