// Package reasons says what each reason of a condition means: how urgent it is,
// whether it is final, and the state that is shown for it. The controller and
// every view read this one table, so they cannot disagree.
package reasons

import (
	"github.com/nave-gitops/nave/api/v1alpha1"
)

// Severity ranks reasons. A lower one is named first.
type Severity uint8

// Severities. What needs a person comes before what mends itself.
const (
	// BrokenRender, BrokenInput and Failure are failures, by how close to its cause each is.
	BrokenRender Severity = iota
	BrokenInput
	Failure
	// Blocked is for content that is kept from a cluster on purpose.
	Blocked
	// NeedsAttention is for what waits for a person, or for Git.
	NeedsAttention
	// Deviation is for a cluster that is left to differ.
	Deviation
	// Underway, Gated and Queued are the ordinary course of a delivery.
	Underway
	Gated
	Queued
	// OutOfReach is for a cluster of which nothing is known.
	OutOfReach
)

// Meaning is a row of the table.
type Meaning struct {
	Severity Severity
	// Final says that a Sync or a SyncTarget stays so until somebody changes something. It is then Stalled.
	Final bool
	// State is shown for a cluster with this reason.
	State State
}

const final, passing = true, false

var table = map[string]Meaning{
	v1alpha1.ReasonRenderFailed:     {BrokenRender, final, Failed},
	v1alpha1.ReasonVariableFailed:   {BrokenInput, final, Failed},
	v1alpha1.ReasonDecryptionFailed: {BrokenInput, final, Failed},
	v1alpha1.ReasonLimitExceeded:    {BrokenInput, final, Failed},
	v1alpha1.ReasonInvalidManifest:  {BrokenInput, final, Failed},

	v1alpha1.ReasonInvalidSpec:     {Failure, final, Failed},
	v1alpha1.ReasonNotPermitted:    {Failure, final, Failed},
	v1alpha1.ReasonNoClusters:      {Failure, final, Failed},
	v1alpha1.ReasonUnhealthy:       {Failure, final, Failed},
	v1alpha1.ReasonCheckFailed:     {Failure, final, Failed},
	v1alpha1.ReasonReleaseRejected: {Failure, final, Stalled},

	v1alpha1.ReasonRolledBack:        {Blocked, final, RolledBack},
	v1alpha1.ReasonSpecUnknown:       {Blocked, final, Stalled},
	v1alpha1.ReasonDependencyMissing: {Blocked, final, Stalled},
	v1alpha1.ReasonDependencyCycle:   {Blocked, final, Stalled},

	v1alpha1.ReasonPruneHeld:            {NeedsAttention, final, Held},
	v1alpha1.ReasonRemovalHeld:          {NeedsAttention, final, Held},
	v1alpha1.ReasonOtherHub:             {NeedsAttention, final, Held},
	v1alpha1.ReasonClusterChanged:       {NeedsAttention, final, Held},
	v1alpha1.ReasonAgentTooOld:          {NeedsAttention, final, Stalled},
	v1alpha1.ReasonRolloutHalted:        {NeedsAttention, final, Waiting},
	v1alpha1.ReasonAwaitingApproval:     {NeedsAttention, passing, Held},
	v1alpha1.ReasonAwaitingConfirmation: {NeedsAttention, passing, Progressing},
	v1alpha1.ReasonCheckUnavailable:     {NeedsAttention, passing, Held},
	v1alpha1.ReasonSourceNotReady:       {NeedsAttention, passing, Failed},

	v1alpha1.ReasonSuspended:     {Deviation, passing, Suspended},
	v1alpha1.ReasonDriftDetected: {Deviation, passing, Drifted},
	v1alpha1.ReasonFight:         {Deviation, passing, Drifted},

	v1alpha1.ReasonProgressing:        {Underway, passing, Progressing},
	v1alpha1.ReasonChecking:           {Gated, passing, Progressing},
	v1alpha1.ReasonRemoving:           {Underway, passing, Leaving},
	v1alpha1.ReasonRemoved:            {Underway, passing, Leaving},
	v1alpha1.ReasonOutsideWindow:      {Gated, passing, Waiting},
	v1alpha1.ReasonDependencyNotReady: {Gated, passing, Waiting},
	v1alpha1.ReasonSpecPending:        {Gated, passing, Waiting},
	v1alpha1.ReasonWaitingForWave:     {Queued, passing, Waiting},

	v1alpha1.ReasonUnreachable:     {OutOfReach, passing, Unreachable},
	v1alpha1.ReasonAgentNotJoined:  {OutOfReach, passing, Unreachable},
	v1alpha1.ReasonAgentSilent:     {OutOfReach, passing, Unreachable},
	v1alpha1.ReasonShardNotRunning: {OutOfReach, passing, Unreachable},
}

// Of returns the meaning of a reason for not being ready. Any that the table
// lacks, such as ApplyFailed or one of a later version, is a failure that is retried.
func Of(reason string) Meaning {
	if meaning, ok := table[reason]; ok {
		return meaning
	}
	return Meaning{Failure, passing, Failed}
}

// IsFailure reports whether something has gone wrong, as opposed to being kept waiting.
func (m Meaning) IsFailure() bool { return m.Severity <= Failure }

// IsOrdinary reports whether the reason is a part of every delivery.
func (m Meaning) IsOrdinary() bool { return Underway <= m.Severity && m.Severity <= Queued }

// PrecedesRelease reports whether a Sync's reason may keep its commit out of a release. Its waves are then those of an earlier one.
func PrecedesRelease(reason string) bool {
	switch reason {
	case v1alpha1.ReasonPlanFailed, v1alpha1.ReasonExtensionFailed, v1alpha1.ReasonReleaseRejected, v1alpha1.ReasonInvalidSpec,
		v1alpha1.ReasonRenderFailed, v1alpha1.ReasonVariableFailed, v1alpha1.ReasonSpecPending, v1alpha1.ReasonSpecUnknown:
		return true
	}
	return false
}
