package status

import (
	"fmt"
	"strings"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// MaxListed is how many objects each list in a SyncTarget's status may name.
const MaxListed = 10

// First words the first of total messages about objects.
func First(m v1alpha1.ObjectMessage, total int) string {
	return AndMore(m.Object.String(), total) + ": " + m.Message
}

// DriftText names the object, its fields and their managers.
func DriftText(d v1alpha1.Drift) string {
	if d.Deleted {
		return d.Object.String() + " was deleted"
	}
	if len(d.Fields) == 0 {
		return d.Object.String() + " has changed, and the cluster refuses the dry run or apply that would say how"
	}
	changes := make([]string, len(d.Fields))
	for i, f := range d.Fields {
		if changes[i] = f.Path; f.Manager != "" {
			changes[i] += " by " + f.Manager
		}
	}
	return d.Object.String() + " was changed at " + strings.Join(changes, ", ")
}

// RemovalHeld returns the Held condition of a target whose order, spec, holds its emptying.
func RemovalHeld(target *v1alpha1.SyncTarget, spec *v1alpha1.SyncTargetSpec) Verdict {
	what := "all that the Sync delivered"
	if hold := target.Status.Hold; hold != nil && hold.Scope == v1alpha1.HoldEmptying && hold.Count > 0 {
		what = HeldObjects(hold)
	}
	message := fmt.Sprintf("deleting %s is held: %s; to go ahead, run: %s",
		what, spec.Leaving.Cause, ApproveCommand(target))
	if spec.Leaving.SyncDeleted {
		message += fmt.Sprintf("; to keep everything, run: nave delete %s --orphan -n %s, and apply the Sync again",
			spec.SyncName, target.Namespace)
	}
	return True(v1alpha1.ReasonRemovalHeld, message)
}

// HeldObjects names what a hold would delete, with what that takes along.
func HeldObjects(hold *v1alpha1.Hold) string {
	what := AndMore(hold.Objects[0].String(), hold.Count)
	if len(hold.Dependents) > 0 {
		what += ", and with it " + AndMore(hold.Dependents[0].Object.String(), hold.DependentCount) + ","
	}
	return what
}

// ApproveCommand returns what to type to lift a hold.
func ApproveCommand(target *v1alpha1.SyncTarget) string {
	return fmt.Sprintf("nave approve %s -n %s", target.Spec.SyncName, target.Namespace)
}
