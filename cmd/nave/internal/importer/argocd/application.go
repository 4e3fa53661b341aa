package argocd

import (
	"cmp"
	"context"
	"regexp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/api/hook"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/importer"
)

var applicationLosses = func() importer.Losses {
	losses := importer.Losses{
		"info":                                importer.Minor("Nave does not show it"),
		"revisionHistoryLimit":                importer.Minor("Nave keeps its own releases"),
		"syncPolicy.retry":                    importer.Minor("Nave retries with backoff, without end"),
		"syncPolicy.automated.allowEmpty":     importer.Minor("a prune of everything waits for an approval"),
		"syncPolicy.managedNamespaceMetadata": importer.Minor("the Namespace keeps its labels, but a new one gets none; put it in Git"),
		"ignoreDifferences.jqPathExpressions": importer.Blocking("Nave would repair these fields; write them as paths of drift.ignore"),
	}
	for field, loss := range sourceLosses {
		losses["source."+field], losses["sources."+field] = loss, loss
	}
	return losses
}()

var withoutOwnKinds = importer.Removal(v1alpha1.Selector{Group: regexp.QuoteMeta(group), Kind: "Application|ApplicationSet|AppProject"})

// application gives an Application its Syncs, and reports whether it applies other Applications.
func (t *translator) application(ctx context.Context, s *importer.Subject, name string) (parent bool) {
	selector := t.destination(s)
	namespace := t.projects.namespaceOf(s)
	parts := t.parts(ctx, s, namespace, name)
	parts = slices.DeleteFunc(parts, func(p *part) bool {
		own, others := t.kindsOf(ctx, p)
		if own {
			parent, p.spec.Patches = true, append(p.spec.Patches, withoutOwnKinds)
		}
		return own && !others // The Syncs of what it applies take its place.
	})
	if s.Dropped() || len(parts) == 0 {
		return parent
	}
	t.readShared(s, parts)
	for _, p := range parts {
		sync := t.Output.NewSync(namespace, importer.Ref{Namespace: s.Namespace, Name: name})
		if sync.Name != name && p.mayBeChart && p.spec.Helm == nil {
			s.Lose("", importer.Blocking("its Sync has another name, so if it is a chart, set helm.releaseName to the Application's"))
		}
		sync.Spec = p.spec
		sync.Spec.ClusterSelector = selector
		t.Output.AddSync(s, sync)
	}
	return parent
}

// readShared gives the parts of an Application what they share, and reports what has not been read.
func (t *translator) readShared(s *importer.Subject, parts []*part) {
	for _, p := range parts {
		readPolicy(s, &p.spec)
		p.spec.Drift.Ignore = ignoreRules(s)
		if p.spec.Helm != nil {
			t.Output.SetValues(s, p.namespace, p.spec.Helm, p.values, p.secretValues)
		}
	}
	s.LoseUnread(applicationLosses)
}

func (t *translator) destination(s *importer.Subject) metav1.LabelSelector {
	server, name := s.Spec.At("destination.server").Text(), s.Spec.At("destination.name").Text()
	c, found := t.clusters.find(server, name)
	if !found {
		if c.spoke = importer.Slug(cmp.Or(name, importer.Host(server))); c.spoke == "" {
			s.Drop("destination", "it names no cluster")
			return metav1.LabelSelector{}
		} else if _, taken := t.clusters.find("", c.spoke); taken || c.spoke == t.Cluster && name != c.spoke {
			s.Drop("destination", "its cluster was not found, and would have the name of another")
			return metav1.LabelSelector{}
		}
		s.Lose("destination", importer.Minor("no Secret was found for its cluster; join that as "+c.spoke))
	}
	return t.Output.Cluster(c.spoke, c.labels)
}

// kindsOf reports whether a part applies Argo CD's own kinds, and whether it applies others.
func (t *translator) kindsOf(ctx context.Context, p *part) (own, others bool) {
	objects, err := t.render(ctx, p)
	if err != nil {
		t.Unrendered(p.Subject, err)
	}
	refs := resourcesOf(p.Object)
	if len(objects) > 0 {
		refs, p.secretValues = nil, importer.SecretValues(objects)
	}
	for _, obj := range objects {
		if obj.GetAnnotations()[hook.Annotation] != "" && p.spec.Helm == nil {
			p.Lose("", importer.Minor("outside a chart, Helm's hooks are applied once and in no order; give them Argo CD's annotations"))
		}
		refs = append(refs, v1alpha1.ObjectRef{Group: obj.GroupVersionKind().Group, Kind: obj.GetKind(), Namespace: obj.GetNamespace(), Name: obj.GetName()})
	}
	for _, ref := range refs {
		child := importer.Ref{Kind: ref.Kind, Namespace: cmp.Or(ref.Namespace, p.Spec.At("destination.namespace").Text()), Name: ref.Name}
		if t.isOwn(ref) {
			own, t.handover.parents[child] = true, p.Ref
		} else {
			others = true
		}
	}
	return own, others
}

// render returns the objects of a part whose files are at hand, and else none.
func (t *translator) render(ctx context.Context, p *part) ([]*unstructured.Unstructured, error) {
	if !p.readable || p.Dropped() {
		return nil, nil
	}
	template := p.spec.Template.DeepCopy()
	if template.Helm != nil {
		template.Helm.Values = importer.Raw(p.values)
	}
	return t.Repositories.Render(ctx, p.source, *template)
}
