package reasons

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

func TestEveryReasonForTroubleHasANextStep(t *testing.T) {
	needNone := []string{
		v1alpha1.ReasonSucceeded, v1alpha1.ReasonRemoved, v1alpha1.ReasonNoDrift, v1alpha1.ReasonDriftDisabled,
		v1alpha1.ReasonApproved, v1alpha1.ReasonNothingHeld, v1alpha1.ReasonCommitStatusFailed, v1alpha1.ReasonNoItems,
	}
	paths, _ := filepath.Glob("../v1alpha1/*.go")
	declared := 0
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, constant := range regexp.MustCompile(`\bReason\w+ += "(\w+)"`).FindAllSubmatch(text, -1) {
			declared++
			reason := string(constant[1])
			advice := NextStep(GitSource, reason) + NextStep(OCISource, reason) + NextStep(SpokeCluster, reason) +
				NextStep(ClusterImport, reason) + NextStep(Sync, reason) + NextStep(SyncSet, reason) + NextStep(Notifier, reason)
			if advice == "" && !slices.Contains(needNone, reason) {
				t.Errorf("%s has no advice", reason)
			}
		}
	}
	if declared < len(table) {
		t.Errorf("found %d reasons, and the table alone has %d", declared, len(table))
	}
}
