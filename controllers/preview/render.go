package preview

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/renders"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/plan"
	"github.com/nave-gitops/nave/source/render"
)

// Rendered is what one Sync would give a cluster.
type Rendered struct {
	Sync    key
	Objects []*unstructured.Unstructured
	// Err says why there are none.
	Err error
	// Notes say where the objects may differ from what is delivered, or why the Sync is left out.
	Notes []string
}

// Render returns what the Syncs in the Files of Head would give the Cluster, which may be left
// out if they hold only one. It needs no hub, and answers charts with stand-ins.
func Render(ctx context.Context, opts Options) ([]Rendered, error) {
	f, err := readFleet(ctx, nil, opts.Namespace, nil)
	if err != nil {
		return nil, err
	}
	objects, _, secrets, err := readFiles(opts, nil)
	if err != nil {
		return nil, err
	}
	f.change(nil, objects, nil)
	cluster, err := f.chooseCluster(opts.Cluster)
	if err != nil {
		return nil, err
	}
	runner := renders.NewRunner(render.Limits{}, opts.Namespace)
	defer runner.Close()
	p := planner{Options: opts, renders: renders.NewCache(runner, newRemotes(opts), secrets, egressOf(opts, f))}
	var all []Rendered
	failures := p.expandSets(f, opts.Head)
	for _, name := range sorted(f.sets) {
		if failure, failed := failures[name]; failed {
			all = append(all, Rendered{Sync: name, Err: errors.New("its SyncSet fails: " + failure.Message)})
		} else if p.filesOf(f, f.sets[name], opts.Head) == nil {
			all = append(all, Rendered{Sync: name, Notes: []string{"left out, since the items of this SyncSet are not in this checkout"}})
		}
	}
	selecting := slices.DeleteFunc(sorted(f.syncs), func(name key) bool {
		access := f.access(name.Namespace)
		// The files need not hold the Tenant.
		access.Trusted = access.Tenant == nil
		return !access.Selects(f.syncs[name], cluster) && f.graph(opts.HubName).Validate(f.syncs[name]) == status.Verdict{}
	})
	if len(selecting)+len(all) == 0 {
		return nil, fmt.Errorf("none of the %s in the files selects the cluster %s, whose labels are {%s}",
			status.Count(len(f.syncs), "Sync"), cluster.Name, labels.Set(cluster.Labels))
	}
	rendered := make([]Rendered, len(selecting))
	var rendering errgroup.Group
	rendering.SetLimit(parallelism)
	for i, name := range selecting {
		rendering.Go(func() error {
			rendered[i] = p.renderFor(ctx, f, f.syncs[name], cluster)
			return ctx.Err()
		})
	}
	err = rendering.Wait()
	return append(all, rendered...), err
}

func (f *fleet) chooseCluster(name string) (*v1alpha1.SpokeCluster, error) {
	switch names := slices.Sorted(maps.Keys(f.clusters)); {
	case f.clusters[name] != nil:
		return f.clusters[name], nil
	case len(names) == 0:
		return nil, errors.New("the files hold no SpokeCluster, whose labels and variables the render needs")
	case name == "" && len(names) == 1:
		return f.clusters[names[0]], nil
	default:
		return nil, fmt.Errorf("--cluster must name a SpokeCluster of the files: %s", strings.Join(names, ", "))
	}
}

func (p planner) renderFor(ctx context.Context, f *fleet, sync *v1alpha1.Sync, cluster *v1alpha1.SpokeCluster) Rendered {
	r := Rendered{Sync: client.ObjectKeyFromObject(sync)}
	if invalid := f.graph(p.HubName).Validate(sync); invalid.IsFalse() {
		r.Err = errors.New(invalid.Message)
		return r
	}
	tree := p.treeOf(f, sync, p.Head)
	if tree == nil {
		r.Notes = []string{"left out, since " + sync.Spec.SourceRef.String() + " is not this checkout"}
		return r
	}
	job, err := plan.JobFor(sync, cluster)
	if r.Err = err; err != nil {
		return r
	}
	job.Input.KubeVersion = cmp.Or(p.KubeVersion, cluster.Status.KubernetesVersion)
	result := p.renders.Run(ctx, sync, tree, job)[0]
	if r.Err = result.Err; r.Err == nil {
		r.Objects, r.Notes, r.Err = delivered(result)
	}
	return r
}

// delivered returns the objects of a render as a cluster would get them, short of decryption and of true answers.
func delivered(result plan.Result) (objects []*unstructured.Unstructured, notes []string, _ error) {
	content, err := result.Output.Content()
	if err != nil {
		return nil, nil, err
	}
	values, err := result.Input.Values.Select(result.Output.Render.Variables)
	if err == nil {
		err = values.Substitute(content.Objects)
	}
	if recipe := content.Recipe; recipe != nil && recipe.Failure != "" {
		return nil, nil, errors.New("it fails with stand-in answers, and may succeed with a cluster's: " + recipe.Failure)
	} else if recipe != nil && recipe.Questions.String() != "" {
		notes = append(notes, "has stand-in answers for "+recipe.Questions.String())
	}
	if chart := result.Output.Render.Charts; len(chart) > 0 && chart[0].Digest != "" {
		notes = append(notes, "its chart is now "+chart[0].String())
	}
	encrypted := false
	for _, obj := range content.Objects {
		encrypted = encrypted || obj.Object[v1alpha1.EncryptedFilesField] != nil || obj.Object["sops"] != nil
		for _, field := range []string{v1alpha1.EncryptedFilesField, v1alpha1.HelmReleaseField, v1alpha1.InstallOnlyField} {
			delete(obj.Object, field)
		}
	}
	if encrypted {
		notes = append(notes, "its encrypted values are left so")
	}
	return content.Objects, notes, err
}
