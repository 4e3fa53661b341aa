package fleet

import (
	"cmp"
	"slices"
	"strings"

	"github.com/nave-gitops/nave/api/reasons"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
)

// NextStep says what to do about a reason, with the names that are known in its commands.
// Source names a source in the scope's namespace.
func NextStep(kind reasons.Kind, reason string, scope Scope, source string) string {
	return withNames(reasons.NextStep(kind, reason), scope, source)
}

func withNames(advice string, scope Scope, source string) string {
	flag := ""
	if scope.Namespace != hub.DefaultNamespace && scope.Namespace != "" {
		flag = " -n " + scope.Namespace
	}
	return strings.NewReplacer(
		"SYNC", cmp.Or(scope.Sync, "SYNC")+flag, "SOURCE", cmp.Or(source, "SOURCE")+flag, "CLUSTER", cmp.Or(scope.Cluster, "CLUSTER"),
	).Replace(advice)
}

// advise gives a next step to a verdict that will not pass in the ordinary course.
func (v *Verdict) advise(kind reasons.Kind, scope Scope, source string) {
	needsNobody := []reasons.State{reasons.Ready, reasons.Suspended, reasons.Waiting}
	if !slices.Contains(needsNobody, v.State) && !reasons.Of(v.Reason).IsOrdinary() {
		v.Next = NextStep(kind, v.Reason, scope, source)
	}
}

// adviseOn is advise for a Sync on a cluster. On one that is suspended the cause may
// be an edit by hand, for which a rollback of the whole fleet would be the wrong cure.
func (v *Verdict) adviseOn(scope Scope, source string, suspended bool) {
	v.advise(reasons.Sync, scope, source)
	if suspended && (v.Reason == v1alpha1.ReasonUnhealthy || v.Reason == v1alpha1.ReasonDriftDetected) {
		v.Next = withNames(reasons.UnrepairedAdvice, scope, source)
	}
}
