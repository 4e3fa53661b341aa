package health

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// operator says how to judge one of an operator's kinds.
type operator struct {
	verdict func(*unstructured.Unstructured) Verdict
	// paused, if not nil, says whether the object asks its operator to leave it alone.
	paused func(*unstructured.Unstructured) bool
}

// operatorKinds are listed by group and kind. A kind that may never get a status must not wait for one, so most
// of those are absent.
var operatorKinds = map[string]map[string]operator{
	"cert-manager.io": {
		"Certificate":        {verdict: certificate},
		"CertificateRequest": {verdict: certificateRequest},
		"Issuer":             {verdict: needsReady},
		"ClusterIssuer":      {verdict: needsReady},
	},
	"monitoring.coreos.com": {
		"Prometheus":      {prometheus, specPaused},
		"PrometheusAgent": {prometheus, specPaused},
		"Alertmanager":    {prometheus, specPaused},
		"ThanosRuler":     {prometheus, specPaused},
	},
	"external-secrets.io": {
		"ExternalSecret":        {verdict: externalSecret},
		"PushSecret":            {verdict: externalSecret},
		"ClusterExternalSecret": {verdict: needsReady},
		"ClusterPushSecret":     {verdict: needsReady},
		"SecretStore":           {verdict: secretStore},
		"ClusterSecretStore":    {verdict: secretStore},
	},
	"postgresql.cnpg.io": {
		"Cluster":      {verdict: postgresCluster},
		"Backup":       {verdict: postgresBackup},
		"Pooler":       {verdict: postgresPooler},
		"Database":     {verdict: postgresApplied},
		"DatabaseRole": {verdict: postgresApplied},
		"Publication":  {verdict: postgresApplied},
		"Subscription": {verdict: postgresApplied},
	},
	"kafka.strimzi.io": {
		"Kafka":             {strimzi, strimziPaused},
		"KafkaBridge":       {strimzi, strimziPaused},
		"KafkaConnect":      {strimzi, strimziPaused},
		"KafkaConnector":    {strimzi, strimziPaused},
		"KafkaMirrorMaker2": {strimzi, strimziPaused},
		"KafkaUser":         {strimzi, strimziPaused},
		"KafkaTopic":        {kafkaTopic, strimziPaused},
		"KafkaRebalance":    {kafkaRebalance, strimziPaused},
	},
	"pkg.crossplane.io": {
		"Provider":      {crossplanePackage, crossplanePaused},
		"Configuration": {crossplanePackage, crossplanePaused},
		"Function":      {crossplanePackage, crossplanePaused},
	},
	"apiextensions.crossplane.io": {
		"CompositeResourceDefinition": {verdict: compositeDefinition},
	},
	"gateway.networking.k8s.io": {
		"GatewayClass":     {verdict: gatewayClass},
		"Gateway":          {verdict: gateway},
		"ListenerSet":      {verdict: gateway},
		"HTTPRoute":        {verdict: route},
		"GRPCRoute":        {verdict: route},
		"TLSRoute":         {verdict: route},
		"TCPRoute":         {verdict: route},
		"UDPRoute":         {verdict: route},
		"BackendTLSPolicy": {verdict: gatewayPolicy},
	},
	"argoproj.io": {
		"Rollout":     {argoRollout, rolloutPaused},
		"AnalysisRun": {verdict: analysisRun},
	},
	"keda.sh": {
		"ScaledObject": {needsReady, kedaPaused},
		"ScaledJob":    {needsReady, kedaPaused},
	},
	"cluster.x-k8s.io": {
		"Cluster":           {capiCluster, capiPaused},
		"Machine":           {capiMachine, capiPaused},
		"MachineDeployment": {capiMachineDeployment, capiPaused},
		"MachineSet":        {capiMachines, capiPaused},
		"MachinePool":       {capiMachines, capiPaused},
	},
	"controlplane.cluster.x-k8s.io": {
		"KubeadmControlPlane": {capiControlPlane, capiPaused},
	},
}

func operatorOf(obj *unstructured.Unstructured) (_ operator, ok bool) {
	kind := obj.GroupVersionKind()
	if op, ok := operatorKinds[kind.Group][kind.Kind]; ok {
		return op, true
	}
	return operator{crossplaneResource, crossplanePaused}, isCrossplaneResource(obj)
}

