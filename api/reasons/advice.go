package reasons

import (
	"slices"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// Kind is a kind that has reasons. A SyncTarget has those of a Sync.
type Kind string

// Kinds.
const (
	GitSource     Kind = "GitSource"
	OCISource     Kind = "OCISource"
	SyncSet       Kind = "SyncSet"
	SpokeCluster  Kind = "SpokeCluster"
	Sync          Kind = "Sync"
	ClusterImport Kind = "ClusterImport"
	Notifier      Kind = "Notifier"
)

// Advice says what causes a reason, and what to do about it. The manual and every view quote it.
type Advice struct {
	Reason, Cause string
	// Next may hold SOURCE, CLUSTER and SYNC, which stand for those objects' names.
	Next string
}

// UnrepairedAdvice is the next step for what is unhealthy or has drifted on a suspended cluster.
const UnrepairedAdvice = "CLUSTER is suspended, so nothing is repaired there. " +
	"Commit what was changed by hand or, to have Git's objects back, run `nave resume SYNC --cluster CLUSTER`."

// AdviceFor returns the advice on each reason for which an object of a kind is not as it should be.
func AdviceFor(kind Kind) []Advice { return slices.Clone(advice[kind]) }

// NextStep returns what to do about a reason, or "" for one that this version does not know.
func NextStep(kind Kind, reason string) string {
	for _, a := range advice[kind] {
		if a.Reason == reason {
			return a.Next
		}
	}
	return ""
}

var advice = map[Kind][]Advice{
	Notifier: {
		{
			v1alpha1.ReasonSendFailed, "The receiver cannot be reached, or refuses a message. Messages wait, and go out in order.",
			"Correct the Secret's `address` or `token`, or the network from the hub. Nave tries a new Secret at once.",
		},
		{v1alpha1.ReasonSecretUnavailable, "The Secret is missing.", "Create it in the Notifier's namespace."},
		{v1alpha1.ReasonNotPermitted, "The namespace has no Tenant, or the host is not allowed.", "Add the host to the Tenant's `allowedHosts`."},
		{v1alpha1.ReasonInvalidSpec, "The spec or the Secret cannot be used as it is.", "Correct what the message names."},
	},
	ClusterImport: {
		{
			v1alpha1.ReasonListFailed, "The hub does not serve the kind, or fails to list it. The SpokeClusters stay as they are.",
			"Install or repair the project that `spec.from` names. Nave tries again every 30 seconds.",
		},
		{
			v1alpha1.ReasonImportFailed, "A cluster's name is taken, or there is no way to reach it. The others are registered.",
			"Correct what `status.problems` names, or leave that cluster out with `spec.selector`.",
		},
		{v1alpha1.ReasonInvalidSpec, "The selector is malformed.", "Correct `spec.selector`."},
	},
	GitSource: {
		{
			v1alpha1.ReasonFetchFailed, "The Git server cannot be reached, fails, or takes longer than `--fetch-timeout`.",
			"Check `spec.url` and the network from the hub, then run `nave reconcile source/SOURCE`.",
		},
		{
			v1alpha1.ReasonAuthFailed, "The server refuses the credentials, or its identity cannot be verified.",
			"Correct the Secret that `spec.secretRef` names. Nave tries the new one at once.",
		},
		{
			v1alpha1.ReasonSecretUnavailable, "A Secret that the GitSource names is missing.",
			"Create it in the GitSource's namespace.",
		},
		{
			v1alpha1.ReasonInvalidSpec, "The spec, or one of its Secrets, cannot be used as it is.",
			"Correct what the message names.",
		},
		{
			v1alpha1.ReasonNotPermitted, "The namespace has no Tenant, or a host is not allowed.",
			"Add the host to the Tenant's `allowedHosts` or to `--allow-remote-host`, whichever the message names.",
		},
		{
			v1alpha1.ReasonRefNotFound, "No branch, tag or commit matches `spec.ref`.",
			"Push it or correct `spec.ref`, then run `nave reconcile source/SOURCE`.",
		},
		{
			v1alpha1.ReasonEmptyRepository, "The repository has no commit.",
			"Push one, then run `nave reconcile source/SOURCE`.",
		},
		{
			v1alpha1.ReasonUnverified, "The commit lacks a trusted signature. The last verified one stays in force.",
			"Push a signed commit, or add the signer's key to the Secret of `spec.verify`.",
		},
		{
			v1alpha1.ReasonLimitExceeded, "The download is larger than a limit.",
			"Make the repository smaller, or raise `--max-fetch-size`.",
		},
	},
	OCISource: {
		{
			v1alpha1.ReasonFetchFailed, "The registry cannot be reached, fails, or takes longer than `--fetch-timeout`.",
			"Check `spec.url` and the network from the hub, then run `nave reconcile source/SOURCE`.",
		},
		{
			v1alpha1.ReasonAuthFailed, "The registry refuses the credentials, or the cloud gives none.",
			"Correct the Secret that `spec.secretRef` names, or let the controller's cloud identity pull.",
		},
		{v1alpha1.ReasonSecretUnavailable, "A Secret that the OCISource names is missing.", "Create it in the OCISource's namespace."},
		{v1alpha1.ReasonInvalidSpec, "The spec, or one of its Secrets, cannot be used as it is.", "Correct what the message names."},
		{
			v1alpha1.ReasonNotPermitted, "A host is not allowed, or a tenant asks for the controller's cloud identity.",
			"Add the host to the Tenant's `allowedHosts`, or use a Secret.",
		},
		{
			v1alpha1.ReasonRefNotFound, "No tag or digest matches `spec.ref`.",
			"Push it or correct `spec.ref`, then run `nave reconcile source/SOURCE`.",
		},
		{
			v1alpha1.ReasonInvalidArtifact, "The artifact holds no files, or a path in it leaves its folder. The last good one stays in force.",
			"Push another, then run `nave reconcile source/SOURCE`.",
		},
		{
			v1alpha1.ReasonUnverified, "The artifact lacks a trusted signature. The last verified one stays in force.",
			"Sign it with cosign, or add the signer's key to the Secret of `spec.verify`.",
		},
		{
			v1alpha1.ReasonLimitExceeded, "The artifact is larger than a limit.",
			"Make it smaller, or raise `--max-fetch-size`.",
		},
	},
	SyncSet: {
		{
			v1alpha1.ReasonSourceNotReady, "The source is missing, or has nothing yet. The Syncs stay as they are.",
			"See the source's error with `nave reconcile source/SOURCE`, or create it if it is missing.",
		},
		{
			v1alpha1.ReasonListFailed, "The folders or the pull requests cannot be listed. The Syncs stay as they are.",
			"Correct what the message names. Nave tries again by itself.",
		},
		{
			v1alpha1.ReasonItemFailed, "An item gives no valid Sync, or its name is taken. The other items have theirs.",
			"Correct what `status.problems` names, or leave that item out.",
		},
		{v1alpha1.ReasonInvalidSpec, "The pattern or a glob is malformed.", "Correct what the message names."},
	},
	SpokeCluster: {
		{
			v1alpha1.ReasonUnreachable, "Two probes in a row got no answer, or the first with these credentials got none.",
			"Check the cluster and the network from the hub or the agent, then run `nave reconcile cluster/CLUSTER`.",
		},
		{
			v1alpha1.ReasonAuthFailed, "The cluster refuses the credentials, or does not let them read `kube-system`.",
			"Run `nave join CLUSTER --spoke-context CONTEXT`, with `--force` if the cluster was rebuilt.",
		},
		{
			v1alpha1.ReasonSecretUnavailable, "The Secret with the kubeconfig is missing.",
			"Restore it, or run `nave join CLUSTER --spoke-context CONTEXT`.",
		},
		{
			v1alpha1.ReasonInvalidKubeconfig, "The kubeconfig is missing from its Secret, is malformed, or uses something that is not allowed.",
			"Correct the Secret, or run `nave join CLUSTER --spoke-context CONTEXT`.",
		},
		{
			v1alpha1.ReasonClusterChanged, "The credentials lead to another cluster at another address, so nothing is written there.",
			"Put the right kubeconfig back, or accept the new cluster with the command in the message.",
		},
		{
			v1alpha1.ReasonDuplicateCluster, "Another SpokeCluster stands for the same cluster.",
			"Delete one of the two, for example with `kubectl delete spokecluster CLUSTER`. The workloads stay.",
		},
		{
			v1alpha1.ReasonShardNotRunning, "No replica runs the shard that the cluster's label names.",
			"Start that shard, or hand the cluster back with `kubectl label spokecluster CLUSTER nave.dev/shard-`.",
		},
		{
			v1alpha1.ReasonIdentityFailed, "The cloud or the hub gives no token for `spec.endpoint.identity`, or the cluster refuses it.",
			"Check the controller's identity, and what the cluster grants it. Then run `nave reconcile cluster/CLUSTER`.",
		},
		{
			v1alpha1.ReasonAgentNotJoined, "No agent has used the latest join token. That of an earlier join or export is refused.",
			"On the cluster, read `kubectl logs -n nave-system deploy/nave-agent`. For a new token, run `nave join CLUSTER --agent --spoke-context CONTEXT`, or with `--export`.",
		},
		{
			v1alpha1.ReasonAgentSilent, "The gateway has not heard from the agent for 15 seconds, or for 40 if its connection has stalled.",
			"Check the site and its way to the gateway. On the cluster, read `kubectl logs -n nave-system deploy/nave-agent`.",
		},
		{
			v1alpha1.ReasonInvalidSpec, "The endpoint cannot be used as it is, or the cluster has an agent and the controller no gateway.",
			"Correct what the message names.",
		},
		{
			v1alpha1.ReasonRenewalFailed, "The token cannot be renewed. Delivery goes on until it expires.",
			"Run `nave join CLUSTER --spoke-context CONTEXT`, which makes all that renewal needs.",
		},
	},
	Sync: {
		{
			v1alpha1.ReasonRenderFailed, "The folder or chart cannot be rendered. Clusters keep what they have.",
			"Correct what the message names, and push. If a folder is gone, restore it or delete the Sync. `nave render DIR` tries a folder in a checkout.",
		},
		{
			v1alpha1.ReasonVariableFailed, "A variable is unset, misspelt or of the wrong type for a cluster.",
			"Set it on the Sync or the SpokeCluster, or give it a default, as in `${vars.x:-1}`.",
		},
		{
			v1alpha1.ReasonDecryptionFailed, "An encrypted value cannot be decrypted, so nothing of that content is applied.",
			"Put the right key in the Secret of `spec.decryption`, or encrypt the file anew with `sops`.",
		},
		{
			v1alpha1.ReasonKeyServiceFailed, "A key service is down or refuses. The cluster keeps what it has.",
			"Check the service and the controller's access to it. Nave keeps asking.",
		},
		{
			v1alpha1.ReasonSecretUnavailable, "The Secret with the SOPS keys, or one of `helm.valuesFrom`, cannot be read.",
			"Create it in the Sync's namespace on the hub.",
		},
		{
			v1alpha1.ReasonInvalidSpec, "The Sync has a setting that cannot work.",
			"Correct the field that the message names.",
		},
		{
			v1alpha1.ReasonInvalidManifest, "A cluster refuses an object as it is written.",
			"Try a fix with `nave diff SYNC --live`, and push it. To replace an object whose immutable field changes, annotate it with `nave.dev/recreate: \"true\"`.",
		},
		{
			v1alpha1.ReasonLimitExceeded, "A render is too large to store, or the tenant's quota is used up.",
			"Split the Sync, delete old SyncReleases, or raise `--max-tenant-bundle-size`.",
		},
		{
			v1alpha1.ReasonNoClusters, "The selector matches no cluster that this namespace may reach.",
			"Compare `spec.clusterSelector` with `kubectl get spokeclusters --show-labels`.",
		},
		{
			v1alpha1.ReasonNotPermitted, "The namespace has no Tenant, or the Tenant does not select the cluster.",
			"Have an administrator create or widen the Tenant that is named after the namespace.",
		},
		{
			v1alpha1.ReasonSourceNotReady, "The source is missing, or has nothing to deliver.",
			"See the source's error with `nave reconcile source/SOURCE`, or create it if it is missing.",
		},
		{
			v1alpha1.ReasonApplyFailed, "A cluster refused a request for a cause that may pass, such as a missing Namespace or CRD, or a webhook that is down.",
			"Mend the cause that `nave status SYNC` quotes. Nave keeps retrying.",
		},
		{
			v1alpha1.ReasonPruneFailed, "An object could not be deleted, or a delete hook has failed.",
			"Mend the cause that `nave status SYNC` quotes. A failed hook needs its Job deleted, or `nave delete SYNC --no-hooks`.",
		},
		{
			v1alpha1.ReasonInventoryFailed, "The list of delivered objects cannot be read or written, so nothing is applied or deleted.",
			"Check that Nave may read and write Secrets in `nave-system` on that cluster, then run `nave reconcile SYNC`.",
		},
		{
			v1alpha1.ReasonPlanFailed, "The hub refused a write.",
			"Check the hub's quotas, webhooks and etcd. Nave keeps retrying.",
		},
		{
			v1alpha1.ReasonBundleUnavailable, "A stored render cannot be read from the hub.",
			"Run `nave reconcile SYNC`, which stores it again.",
		},
		{
			v1alpha1.ReasonConflict, "Another Sync owns an object that this one wants.",
			"Remove the object from one of the two Syncs, or delete the Sync that this one replaces.",
		},
		{
			v1alpha1.ReasonUnhealthy, "An object has failed, or was not healthy within `health.timeout`.",
			"Find it with `nave status SYNC --cluster CLUSTER`. Push a fix, or run `nave rollback SYNC`.",
		},
		{
			v1alpha1.ReasonUnreachable, "A cluster does not answer. It catches up by itself when it returns.",
			"See why with `nave reconcile cluster/CLUSTER`.",
		},
		{
			v1alpha1.ReasonShardNotRunning, "No replica delivers to a cluster's shard.",
			"Start that shard, or hand the cluster back with `kubectl label spokecluster CLUSTER nave.dev/shard-`.",
		},
		{
			v1alpha1.ReasonPruneHeld, "A deletion could lose data, or is too large.",
			"Review it with `nave approve SYNC`. If it is a mistake, revert the commit.",
		},
		{
			v1alpha1.ReasonRemovalHeld, "The Sync was deleted or is no longer listed, or a cluster has left its selector.",
			"Review it with `nave approve SYNC`. If it is a mistake, restore the label or the item, or run `nave delete SYNC --orphan` and apply the Sync again.",
		},
		{
			v1alpha1.ReasonOtherHub, "Another hub of the same name delivers this Sync to the cluster.",
			"If this hub replaces that one, run `nave approve --takeover`. Otherwise give the hubs different `--hub-name`s.",
		},
		{
			v1alpha1.ReasonAwaitingApproval, "A wave waits for a person.",
			"Run `nave approve SYNC`.",
		},
		{
			v1alpha1.ReasonRolloutHalted, "A wave has failed, or has no reachable cluster to try the release on.",
			"If the wave has failed, push a fix or run `nave rollback SYNC`. If it has no cluster, mend its selector or run `nave approve SYNC --now`.",
		},
		{
			v1alpha1.ReasonRolledBack, "A rollback holds the newest release back.",
			"Push a fix or a revert. To try the same release again, run `nave rollback SYNC --retry`.",
		},
		{
			v1alpha1.ReasonReleaseRejected, "The extension refuses the release.",
			"Push a commit that meets its rule, or ask it again with `nave reconcile SYNC`.",
		},
		{
			v1alpha1.ReasonExtensionFailed, "The extension did not answer.",
			"Check the server at `--extension-url`. Nave keeps asking.",
		},
		{
			v1alpha1.ReasonDependencyMissing, "A Sync in `dependsOn` does not exist, is being deleted or does not select the cluster.",
			"Create that Sync, widen its selector, or remove the entry.",
		},
		{
			v1alpha1.ReasonDependencyCycle, "Syncs depend on each other.",
			"Remove one of the `dependsOn` entries that the message shows.",
		},
		{
			v1alpha1.ReasonDependencyNotReady, "A Sync in `dependsOn` is not ready on the cluster.",
			"Look at it with `nave status`. To go on without it, run `nave approve SYNC --now`.",
		},
		{
			v1alpha1.ReasonSpecUnknown, "The Sync or the SyncSet that gives this one its spec cannot be rendered.",
			"Mend that one, which `nave status` shows.",
		},
		{
			v1alpha1.ReasonAgentTooOld, "The order uses something that the cluster's agent does not know. The agent keeps up what it had.",
			"Upgrade the agent to the controller's version.",
		},
		{
			v1alpha1.ReasonAwaitingConfirmation, "The hub may have been restored from a backup, and waits for a fresh fetch before it changes a cluster.",
			"If this lasts, see whether Git answers with `nave reconcile SYNC`.",
		},
		{
			v1alpha1.ReasonCheckFailed, "A check of the wave has missed its limit.",
			"Push a fix, or run `nave rollback SYNC`. To measure again, run `nave reconcile SYNC`.",
		},
		{
			v1alpha1.ReasonCheckUnavailable, "A check of the wave has had no value for `health.timeout`.",
			"Repair the check or its server. To go on without it, run `nave approve SYNC --now`.",
		},
		{
			v1alpha1.ReasonChecking, "The cluster has the release, and its wave's checks have yet to hold for the soak.",
			"See the measurements with `nave status SYNC`.",
		},
		{
			v1alpha1.ReasonDriftDetected, "Live objects differ from Git, and were left so.",
			"See the fields with `nave status SYNC`. Commit the change or undo it.",
		},
		{
			v1alpha1.ReasonFight, "Another writer keeps undoing Nave's repairs.",
			"Stop that writer, take the field out of Git, or add it to `drift.ignore`.",
		},
		{
			v1alpha1.ReasonSuspended, "Delivery is paused.",
			"Run `nave resume SYNC`, which also names any other suspension.",
		},
		{
			v1alpha1.ReasonOutsideWindow, "The cluster's wave may not start at this time.",
			"Wait for the window, or run `nave approve SYNC --now`.",
		},
		{
			v1alpha1.ReasonRemoving, "The Sync's objects are being deleted.",
			"Follow it with `nave status SYNC`. To leave what remains, run `nave delete SYNC --orphan`.",
		},
		{
			v1alpha1.ReasonWaitingForWave, "The cluster's turn has not come.",
			"Follow it with `nave wait SYNC`.",
		},
		{
			v1alpha1.ReasonSpecPending, "The Sync waits for the spec that the same commit gives it.",
			"Follow it with `nave wait SYNC`.",
		},
		{
			v1alpha1.ReasonProgressing, "Objects are being applied, or are not healthy yet.",
			"Follow it with `nave wait SYNC`.",
		},
	},
}
