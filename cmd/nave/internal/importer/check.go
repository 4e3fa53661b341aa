package importer

import (
	"context"
	"errors"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/strvals"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/preview"
	"github.com/nave-gitops/nave/source/artifact"
)

// Check makes dry runs of the Output on its clusters. Reach returns the way to one of them.
func (j *Job) Check(ctx context.Context, hubName string, reach func(cluster string) (*rest.Config, error)) (all Comparison) {
	for _, cluster := range j.Output.clusters {
		groups := j.Output.bySource(cluster)
		if len(groups) == 0 {
			continue
		}
		c := comparer{secrets: &j.Output.Secrets.Detector, wanted: sets.New[v1alpha1.ObjectRef]()}
		config, err := reach(cluster.Name)
		if err != nil {
			c.notCompared("  ", err.Error())
			groups = nil
		}
		for _, g := range groups {
			if report, err := j.preview(ctx, g, cluster, preview.Options{HubName: hubName, Spoke: config}); err != nil {
				c.notCompared("  "+strings.Join(g.names, ", ")+": ", err.Error())
			} else {
				c.add(report)
			}
		}
		c.addLeftBehind(j.Output.delivered[cluster.Name])
		all.Lines = slices.Concat(all.Lines, []string{"", "Compared with the cluster " + cluster.Name + ":"}, c.Lines)
		all.Differs = all.Differs || c.Differs
	}
	return all
}

// A group is what one preview can compare, since that reads one source.
type group struct {
	source  v1alpha1.Source
	names   []string
	objects []client.Object
}

func (o *Output) bySource(cluster *v1alpha1.SpokeCluster) (groups []*group) {
	add := func(obj client.Object, spec *v1alpha1.SyncSpec) {
		if selector, err := metav1.LabelSelectorAsSelector(&spec.ClusterSelector); err == nil && !selector.Matches(labels.Set(cluster.Labels)) {
			return
		}
		source := o.source(obj.GetNamespace(), spec.SourceRef)
		i := slices.IndexFunc(groups, func(g *group) bool { return g.source == source })
		if i < 0 {
			i, groups = len(groups), append(groups, &group{source: source})
		}
		// What is delivered counts here, and not when.
		spec.Suspend, spec.DependsOn, spec.Rollout = false, nil, nil
		o.inlineValues(obj.GetNamespace(), spec.Helm)
		groups[i].names, groups[i].objects = append(groups[i].names, obj.GetName()), append(groups[i].objects, obj)
	}
	for _, d := range o.deliveries {
		switch obj := d.DeepCopyObject().(type) {
		case *v1alpha1.Sync:
			add(obj, &obj.Spec)
		case *v1alpha1.SyncSet:
			add(obj, &obj.Spec.Template.Spec)
		}
	}
	return groups
}

// inlineValues puts secret values in the place of their references if all are known, since a preview reads none.
func (o *Output) inlineValues(namespace string, helm *v1alpha1.Helm) {
	if helm == nil || len(helm.ValuesFrom) == 0 {
		return
	}
	var values, own Values
	var assignments []string
	for _, ref := range helm.ValuesFrom {
		data, found := o.Secrets.Data(namespace, &v1alpha1.LocalRef{Name: ref.Name})[ref.Key()]
		file, err := ParseValues(data)
		switch {
		case !found && ref.Optional:
		case found && ref.TargetPath != "":
			assignments = append(assignments, ref.TargetPath+"="+string(data))
			o.Secrets.Learn(map[string][]byte{"": data})
		case found && err == nil:
			values = Merge(values, file)
			o.Secrets.learnLeaves(file)
		default:
			return
		}
	}
	if helm.Values != nil {
		own, _ = ParseValues(helm.Values.Raw) // SetValues wrote it.
	}
	values = Merge(values, own)
	for _, assignment := range assignments {
		if strvals.ParseLiteralInto(assignment, values) != nil {
			return
		}
	}
	helm.Values, helm.ValuesFrom = Raw(values), nil
}

func (j *Job) preview(ctx context.Context, g *group, cluster *v1alpha1.SpokeCluster, opts preview.Options) (_ *preview.Report, err error) {
	if slices.ContainsFunc(g.objects, func(obj client.Object) bool {
		set, isSet := obj.(*v1alpha1.SyncSet)
		return isSet && set.Spec.PullRequests != nil && len(g.objects) == 1
	}) {
		return nil, errors.New("its items are pull requests")
	}
	var tree preview.Tree = artifact.None
	all := slices.Concat([]client.Object{cluster}, objects(j.Output.tenants), j.Output.Secrets.Known(), g.objects)
	if g.source != nil {
		all = append(all, g.source)
		if tree, err = j.Repositories.Open(ctx, g.source); err != nil {
			return nil, err
		}
	}
	file, err := YAML(all)
	if err != nil {
		return nil, err
	}
	opts.Head = preview.Commit{Tree: func(bool) preview.Tree { return tree }, Files: []preview.File{{Name: "the output", Data: file}}}
	opts.Uses = func(string, v1alpha1.SourceRef, v1alpha1.Source) bool { return true }
	opts.Namespace, opts.RemoteHosts, opts.TrustCharts, opts.Live = j.Output.Namespace, j.Repositories.Hosts, true, true
	return preview.Run(ctx, opts)
}
