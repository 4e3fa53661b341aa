package apply

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nave-gitops/nave/apply/internal/health"
)

// scalingPatience is how long a workload that others have scaled may go without gaining a Pod.
const scalingPatience = 3 * time.Minute

// scaling is how a workload stood when it was last healthy. While something else changes its count,
// and it loses no Pod that it still needs, it stays so: an autoscaler must not restart a soak.
type scaling struct {
	uid    types.UID
	digest string
	proven health.Replicas
	// until is when the patience ends. It is zero until the count changes.
	until time.Time
}

// next returns what follows from how a workload stands now. It is the zero scaling once there is no excuse.
func (s scaling) next(uid types.UID, digest string, is health.Replicas, state health.State, now time.Time) scaling {
	switch scaled := is.Wanted != s.proven.Wanted || !s.until.IsZero(); {
	case is == (health.Replicas{}), state == health.Failed:
		return scaling{}
	case state == health.Healthy:
		return scaling{uid: uid, digest: digest, proven: is}
	case uid != s.uid, digest != s.digest, !scaled, is.Available < min(s.proven.Available, is.Wanted), is.Available == 0:
		return scaling{}
	case s.until.IsZero(), min(is.Available, is.Wanted) > s.proven.Available:
		s.until = now.Add(scalingPatience)
	case !now.Before(s.until):
		return scaling{}
	}
	s.proven.Wanted, s.proven.Available = is.Wanted, min(is.Available, is.Wanted)
	return s
}

// followScaling carries what the last pass knew of each workload's count over to this one.
func followScaling(batch []*item, earlier map[ref]scaling, now time.Time) {
	for _, it := range batch {
		if it.rule == nil && !it.live.terminating {
			it.scaling = earlier[it.ref].next(it.live.uid, it.entry.Digest, it.live.replicas, it.live.health.State, now)
		}
	}
}
