package plan

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// serves reports whether a render of a release is one for an input. The first version of Nave stored
// one for each version of Kubernetes if a chart asked for that, under the key, an @ and the version.
func serves(r v1alpha1.Render, key string) bool {
	input, _, _ := strings.Cut(r.Input, "@")
	return input == key
}

// RenderFor returns the index of the render that a release has for an input and a cluster, or -1. Among those for several
// versions, that is the one for the latest up to the cluster's or, failing that, for the earliest after it.
func RenderFor(release *v1alpha1.SyncReleaseSpec, in Input, cluster *v1alpha1.SpokeCluster) int {
	limit, unknown := version.ParseGeneric(cluster.Status.KubernetesVersion)
	found, best := -1, limit
	for i, r := range release.Renders {
		if r.Input == in.Key || r.Input == in.Key+"@"+cluster.Status.KubernetesVersion {
			return i
		}
		v, err := version.ParseGeneric(strings.TrimPrefix(r.Input, in.Key+"@"))
		if serves(r, in.Key) && cmp.Or(unknown, err) == nil &&
			(found < 0 || best.GreaterThan(limit) && v.LessThan(best) || v.GreaterThan(best) && !v.GreaterThan(limit)) {
			found, best = i, v
		}
	}
	return found
}
