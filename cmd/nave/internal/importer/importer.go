// Package importer holds what the translations from Flux, Argo CD and Helm have in common. It only reads clusters.
//
// A translation reads each field through a [Field], so whatever it has not read is reported.
// A Sync that might deliver something else than the old tool does is written suspended.
package importer

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/nave-gitops/nave/source/render"
)

// A Tool is one that Nave takes over from.
type Tool struct {
	Name string
	// Namespace is that of a manifest which names none, if not "default".
	Namespace string
	// Kinds are the tool's own, and Secrets is a label selector for those in which it keeps something.
	Kinds   []schema.GroupKind
	Secrets string
	// Controllers is a label selector for those of its Deployments whose flags matter.
	Controllers string
	// Translate fills the Job's Output, Report and Handover.
	Translate func(context.Context, *Job) error
}

// A Job is one import.
type Job struct {
	// Cluster names the SpokeCluster of the cluster that the tool runs in.
	Cluster string
	// Connection returns kubectl's flags for a cluster, quoted for a shell.
	Connection func(cluster string) string

	Catalog      *Catalog
	Repositories *Repositories
	Output       *Output
	Report       *Report
	Handover     Handover
}

// Run translates what the Catalog holds.
func (j *Job) Run(ctx context.Context, tool Tool) error {
	if err := tool.Translate(ctx, j); err != nil {
		return err
	}
	if err := j.Catalog.err; err != nil {
		return err
	}
	j.Output.finish(j.Report)
	j.Repositories.note(j.Report)
	return ctx.Err()
}

// Unrendered reports why a Subject's files were not rendered.
func (j *Job) Unrendered(s *Subject, err error) {
	cause := j.Output.Secrets.Mask(err.Error())
	if _, refused := errors.AsType[*render.Error](err); refused {
		s.Lose("", Blocking("Nave cannot render it: "+cause))
	} else {
		s.Lose("", Blocking("its files may change what is delivered, and were not read: "+cause))
	}
}
