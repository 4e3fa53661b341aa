package argocd

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/importer"
)

var setLosses = importer.Losses{
	"template.metadata":            importer.Minor("Syncs get none of the Applications' labels, annotations or finalizers"),
	"syncPolicy":                   importer.Minor("when an item goes, the deletion of its objects waits for an approval"),
	"preservedFields":              importer.Minor("a SyncSet leaves alone what others add to its Syncs"),
	"ignoreApplicationDifferences": importer.Minor("a SyncSet puts back what its template sets"),
	"applyNestedSelectors":         importer.Minor("it has no effect"),
	"strategy":                     importer.Blocking("all clusters would get a release at once; give the Sync a rollout with waves"),
}

// applicationSet reports whether it has replaced the set. If not, the Applications that it has generated count singly.
func (t *translator) applicationSet(ctx context.Context, obj *unstructured.Unstructured, generated []*unstructured.Unstructured) (replaced bool) {
	s := t.Report.Subject(obj)
	plans, err := plansOf(s)
	if slices.ContainsFunc(generated, func(app *unstructured.Unstructured) bool { return slices.ContainsFunc(resourcesOf(app), t.isOwn) }) {
		err = errors.New("they apply other Applications")
	}
	if err != nil && t.Catalog.Live() {
		s.Lose("", importer.Minor("each of its Applications has a Sync of its own, and new items get none, since "+err.Error()))
		t.handover.add(s.Ref, true, false)
		return false
	} else if err != nil {
		s.Drop("", err.Error()+"; an import from the cluster gives each of its Applications a Sync")
		return false
	}
	s.LoseUnread(setLosses)
	var parts []*importer.Subject
	for _, p := range plans {
		part := s.Part(p.spec)
		parts = append(parts, part)
		if p.fixed() {
			t.application(ctx, part, p.name)
		} else {
			t.addTemplate(ctx, part, p)
		}
	}
	// Argo CD can let go of a set only as a whole.
	whole := !slices.ContainsFunc(parts, func(part *importer.Subject) bool { return !part.Transferable() })
	for _, part := range parts {
		if !whole && part.Transferable() {
			part.Lose("", importer.Blocking("another of its Applications is suspended or missing"))
		}
	}
	t.handover.add(s.Ref, false, whole)
	return true
}

// A plan is the template of an ApplicationSet, with Nave's variables in the place of the parameters of a generator.
type plan struct {
	generator
	// name is the Applications', and spec theirs.
	name string
	spec map[string]any
}

func plansOf(s *importer.Subject) (all []plan, _ error) {
	if s.Spec.At("templatePatch").Exists() {
		return nil, errors.New("a SyncSet has nothing like its templatePatch")
	}
	s.Spec.At("goTemplateOptions").Skip()
	s.Spec.At("goTemplate").Skip()
	template := map[string]any{"name": s.Spec.At("template.metadata.name").Text(), "spec": importer.Read[map[string]any](s.Spec.At("template.spec"))}
	for _, f := range s.Spec.At("generators").Items() {
		generators, err := readGenerator(s, f)
		if err != nil {
			return nil, err
		}
		for _, g := range generators {
			for _, g := range g.spreadIfNeeded(template["spec"]) {
				filled, err := fill(template, g.parameter)
				if err != nil {
					return nil, err
				}
				p := plan{generator: g}
				p.name, _ = filled.(map[string]any)["name"].(string)
				p.spec, _ = filled.(map[string]any)["spec"].(map[string]any)
				if err := p.check(); err != nil {
					return nil, err
				}
				all = append(all, p)
			}
		}
	}
	return all, nil
}

// check refuses what would differ between the items of a set or the clusters of a Sync, and cannot.
func (p *plan) check() error {
	f := importer.NewField(p.spec)
	destination := f.At("destination.server").Text() + f.At("destination.name").Text()
	switch {
	case p.clusters != nil && destination != clusterName && destination != clusterServer:
		return errors.New("its destination is not the generator's cluster")
	case p.clusters == nil && strings.Contains(destination, "${"):
		return errors.New("its cluster comes from a parameter")
	case strings.Contains(f.At("project").Text(), "${"):
		return errors.New("its project comes from a parameter")
	}
	if p.clusters != nil {
		destination, _ := p.spec["destination"].(map[string]any)
		maps.DeleteFunc(destination, func(key string, _ any) bool { return key != "namespace" })
	}
	if source, _ := p.spec["source"].(map[string]any); p.items.PullRequests != nil && (source["targetRevision"] == "${item.commit}" || source["targetRevision"] == "${item.branch}") {
		delete(source, "targetRevision") // The Syncs of pull requests get their commits by sharing the source.
		p.followsPulls = true
	}
	for _, source := range append(f.At("sources").Items(), f.At("source")) {
		if !source.At("chart").Exists() && strings.Contains(source.At("repoURL").Text()+source.At("targetRevision").Text(), "${") {
			return errors.New("its repository or revision comes from a parameter")
		}
	}
	if mentions(p.spec, clusterServer) || strings.Contains(p.name, clusterServer) {
		return errors.New("no variable gives a cluster's address")
	}
	return nil
}

