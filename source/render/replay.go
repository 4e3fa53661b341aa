package render

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nave-gitops/nave/source/render/answers"
	"github.com/nave-gitops/nave/source/render/internal/build"
	"github.com/nave-gitops/nave/source/render/internal/tree"
)

const (
	// maxLookups ends a template that looks up without end.
	maxLookups = 1000
	// lookupPatience is how long a child keeps its slot while a cluster answers.
	lookupPatience = time.Second
)

// A Lookup returns, as JSON, what a chart has looked up. A [RefusedError] is the render's own fault.
type Lookup func(context.Context, answers.Lookup) ([]byte, error)

// RefusedError is a cluster's final word on a lookup. It holds no value.
type RefusedError string

func (e RefusedError) Error() string { return string(e) }

// Replay makes the render of a Recipe with a cluster's answers. Its errors are those of [Render], and of lookup.
func (p *Pool) Replay(
	ctx context.Context, owner string, recipe *Recipe, cluster answers.Cluster, lookup Lookup, limits Limits,
) (Result, error) {
	limits = limits.withDefaults()
	req := request{Job: recipe.Job, MemoryBytes: limits.MemoryBytes}
	req.Job.Mode, req.Job.Cluster = build.Delivery, cluster
	req.Job.FileBytes, req.Job.Objects = limits.FileBytes, limits.Objects
	source := &replay{recipe: recipe, all: map[answers.Lookup]*download{}}
	source.start = func(what answers.Lookup) *download {
		return startDownload(func(d *download) { d.data, d.err = lookup(ctx, what) })
	}
	for {
		out, err := p.attempt(ctx, owner, source, req, limits)
		if source.latest != nil {
			<-source.latest.done
		}
		if errors.Is(err, errUnderWay) {
			continue
		}
		if err != nil {
			return Result{}, err
		}
		return resultOf(out, Reads{}, false)
	}
}

// A replay answers a child from a Recipe and from a cluster. All attempts of a render see the same.
type replay struct {
	recipe *Recipe
	// start begins a lookup, which outlives the attempt that asked for it.
	start  func(answers.Lookup) *download
	all    map[answers.Lookup]*download
	latest *download
}

func (*replay) forget() {}

func (r *replay) answer(_ context.Context, q tree.Query) (tree.Answer, error) {
	if q.Lookup == nil {
		return r.recipe.answer(q), nil
	}
	d, started := r.all[*q.Lookup]
	if !started && len(r.all) == maxLookups {
		return tree.Answer{Refusal: fmt.Sprintf("a render may make %d lookups at most", maxLookups)}, nil
	}
	if !started {
		d = r.start(*q.Lookup)
		r.all[*q.Lookup], r.latest = d, d
	}
	select {
	case <-d.done:
	case <-time.After(lookupPatience):
		return tree.Answer{}, errUnderWay
	}
	if refused, ok := errors.AsType[RefusedError](d.err); ok {
		return tree.Answer{Refusal: string(refused)}, nil
	}
	return tree.Answer{Data: d.data}, d.err
}
