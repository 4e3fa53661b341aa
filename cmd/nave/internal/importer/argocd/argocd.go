// Package argocd translates Argo CD's Applications, ApplicationSets, projects and clusters.
package argocd

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/cmd/nave/internal/importer"
)

const (
	group           = "argoproj.io"
	secretTypeLabel = "argocd.argoproj.io/secret-type"
)

// Tool is the importer.
var Tool = importer.Tool{
	Name:      "Argo CD",
	Namespace: "argocd",
	Kinds:     []schema.GroupKind{{Group: group, Kind: "Application"}, {Group: group, Kind: "ApplicationSet"}, {Group: group, Kind: "AppProject"}},
	Secrets:   secretTypeLabel,
	Translate: translate,
}

type translator struct {
	*importer.Job
	clusters clusters
	projects *projects
	handover handover
}

func translate(ctx context.Context, job *importer.Job) error {
	// A parent may hold the projects and the clusters of its children, so all are found before any is translated.
	if err := discover(ctx, job); err != nil {
		return err
	}
	t := &translator{Job: job, clusters: readClusters(job), handover: handover{whole: sets.New[importer.Ref]()}}
	t.projects = newProjects(job, t.clusters)
	replaced := sets.New[importer.Ref]()
	for _, obj := range job.Catalog.All("ApplicationSet") {
		if t.applicationSet(ctx, obj) {
			replaced.Insert(importer.RefOf(obj))
		}
	}
	for _, obj := range job.Catalog.All("Application") {
		s := job.Report.Subject(obj)
		if replaced.Has(setOf(obj)) {
			t.handover.add(s, false, t.handover.whole.Has(setOf(obj)))
			continue
		}
		if _, ordered := obj.GetAnnotations()["argocd.argoproj.io/sync-wave"]; ordered {
			s.Lose("sync-wave", importer.Minor("Syncs are in no order until they have dependsOn"))
		}
		parent := t.application(ctx, s, s.Name)
		t.handover.add(s, parent, s.Whole())
	}
	t.handover.write(job.Report, job.Catalog.Live())
	return nil
}

// discover gives the Catalog what Applications apply of Argo CD's own, as a cluster would have it.
func discover(ctx context.Context, job *importer.Job) error {
	// The notes of this pass are thrown away, as are the sources that the second does not use.
	scratch := &translator{Job: &importer.Job{Catalog: job.Catalog, Repositories: job.Repositories, Report: &importer.Report{}, Output: job.Output}}
	for done := sets.New[importer.Ref](); !job.Catalog.Live(); {
		pending := slices.DeleteFunc(job.Catalog.All("Application"), func(obj *unstructured.Unstructured) bool { return done.Has(importer.RefOf(obj)) })
		if len(pending) == 0 {
			break
		}
		for _, obj := range pending {
			s := scratch.Report.Subject(obj)
			done.Insert(s.Ref)
			for _, p := range scratch.parts(ctx, s, job.Output.Namespace, s.Name) {
				objects, _ := scratch.render(ctx, p) // The second pass reports a failure.
				for _, child := range objects {
					if err := job.Catalog.Add(child, s.Spec.At("destination.namespace").Text()); err != nil {
						return err
					}
				}
			}
		}
	}
	return nil
}

// setOf returns the ApplicationSet that has generated an Application, if any.
func setOf(application *unstructured.Unstructured) importer.Ref {
	for _, owner := range application.GetOwnerReferences() {
		if owner.Kind == "ApplicationSet" {
			return importer.Ref{Kind: owner.Kind, Namespace: application.GetNamespace(), Name: owner.Name}
		}
	}
	return importer.Ref{}
}
