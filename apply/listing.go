package apply

import (
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/internal/health"
	"github.com/nave-gitops/nave/apply/internal/manifest"
)

// maxListed bounds Report.Inventory, which goes into a status.
const maxListed = 2000

var byUrgency = []v1alpha1.ObjectHealth{
	v1alpha1.ObjectFailed, v1alpha1.ObjectProgressing, v1alpha1.ObjectPending, v1alpha1.ObjectHealthy,
}

// listing groups objects by health, kind and namespace.
func listing(objects []*item) (groups []v1alpha1.ObjectGroup) {
	byHealth := map[v1alpha1.ObjectHealth][]*item{}
	for _, it := range objects {
		standing := it.standing()
		byHealth[standing] = append(byHealth[standing], it)
	}
	left := maxListed
	for _, standing := range byUrgency {
		alike := byHealth[standing]
		sortItems(alike)
		alike = alike[:min(len(alike), left)]
		left -= len(alike)
		for i, it := range alike {
			if r := it.ref; i == 0 || manifest.KindOf(r) != manifest.KindOf(alike[i-1].ref) || r.Namespace != alike[i-1].ref.Namespace {
				groups = append(groups, v1alpha1.ObjectGroup{Group: r.Group, Kind: r.Kind, Namespace: r.Namespace, Health: standing})
			}
			last := &groups[len(groups)-1]
			last.Names = append(last.Names, it.ref.Name)
		}
	}
	return groups
}

func (it *item) standing() v1alpha1.ObjectHealth {
	switch it.state {
	case pending:
		return v1alpha1.ObjectPending
	case failed:
		return v1alpha1.ObjectFailed
	case settled, drifted:
	}
	switch it.health().State {
	case health.Healthy:
		return v1alpha1.ObjectHealthy
	case health.Failed:
		return v1alpha1.ObjectFailed
	default:
		return v1alpha1.ObjectProgressing
	}
}