func (op operator) judge(obj *unstructured.Unstructured) Verdict {
	if why := outdated(obj); why != "" {
		// Some operators record a generation only on success, so their reason may be about the present one.
		return Verdict{Progressing, explained(why, obj)}
	}
	return op.verdict(obj)
}

func needsReady(obj *unstructured.Unstructured) Verdict { return reportOf(obj).requires("Ready") }

func specPaused(obj *unstructured.Unstructured) bool {
	return field(obj.Object, "spec", "paused") == true
}

func annotation(obj *unstructured.Unstructured, name string) string {
	return text(obj.Object, "metadata", "annotations", name)
}

// byPhase judges status.phase, which the status field named by detail explains.
func byPhase(obj *unstructured.Unstructured, detail, healthy string, failed ...string) Verdict {
	phase := text(obj.Object, "status", "phase")
	message := joined(": ", cmp.Or(phase, "has no phase yet"), text(obj.Object, "status", detail))
	switch {
	case phase == healthy:
		return Verdict{State: Healthy}
	case slices.Contains(failed, phase):
		return Verdict{Failed, message}
	}
	return Verdict{Progressing, message}
}

// certificate never fails, because cert-manager retries a failed issuance. Only Issuing says why it failed.
func certificate(obj *unstructured.Unstructured) Verdict {
	r := reportOf(obj)
	ready := r.requires("Ready")
	if ready.State == Healthy {
		return ready
	}
	return worst(r.forbids("False", "Issuing"), ready)
}

func certificateRequest(obj *unstructured.Unstructured) Verdict {
	r := reportOf(obj)
	return worst(r.failsOn("Denied", "True"), r.failsOn("InvalidRequest", "True"),
		r.failsOn("Ready", "False", "Failed", "Denied"), r.requires("Ready"))
}

// prometheus does not fail on Available=Degraded, which every rolling update passes through.
func prometheus(obj *unstructured.Unstructured) Verdict {
	if text(obj.Object, "spec", "mode") == "DaemonSet" {
		// The operator derives Available from StatefulSets, and such an agent has none.
		return reportOf(obj).forbids("False", "Reconciled")
	}
	if v := reportOf(obj).requires("Reconciled", "Available"); v.State != Healthy {
		return v
	}
	// Available counts the Pods of the previous spec too.
	status := obj.Object["status"]
	if updated, all := number(status, "updatedReplicas"), number(status, "replicas"); updated < all {
		return Verdict{Progressing, fmt.Sprintf("Updated: %d/%d", updated, all)}
	}
	return Verdict{State: Healthy}
}

// externalSecret finds the generation that was synced in syncedResourceVersion, which is GENERATION-HASH.
func externalSecret(obj *unstructured.Unstructured) Verdict {
	if v := needsReady(obj); v.State != Healthy || syncsOnce(obj) {
		return v
	}
	prefix, _, _ := strings.Cut(text(obj.Object, "status", "syncedResourceVersion"), "-")
	if synced, ok := generationOf(prefix); ok && synced < obj.GetGeneration() {
		return Verdict{Progressing, fmt.Sprintf("its generation is %d, but %d was synced", obj.GetGeneration(), synced)}
	}
	return Verdict{State: Healthy}
}

// syncsOnce says whether External Secrets ignores changes to the spec after the first sync.
func syncsOnce(obj *unstructured.Unstructured) bool {
	policy := text(obj.Object, "spec", "refreshPolicy")
	interval, err := time.ParseDuration(text(obj.Object, "spec", "refreshInterval"))
	return policy == "CreatedOnce" || policy != "OnChange" && err == nil && interval <= 0
}

// secretStore does not wait for a status in v1alpha1, whose early releases did not check stores.
func secretStore(obj *unstructured.Unstructured) Verdict {
	if obj.GroupVersionKind().Version == "v1alpha1" {
		return standard(obj)
	}
	return needsReady(obj)
}

