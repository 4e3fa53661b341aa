package preview

import (
	"io/fs"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/plan"
	"github.com/nave-gitops/nave/controllers/plan/expand"
	"github.com/nave-gitops/nave/controllers/preview/internal/declared"
	"github.com/nave-gitops/nave/source/artifact"
)

// expandSets does to the fleet's Syncs what the SyncSets would at a commit. It leaves pull requests
// alone, and the folders of other repositories. It returns, by set, what would go wrong.
func (p planner) expandSets(f *fleet, commit Commit) map[key]status.Verdict {
	failures := map[key]status.Verdict{}
	for _, name := range sorted(f.sets) {
		set := f.sets[name]
		files := p.filesOf(f, set, commit)
		if files == nil || set.Spec.Paths == nil && !f.touched.Has(plan.RefTo(set)) {
			continue
		}
		var x expand.Expansion
		if set.DeletionTimestamp == nil {
			var err error
			if x, err = expand.Set(set, files); err != nil {
				failures[name] = status.False(v1alpha1.ReasonListFailed, err.Error())
				continue
			}
		}
		if problems := f.carryOut(expand.Decide(set, x, f.syncsIn(set.Namespace))); len(problems) > 0 {
			failures[name] = status.False(v1alpha1.ReasonItemFailed, status.AndMore(problems[0], len(problems)))
		}
	}
	return failures
}

// filesOf returns those in which a set looks for its items, or nil if they are not the commit's to decide.
func (p planner) filesOf(f *fleet, set *v1alpha1.SyncSet, commit Commit) fs.FS {
	switch ref := set.Spec.SourceRef(); {
	case set.Spec.PullRequests != nil:
		return nil
	case ref.IsZero(), set.DeletionTimestamp != nil:
		return artifact.None
	case p.Uses(set.Namespace, ref, f.source(set.Namespace, ref)):
		return commit.treeFor(f.source(set.Namespace, ref))
	}
	return nil
}

func (f *fleet) syncsIn(namespace string) map[string]*v1alpha1.Sync {
	byName := map[string]*v1alpha1.Sync{}
	for name, sync := range f.syncs {
		if name.Namespace == namespace {
			byName[name.Name] = sync
		}
	}
	return byName
}

// carryOut makes a set's changes, and returns its problems with those that the hub would find.
func (f *fleet) carryOut(c expand.Changes) (problems []string) {
	for _, wanted := range c.Apply {
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(wanted)
		var admitted client.Object
		if err == nil {
			admitted, err = declared.Admit(fields)
		}
		if err != nil {
			problems = append(problems, err.Error())
			continue
		}
		sync := admitted.(*v1alpha1.Sync)
		if was := f.syncs[client.ObjectKeyFromObject(sync)]; was != nil && was.Spec.Suspend {
			sync.Spec.Suspend = true // It may have been set by hand, which the set leaves alone.
		}
		f.put(sync)
	}
	for _, sync := range c.Unlist {
		metav1.SetMetaDataAnnotation(&sync.ObjectMeta, v1alpha1.UnlistedAnnotation, c.Mark)
		f.touched.Insert(plan.RefTo(sync))
	}
	return append(problems, c.Problems...)
}
