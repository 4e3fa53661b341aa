// Package argocd translates Argo CD's Applications, ApplicationSets, projects and clusters.
package argocd

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/api/v1alpha1"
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
	clusters    clusters
	projects    *projects
	credentials credentials
	handover    handover
}

func translate(ctx context.Context, job *importer.Job) error {
	// A parent may hold the projects and the clusters of its children, so all are found before any is translated.
	if err := discover(ctx, job); err != nil {
		return err
	}
	t := &translator{Job: job, clusters: readClusters(job), credentials: readCredentials(job)}
	t.handover = handover{taken: sets.New[importer.Ref](), parents: map[importer.Ref]importer.Ref{}}
	t.projects = newProjects(job, t.clusters)
	applications, generated := job.Catalog.All("Application"), map[importer.Ref][]*unstructured.Unstructured{}
	for _, obj := range applications {
		t.handover.parents[importer.RefOf(obj)], generated[setOf(obj)] = setOf(obj), append(generated[setOf(obj)], obj)
	}
	replaced := sets.New[importer.Ref]()
	for _, obj := range job.Catalog.All("ApplicationSet") {
		if t.applicationSet(ctx, obj, generated[importer.RefOf(obj)]) {
			replaced.Insert(importer.RefOf(obj))
		}
	}
	for _, obj := range applications {
		s := job.Report.Subject(obj)
		if replaced.Has(setOf(obj)) {
			t.handover.add(s.Ref, false, t.handover.taken.Has(setOf(obj)))
			t.expect(s)
			continue
		}
		if _, ordered := obj.GetAnnotations()["argocd.argoproj.io/sync-wave"]; ordered {
			s.Lose("sync-wave", importer.Minor("Syncs are in no order until they have dependsOn"))
		}
		parent := t.application(ctx, s, s.Name)
		t.handover.add(s.Ref, parent, s.Transferable())
		t.expect(s)
	}
	job.Handover = t.handover.steps(job)
	return nil
}

// discover gives the Catalog what Applications apply of Argo CD's own, as a cluster would have it.
func discover(ctx context.Context, job *importer.Job) error {
	// The notes of this pass are thrown away, as are the sources that the second does not use.
	scratch := &translator{Job: &importer.Job{Catalog: job.Catalog, Repositories: job.Repositories, Report: &importer.Report{}, Output: job.Output}}
	scratch.credentials = readCredentials(scratch.Job)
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

// expect enters the objects that an Application's status lists.
func (t *translator) expect(s *importer.Subject) {
	c, found := t.clusters.find(s.Spec.At("destination.server").Text(), s.Spec.At("destination.name").Text())
	if found && !s.Dropped() {
		objects := slices.DeleteFunc(resourcesOf(s.Object), t.isOwn)
		t.Output.Expect(c.spoke, objects...)
		t.handover.returns = append(t.handover.returns, t.ReturnFields(c.spoke, "argocd-controller", objects)...)
	}
}

// isOwn reports whether an object is of a kind of Argo CD's.
func (t *translator) isOwn(ref v1alpha1.ObjectRef) bool {
	return t.Catalog.Owns(schema.GroupKind{Group: ref.Group, Kind: ref.Kind})
}

// resourcesOf returns the objects that an Application's status lists, other than hooks and those that have left Git.
func resourcesOf(application *unstructured.Unstructured) (all []v1alpha1.ObjectRef) {
	for _, f := range importer.NewField(application.Object).At("status.resources").Items() {
		if !f.At("hook").Bool() && !f.At("requiresPruning").Bool() {
			all = append(all, v1alpha1.ObjectRef{Group: f.At("group").Text(), Kind: f.At("kind").Text(), Namespace: f.At("namespace").Text(), Name: f.At("name").Text()})
		}
	}
	return all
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
