package plan

import (
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

// A Job is one distinct input, with the clusters that share it.
type Job struct {
	Input    Input
	Clusters []*v1alpha1.SpokeCluster
}

// Failures say, by cluster name, why a Sync as it is has nothing for a cluster.
type Failures = map[string]status.Verdict

// JobFor returns the job of a Sync for one cluster.
func JobFor(sync *v1alpha1.Sync, cluster *v1alpha1.SpokeCluster) (Job, error) {
	in, err := InputFor(sync.Spec.Template, cluster)
	in.ReleaseName = sync.Name
	return Job{in, []*v1alpha1.SpokeCluster{cluster}}, err
}

// Resolve sorts the selected clusters into jobs, and fails those whose variables give no input.
func (w Snapshot) Resolve() (jobs []Job, _ Failures) {
	failures, byKey := Failures{}, map[string]int{}
	for _, cluster := range w.Selected() {
		job, err := JobFor(w.Sync, cluster)
		switch i, known := byKey[job.Input.Key]; {
		case err != nil:
			failures[cluster.Name] = status.False(v1alpha1.ReasonVariableFailed, err.Error())
		case known:
			jobs[i].Clusters = append(jobs[i].Clusters, cluster)
		default:
			byKey[job.Input.Key] = len(jobs)
			jobs = append(jobs, job)
		}
	}
	return jobs, failures
}
