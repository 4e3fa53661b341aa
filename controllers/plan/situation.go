package plan

import (
	"slices"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

// A situation is what holds for one selected cluster before anything is decided. It never changes.
type situation struct {
	cluster  *v1alpha1.SpokeCluster
	wave     string
	releases clusterHistory
	// wanted is what the newest release gives it, and id is empty if that is nothing.
	wanted releaseContent
	id     string
	// away says why it can show neither success nor failure, if so.
	away status.Verdict
	// approvals are the Approves that include it.
	approvals interventions
	// approved says that one of them covers the wanted objects, and urgent that one does so with --now.
	approved, urgent bool
}

// situationOf also says why the newest release has nothing for the cluster, if so.
func situationOf(w Snapshot, cluster *v1alpha1.SpokeCluster, here interventions) (situation, error) {
	suspension, _ := here.suspension(w.Sync, cluster)
	s := situation{
		cluster: cluster, releases: w.historyOf(cluster), away: absence(cluster, suspension),
		approvals: here.with(v1alpha1.ActionApprove),
	}
	s.wave = s.releases.wave(w.Sync.Spec.Rollout)
	wanted, err := s.releases.contentIn(w.Release)
	if err != nil {
		return s, err
	}
	s.wanted, s.id = wanted, wanted.ID()
	for _, iv := range s.approvals {
		if s.coveredBy(iv) {
			s.approved, s.urgent = true, s.urgent || iv.Spec.Now
		}
	}
	return s, nil
}

// coveredBy reports whether an Intervention approves the wanted objects. It
// does so for as long as newer releases give the cluster the same ones.
func (s *situation) coveredBy(iv *v1alpha1.Intervention) bool {
	spec := &iv.Spec
	return spec.Release != "" && (spec.Wave == "" || spec.Wave == s.wave) && slices.Contains(s.approvals, iv) &&
		s.id != "" && s.releases.idIn(s.releases.named(spec.Release)) == s.id
}

// absence says why a cluster can show neither success nor failure, if so.
func absence(cluster *v1alpha1.SpokeCluster, suspension string) status.Verdict {
	if suspension != "" {
		return status.False(v1alpha1.ReasonSuspended, suspension)
	}
	switch ready := status.Get(cluster.Status.CommonStatus, v1alpha1.ConditionReady); {
	case ready.IsTrue():
		return status.Verdict{}
	case ready.Reason == v1alpha1.ReasonShardNotRunning:
		return ready
	case ready.IsFalse():
		return status.Unknown(v1alpha1.ReasonUnreachable, ready.Message)
	}
	return status.Unknown(v1alpha1.ReasonUnreachable, "the cluster has not been probed yet")
}