// addTemplate makes one Sync of a plan that has only clusters, and else a SyncSet.
func (t *translator) addTemplate(ctx context.Context, s *importer.Subject, p plan) {
	namespace := t.projects.namespaceOf(s)
	parts := t.parts(ctx, s, namespace, p.name)
	if s.Dropped() {
		return
	}
	selector := p.clusters
	if selector == nil {
		selector = new(t.destination(s))
	} else {
		t.selectClusters(s, p, parts)
	}
	for _, part := range parts {
		if own, _ := t.kindsOf(ctx, part); own || part.mentionsOwn {
			part.spec.Patches = append(part.spec.Patches, withoutOwnKinds)
			s.Lose("", importer.Blocking("it applies other Applications, which get no Syncs; import from the cluster"))
		}
	}
	t.readShared(s, parts)
	for i, part := range parts {
		part.spec.ClusterSelector = *selector
		name := syncName(p.name, i)
		if part.mayBeChart && part.spec.Helm == nil && name != p.name {
			s.Lose("", importer.Blocking("its Syncs have other names than its Applications, so give those of charts a helm.releaseName"))
		}
		if part.spec.Helm != nil && part.spec.Helm.Values != nil && mentions(part.values, "${") {
			s.Lose("helm", importer.Minor("a parameter among values is text; add |int or |bool to its variable where the chart needs that"))
		}
		if !p.hasItems() {
			sync := t.Output.NewSync(namespace, importer.Ref{Namespace: s.Namespace, Name: name})
			sync.Spec = part.spec
			t.Output.AddSync(s, sync)
			continue
		}
		spec := t.items(s, p, part)
		spec.Template = v1alpha1.SyncTemplate{Metadata: v1alpha1.SyncMetadata{Name: name}, Spec: part.spec}
		t.Output.AddSet(s, namespace, spec)
	}
}

// selectClusters sees that a plan's selector and variables give the clusters what they did.
func (t *translator) selectClusters(s *importer.Subject, p plan, parts []*part) {
	selector, err := metav1.LabelSelectorAsSelector(p.clusters)
	if err != nil {
		s.Drop("generators.clusters", "its selector is malformed")
		return
	}
	if selector.Empty() {
		t.Output.Cluster(t.Cluster, nil)
		s.Lose("generators.clusters", importer.Minor("the Sync selects every SpokeCluster of the hub"))
	}
	usesName := mentions(p.spec, clusterName) || slices.ContainsFunc(parts, func(part *part) bool {
		return part.spec.Helm != nil && strings.Contains(part.spec.Helm.ReleaseName, clusterName)
	})
	for _, c := range t.clusters {
		// Argo CD leaves out a cluster without a Secret, unless it is told to take all.
		before := selector.Empty() || c.labels != nil && selector.Matches(labels.Set(c.labels))
		switch {
		case before != selector.Matches(labels.Merge(c.labels, labels.Set{"cluster": c.spoke})):
			s.Lose("generators.clusters", importer.Blocking("whether its selector matches "+c.spoke+" would change"))
		case before && usesName && c.name != c.spoke,
			before && mentions(p.spec, "${cluster.labels.cluster}") && c.labels["cluster"] != c.spoke:
			s.Lose("", importer.Blocking("it uses the name of a cluster, and the SpokeCluster "+c.spoke+" has another than in Argo CD"))
		}
	}
}

// syncName returns the name of an Application without its cluster, since one Sync serves all.
func syncName(name string, part int) string {
	name = strings.Trim(clusterVariable.ReplaceAllString(name, "-"), "-.")
	if name == "" {
		name = "cluster"
	}
	return name + strings.Repeat("-more", part)
}

// items gives the items of a plan their source.
func (t *translator) items(s *importer.Subject, p plan, first *part) v1alpha1.SyncSetSpec {
	spec := *p.items.DeepCopy()
	// An element may hold a secret that only a part of the template which is lost has used.
	for _, element := range spec.List {
		maps.DeleteFunc(element, func(key, _ string) bool { return !mentions([]any{p.name, p.spec}, "${item."+key+"}") })
	}
	switch {
	case spec.Paths != nil:
		_, spec.Paths.SourceRef = t.source(first, p.repository)
	case spec.PullRequests != nil && p.followsPulls && first.spec.SourceRef.Kind == "":
		spec.PullRequests.SourceRef.Name = first.spec.SourceRef.Name
		spec.PullRequests.SecretRef = t.token(s, first.namespace, p.token)
		s.Lose("generators.pullRequest", importer.Minor("forks get no Sync, and objects that Nave has only adopted stay when their pull request closes"))
	case spec.PullRequests != nil:
		s.Drop("generators.pullRequest", "its template does not follow the pull request's commit, so the repository's address is not known")
	}
	return spec
}

func (t *translator) token(s *importer.Subject, namespace string, f importer.Field) *v1alpha1.LocalRef {
	from, key := importer.Ref{Kind: "Secret", Namespace: s.Namespace, Name: f.At("secretName").Text()}, f.At("key").Text()
	if from.Name == "" {
		return nil
	}
	var data map[string][]byte
	if token, found := t.Catalog.Data(from)[key]; found {
		data = map[string][]byte{"token": token}
	}
	return t.Output.Secrets.Add(namespace, from, "the key "+key+" of "+from.String()+" as token", data)
}
