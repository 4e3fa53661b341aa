package plan

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

// A cluster chooses its version's text, which then goes into keys and templates.
var kubeVersion = lazyRegexp(`^v?(0|[1-9]\d{0,3})\.\d{1,4}\.\d{1,4}([-+][\w.+-]{1,64})?$`)

// KubeVersion returns the version that charts see for a cluster, or "" if it is
// unknown. It keeps a vendor's suffix, as Helm does: charts tell vendors by it.
func KubeVersion(cluster *v1alpha1.SpokeCluster) string {
	if v := cluster.Status.KubernetesVersion; kubeVersion().MatchString(v) {
		return v
	}
	return ""
}

// At returns the input for one version of Kubernetes, which has a Key of its own.
func (in Input) At(kubeVersion string) Input {
	in.KubeVersion, in.Key = kubeVersion, in.AnyVersion()+"@"+kubeVersion
	return in
}

// AnyVersion returns the key of a render that holds for every version.
func (in Input) AnyVersion() string {
	key, _, _ := strings.Cut(in.Key, "@")
	return key
}

// awaitsVersion is the failure of a cluster whose version a chart needs, and is unknown.
func awaitsVersion(cluster *v1alpha1.SpokeCluster) status.Verdict {
	const needs = "the chart needs the cluster's version of Kubernetes"
	if v := cluster.Status.KubernetesVersion; v != "" {
		return status.False(v1alpha1.ReasonRenderFailed, fmt.Sprintf("%s, and %q is not one", needs, status.Clip(v, 80)))
	}
	ready := status.Get(cluster.Status.CommonStatus, v1alpha1.ConditionReady)
	switch {
	case ready.Reason == v1alpha1.ReasonShardNotRunning:
		return status.False(ready.Reason, needs+": "+ready.Message)
	case ready.IsFalse():
		return status.False(v1alpha1.ReasonUnreachable, needs+": "+ready.Message)
	}
	return status.False(v1alpha1.ReasonProgressing, needs+", which is not known yet")
}

// fit is how well a release serves an input.
type fit uint8

const (
	absent fit = iota
	// otherVersion is a render for another version of Kubernetes. It stands for the
	// release after a cluster's upgrade, but only a rollback delivers it.
	otherVersion
	exact
)

// renderOf returns the index of a release's render for an input's key.
func renderOf(release *v1alpha1.SyncReleaseSpec, key string) (int, fit) {
	anyVersion, wanted, _ := strings.Cut(key, "@")
	for _, key := range []string{key, anyVersion} {
		if i := slices.IndexFunc(release.Renders, func(r v1alpha1.Render) bool { return r.Input == key }); i >= 0 {
			return i, exact
		}
	}
	if i := nearest(release.Renders, anyVersion, wanted); i >= 0 {
		return i, otherVersion
	}
	return -1, absent
}

// nearest returns the render for the latest version up to wanted or, failing
// that, for the earliest after it. It is -1 if there is none.
func nearest(renders []v1alpha1.Render, anyVersion, wanted string) int {
	limit, err := version.ParseGeneric(wanted)
	if err != nil {
		return -1
	}
	found, best := -1, limit
	for i, r := range renders {
		text, ok := strings.CutPrefix(r.Input, anyVersion+"@")
		if !ok {
			continue
		}
		v, err := version.ParseGeneric(text)
		if err == nil &&
			(found < 0 || best.GreaterThan(limit) && v.LessThan(best) || v.GreaterThan(best) && !v.GreaterThan(limit)) {
			found, best = i, v
		}
	}
	return found
}

// RenderFor returns the index of the render that a release has for an input and
// a cluster's present version, or -1.
func RenderFor(release *v1alpha1.SyncReleaseSpec, in Input, cluster *v1alpha1.SpokeCluster) int {
	if i, fit := renderOf(release, in.At(KubeVersion(cluster)).Key); fit == exact {
		return i
	}
	return -1
}