func postgresCluster(obj *unstructured.Unstructured) Verdict {
	const hibernation = "cnpg.io/hibernation" // This names both an annotation and a condition.
	r := reportOf(obj)
	asked := annotation(obj, hibernation) == "on"
	_, hibernated := r.current(hibernation, "True")
	phase := byPhase(obj, "phaseReason", "Cluster in healthy state", "Invalid cluster definition",
		"Cluster is unrecoverable and needs manual intervention",
		"Cluster is in an unrecoverable state, needs manual intervention") // Older releases word it so.
	switch {
	case asked && hibernated:
		return Verdict{State: Healthy}
	case asked:
		return worst(phase, r.requires(hibernation))
	case hibernated:
		return Verdict{Progressing, "is still hibernated"}
	}
	return worst(phase, r.forbids("False", "Ready"))
}

func postgresBackup(obj *unstructured.Unstructured) Verdict {
	return byPhase(obj, "error", "completed", "failed", "invalid backup definition")
}

// postgresPooler does not wait for a phase, because older releases write none.
func postgresPooler(obj *unstructured.Unstructured) Verdict {
	if phase := text(obj.Object, "status", "phase"); phase == "" || phase == "paused" {
		return Verdict{State: Healthy}
	}
	return byPhase(obj, "phaseReason", "active", "failed")
}

func postgresApplied(obj *unstructured.Unstructured) Verdict {
	if field(obj.Object, "status", "applied") == true {
		return Verdict{State: Healthy}
	}
	return Verdict{Progressing, explained("has not been applied", obj)}
}

// strimzi never fails: NotReady is also how it reports a rollout, or an error that it retries.
func strimzi(obj *unstructured.Unstructured) Verdict {
	r := reportOf(obj)
	return worst(r.forbids("True", "NotReady", "ReconciliationPaused"), r.requires("Ready"))
}

func strimziPaused(obj *unstructured.Unstructured) bool {
	return strings.EqualFold(annotation(obj, "strimzi.io/pause-reconciliation"), "true")
}

func kafkaTopic(obj *unstructured.Unstructured) Verdict {
	if _, unmanaged := reportOf(obj).current("Unmanaged", "True"); unmanaged {
		return Verdict{State: Healthy}
	}
	return strimzi(obj)
}

// kafkaRebalance reads the state from the type of a condition. A template never gets one.
func kafkaRebalance(obj *unstructured.Unstructured) Verdict {
	r := reportOf(obj)
	_, stopped := r.current("Stopped", "True")
	_, proposed := r.current("ProposalReady", "True")
	automatic := strings.EqualFold(annotation(obj, "strimzi.io/rebalance-auto-approval"), "true")
	template := strings.EqualFold(annotation(obj, "strimzi.io/rebalance-template"), "true")
	if template || stopped || proposed && !automatic {
		return Verdict{State: Healthy}
	}
	return worst(r.forbids("True", "PendingProposal", "ProposalReady", "Rebalancing"), strimzi(obj))
}

func argoRollout(obj *unstructured.Unstructured) Verdict {
	// A change to the Deployment in workloadRef does not raise the Rollout's own generation.
	wanted, refers := generationOf(annotation(obj, "rollout.argoproj.io/workload-generation"))
	seen, ok := generationOf(field(obj.Object, "status", "workloadObservedGeneration"))
	if refers && ok && seen != wanted && field(obj.Object, "spec", "workloadRef") != nil {
		return Verdict{Progressing,
			fmt.Sprintf("its workload's generation is %d, but its controller has observed %d", wanted, seen)}
	}
	return byPhase(obj, "message", "Healthy", "Degraded")
}

// rolloutPaused reads the spec too, because the phase is also Paused at a canary's step.
func rolloutPaused(obj *unstructured.Unstructured) bool {
	return specPaused(obj) && text(obj.Object, "status", "phase") == "Paused" && outdated(obj) == ""
}

func analysisRun(obj *unstructured.Unstructured) Verdict {
	return byPhase(obj, "message", "Successful", "Failed", "Error")
}

// kedaPaused reads the annotations too, because Paused is also True when scaling goes on in one direction.
func kedaPaused(obj *unstructured.Unstructured) bool {
	_, paused := reportOf(obj).current("Paused", "True")
	return paused && (annotation(obj, "autoscaling.keda.sh/paused-replicas") != "" ||
		strings.EqualFold(annotation(obj, "autoscaling.keda.sh/paused"), "true"))
}
