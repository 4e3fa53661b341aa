package v1alpha1

// Condition types.
const (
	// ConditionReady is true when a GitSource is fetched, a SpokeCluster answers,
	// or a Sync or SyncTarget is both Synced and Healthy.
	ConditionReady = "Ready"
	// ConditionSynced is true when the wanted content is applied and pruned.
	ConditionSynced = "Synced"
	// ConditionHealthy is true when the wanted content, not an earlier one, is healthy.
	ConditionHealthy = "Healthy"
	// ConditionDrifted is true when live objects differ and were not repaired.
	ConditionDrifted = "Drifted"
	// ConditionHeld is true when a deletion, a wave or a release that was rolled back
	// waits for a person.
	ConditionHeld = "Held"
	// ConditionSourceReady mirrors, on a Sync, the Ready condition of its source.
	ConditionSourceReady = "SourceReady"
	// ConditionTokenRenewed is true when a SpokeCluster's tokenRotation is up to date.
	ConditionTokenRenewed = "TokenRenewed"
	// ConditionReconciling is true while Nave works toward Ready.
	ConditionReconciling = "Reconciling"
	// ConditionStalled is true when Ready cannot be reached until somebody changes something.
	ConditionStalled = "Stalled"
)

// Reasons that several kinds share.
const (
	ReasonSucceeded         = "Succeeded"
	ReasonProgressing       = "Progressing"
	ReasonSuspended         = "Suspended"
	ReasonInvalidSpec       = "InvalidSpec"
	ReasonSecretUnavailable = "SecretUnavailable"
	ReasonAuthFailed        = "AuthenticationFailed"
	ReasonLimitExceeded     = "LimitExceeded"
)

// Reasons of a source.
const (
	ReasonFetchFailed     = "FetchFailed"
	ReasonRefNotFound     = "RefNotFound"
	ReasonEmptyRepository = "EmptyRepository"
	ReasonInvalidArtifact = "InvalidArtifact"
	ReasonUnverified      = "VerificationFailed"
)

// Reasons of a SpokeCluster. The first two also appear on the Syncs and
// SyncTargets that select it.
const (
	ReasonUnreachable       = "Unreachable"
	ReasonShardNotRunning   = "ShardNotRunning"
	ReasonRenewalFailed     = "RenewalFailed"
	ReasonInvalidKubeconfig = "InvalidKubeconfig"
	ReasonDuplicateCluster  = "DuplicateCluster"
	ReasonIdentityFailed    = "IdentityFailed"
	ReasonAgentNotJoined    = "AgentNotJoined"
	ReasonAgentSilent       = "AgentSilent"
)

// Reasons of a ClusterImport or a SyncSet.
const (
	ReasonListFailed   = "ListFailed"
	ReasonImportFailed = "ImportFailed"
	ReasonItemFailed   = "ItemFailed"
	ReasonNoItems      = "NoItems"
)

// Reasons of a Sync or a SyncTarget.
const (
	ReasonSourceNotReady       = "SourceNotReady"
	ReasonNoClusters           = "NoClusters"
	ReasonNotPermitted         = "NotPermitted"
	ReasonPlanFailed           = "PlanFailed"
	ReasonRenderFailed         = "RenderFailed"
	ReasonVariableFailed       = "VariableFailed"
	ReasonBundleUnavailable    = "BundleUnavailable"
	ReasonDecryptionFailed     = "DecryptionFailed"
	ReasonInvalidManifest      = "InvalidManifest"
	ReasonApplyFailed          = "ApplyFailed"
	ReasonPruneFailed          = "PruneFailed"
	ReasonInventoryFailed      = "InventoryFailed"
	ReasonConflict             = "Conflict"
	ReasonAwaitingConfirmation = "AwaitingConfirmation"
	ReasonPruneHeld            = "PruneHeld"
	ReasonRemovalHeld          = "RemovalHeld"
	ReasonOtherHub             = "OtherHub"
	ReasonAgentTooOld          = "AgentTooOld"
	ReasonRemoving             = "Removing"
	ReasonRemoved              = "Removed"
	ReasonUnhealthy            = "Unhealthy"
	ReasonDriftDetected        = "DriftDetected"
	ReasonFight                = "Fight"
	ReasonNoDrift              = "NoDrift"
	ReasonDriftDisabled        = "DriftDisabled"
	ReasonApproved             = "Approved"
	ReasonNothingHeld          = "NothingHeld"
)

// Reasons for which a cluster is not given a Sync's newest content.
const (
	ReasonWaitingForWave     = "WaitingForWave"
	ReasonAwaitingApproval   = "AwaitingApproval"
	ReasonOutsideWindow      = "OutsideWindow"
	ReasonRolloutHalted      = "RolloutHalted"
	ReasonRolledBack         = "RolledBack"
	ReasonDependencyNotReady = "DependencyNotReady"
	ReasonDependencyMissing  = "DependencyMissing"
	ReasonDependencyCycle    = "DependencyCycle"
	ReasonSpecPending        = "SpecPending"
	ReasonSpecUnknown        = "SpecUnknown"
	ReasonReleaseRejected    = "ReleaseRejected"
	ReasonExtensionFailed    = "ExtensionFailed"
)

// Reasons for which a cluster that has a Sync's newest content is not ready.
const (
	ReasonChecking         = "Checking"
	ReasonCheckFailed      = "CheckFailed"
	ReasonCheckUnavailable = "CheckUnavailable"
)
