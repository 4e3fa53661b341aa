package health

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// operatorCase is an object of a kind, without its apiVersion and kind, and the verdict that it should get.
type operatorCase struct {
	name, kind, fields string
	state              State
	message            string
}

// testOperator gives each object the namespace shop and the generation 2.
func testOperator(t *testing.T, apiVersion string, cases []operatorCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.kind+" "+c.name, func(t *testing.T) {
			obj := parse(t, fmt.Sprintf("apiVersion: %s, kind: %s, %s", apiVersion, c.kind, c.fields))
			obj.SetNamespace("shop")
			obj.SetGeneration(2)
			wantVerdict(t, Of(obj, allInGit), c.state, c.message)
		})
	}
}

// conds writes a list of conditions, each given as TYPE=STATUS[:REASON][@GENERATION].
func conds(short ...string) string {
	var all []string
	for _, s := range short {
		s, generation, dated := strings.Cut(s, "@")
		s, reason, _ := strings.Cut(s, ":")
		kind, status, _ := strings.Cut(s, "=")
		c := fmt.Sprintf("type: %q, status: %q, reason: %q", kind, status, reason)
		if dated {
			c += ", observedGeneration: " + generation
		}
		all = append(all, "{"+c+"}")
	}
	return "conditions: [" + strings.Join(all, ", ") + "]"
}

func statusWith(fields string, conditions ...string) string {
	return "status: {" + joined(", ", fields, conds(conditions...)) + "}"
}

func statusOf(conditions ...string) string { return statusWith("", conditions...) }

func annotatedWith(annotations string) string {
	return "metadata: {annotations: {" + annotations + "}}, "
}

func TestKindsThatMayLackAStatusAreHealthy(t *testing.T) {
	for apiVersion, names := range map[string][]string{
		"monitoring.coreos.com/v1":          {"ServiceMonitor", "PodMonitor", "PrometheusRule", "Probe"},
		"external-secrets.io/v1alpha1":      {"SecretStore", "ClusterSecretStore"},
		"postgresql.cnpg.io/v1":             {"Pooler", "ScheduledBackup", "ImageCatalog"},
		"kafka.strimzi.io/v1":               {"KafkaNodePool"},
		"apiextensions.crossplane.io/v1":    {"Composition"},
		"aws.upbound.io/v1beta1":            {"ProviderConfig"},
		"gateway.networking.k8s.io/v1":      {"BackendTLSPolicy", "HTTPRoute"},
		"gateway.networking.k8s.io/v1beta1": {"ReferenceGrant"},
		"argoproj.io/v1alpha1":              {"AnalysisTemplate", "Application"},
		"keda.sh/v1alpha1":                  {"TriggerAuthentication"},
		"cluster.x-k8s.io/v1beta2":          {"ClusterClass"},
		"networking.istio.io/v1":            {"Gateway"},
	} {
		for _, kind := range names {
			testOperator(t, apiVersion, []operatorCase{{apiVersion, kind, "spec: {}", Healthy, ""}})
		}
	}
}

func TestMalformedStatusFailsNoOperatorKind(t *testing.T) {
	for group, names := range operatorKinds {
		for kind := range names {
			for _, status := range []string{"1", "{conditions: [1, {type: []}], phase: {}, applied: []}"} {
				obj := parse(t, fmt.Sprintf("apiVersion: %s/v1, kind: %s, status: %s", group, kind, status))
				if got := Of(obj, allInGit); got.State == Failed {
					t.Errorf("%s with the status %s: got %+v", kind, status, got)
				}
			}
		}
	}
}

func TestRuleReplacesOperatorVerdict(t *testing.T) {
	rules, err := Compile([]v1alpha1.HealthRule{{Kind: "Certificate", Current: "true"}})
	if err != nil {
		t.Fatal(err)
	}
	obj := parse(t, "apiVersion: cert-manager.io/v1, kind: Certificate")
	wantVerdict(t, rules.For(obj.GroupVersionKind().GroupKind()).Of(obj), Healthy, "")
}

func TestCertManager(t *testing.T) {
	testOperator(t, "cert-manager.io/v1", []operatorCase{
		{"new", "Certificate", "spec: {}", Progressing, "no Ready condition"},
		{"renewing", "Certificate", statusOf("Ready=True:Ready@2", "Issuing=True:Renewing@2"), Healthy, ""},
		{"changed", "Certificate", statusOf("Ready=True:Ready@1"), Progressing, "is about 1"},
		{"backing off", "Certificate", statusOf("Ready=False:DoesNotExist@2", "Issuing=False:Failed@2"),
			Progressing, "Issuing=False: Failed"},
		{"pending", "CertificateRequest", statusOf("Approved=True", "Ready=False:Pending"), Progressing, "Pending"},
		{"failed", "CertificateRequest", statusOf("Approved=True", "Ready=False:Failed"), Failed, "Failed"},
		{"denied", "CertificateRequest", statusOf("Denied=True:Policy"), Failed, "Policy"},
		{"new", "ClusterIssuer", "spec: {}", Progressing, "no Ready condition"},
		{"ready", "Issuer", statusOf("Ready=True:IsReady@2"), Healthy, ""},
	})
}

func TestPrometheusOperator(t *testing.T) {
	up := []string{"Available=True@2", "Reconciled=True@2"}
	testOperator(t, "monitoring.coreos.com/v1", []operatorCase{
		{"new", "Prometheus", "spec: {}", Progressing, "no Reconciled condition"},
		{"up", "Prometheus", statusWith("replicas: 2, updatedReplicas: 2", up...), Healthy, ""},
		{"without replicas", "Prometheus", statusWith("replicas: 0, updatedReplicas: 0", up...), Healthy, ""},
		{"with old Pods", "Prometheus", statusWith("replicas: 2, updatedReplicas: 1", up...), Progressing, "1/2"},
		{"down", "Prometheus", statusOf("Available=False@2", "Reconciled=False:ReconciliationFailed@2"),
			Progressing, "ReconciliationFailed"},
		{"rolling", "Alertmanager", statusOf("Available=Degraded:SomePodsNotReady@2", "Reconciled=True@2"),
			Progressing, "SomePodsNotReady"},
		{"changed", "ThanosRuler", statusOf("Available=True@1", "Reconciled=True@1"), Progressing, "is about 1"},
		{"paused", "Prometheus", "spec: {paused: true}", Healthy, ""},
		{"on each node", "PrometheusAgent", "spec: {mode: DaemonSet}", Healthy, ""},
	})
}

func TestExternalSecrets(t *testing.T) {
	old := statusWith("syncedResourceVersion: 1-ab", "Ready=True:SecretSynced")
	testOperator(t, "external-secrets.io/v1", []operatorCase{
		{"synced", "ExternalSecret", statusWith("syncedResourceVersion: 2-ab", "Ready=True"), Healthy, ""},
		{"changed", "ExternalSecret", "spec: {refreshInterval: 1h}, " + old, Progressing, "1 was synced"},
		{"created once", "ExternalSecret", "spec: {refreshPolicy: CreatedOnce}, " + old, Healthy, ""},
		{"never refreshed", "ExternalSecret", "spec: {refreshInterval: 0s}, " + old, Healthy, ""},
		{"refreshed on change", "ExternalSecret", "spec: {refreshPolicy: OnChange, refreshInterval: 0s}, " + old,
			Progressing, "1 was synced"},
		{"refused", "ExternalSecret", statusOf("Ready=False:SecretSyncedError"), Progressing, "SecretSyncedError"},
		{"new", "SecretStore", "spec: {}", Progressing, "no Ready condition"},
		{"valid", "ClusterSecretStore", statusOf("Ready=True:Valid"), Healthy, ""},
	})
}

func TestCloudNativePG(t *testing.T) {
	const healthy = "phase: Cluster in healthy state"
	asleep := statusWith(healthy, "Ready=True", "cnpg.io/hibernation=True:Hibernated")
	hibernate := annotatedWith(`cnpg.io/hibernation: "on"`)
	testOperator(t, "postgresql.cnpg.io/v1", []operatorCase{
		{"new", "Cluster", "spec: {}", Progressing, "no phase"},
		{"healthy", "Cluster", statusWith(healthy, "Ready=True", "LastBackupSucceeded=False"), Healthy, ""},
		{"starting", "Cluster", statusWith("phase: Setting up primary, phaseReason: db-1", "Ready=False"),
			Progressing, "Setting up primary: db-1"},
		{"lost", "Cluster", "status: {phase: Cluster is unrecoverable and needs manual intervention}",
			Failed, "unrecoverable"},
		{"hibernated", "Cluster", hibernate + asleep, Healthy, ""},
		{"hibernating", "Cluster", hibernate + statusWith(healthy, "cnpg.io/hibernation=False:DeletingPods"),
			Progressing, "DeletingPods"},
		{"waking", "Cluster", asleep, Progressing, "still hibernated"},
		{"completed", "Backup", "status: {phase: completed}", Healthy, ""},
		{"failed", "Backup", "status: {phase: failed, error: no bucket}", Failed, "no bucket"},
		{"paused", "Pooler", "status: {phase: paused}", Healthy, ""},
		{"inactive", "Pooler", "status: {phase: inactive, phaseReason: no cluster}", Progressing, "no cluster"},
		{"applied", "Database", "status: {applied: true, observedGeneration: 2}", Healthy, ""},
		{"refused", "Database", "status: {applied: false, message: no role}", Progressing, "no role"},
		{"refused later", "Database", "status: {applied: false, observedGeneration: 1, message: no role}",
			Progressing, "no role"},
	})
}

func TestStrimzi(t *testing.T) {
	const seen = "observedGeneration: 2"
	paused := statusWith("observedGeneration: 1", "ReconciliationPaused=True")
	proposed := statusWith(seen, "ProposalReady=True")
	testOperator(t, "kafka.strimzi.io/v1", []operatorCase{
		{"new", "Kafka", "spec: {}", Progressing, "no Ready condition"},
		{"ready", "Kafka", statusWith(seen, "Warning=True:KafkaStorage", "Ready=True"), Healthy, ""},
		{"not ready", "Kafka", statusWith(seen, "NotReady=True:TimeoutException"), Progressing, "TimeoutException"},
		{"paused", "Kafka", annotatedWith(`strimzi.io/pause-reconciliation: "true"`) + paused, Healthy, ""},
		{"resumed", "Kafka", paused, Progressing, "has observed 1"},
		{"unmanaged", "KafkaTopic", statusWith(seen, "Unmanaged=True"), Healthy, ""},
		{"refused", "KafkaTopic", statusWith(seen, "Ready=False:NotSupported"), Progressing, "NotSupported"},
		{"template", "KafkaRebalance", annotatedWith(`strimzi.io/rebalance-template: "true"`), Healthy, ""},
		{"proposed", "KafkaRebalance", proposed, Healthy, ""},
		{"about to start", "KafkaRebalance", annotatedWith(`strimzi.io/rebalance-auto-approval: "true"`) + proposed,
			Progressing, "ProposalReady"},
	})
}

func TestArgoRollouts(t *testing.T) {
	const seen = `status: {observedGeneration: "2", `
	testOperator(t, "argoproj.io/v1alpha1", []operatorCase{
		{"new", "Rollout", "spec: {}", Progressing, "no phase"},
		{"promoted", "Rollout", seen + "phase: Healthy}", Healthy, ""},
		{"mended", "Rollout", `status: {observedGeneration: "1", phase: Degraded}`, Progressing, "has observed 1"},
		{"at a step", "Rollout", seen + "phase: Paused, message: CanaryPauseStep}", Progressing, "CanaryPauseStep"},
		{"paused", "Rollout", "spec: {paused: true}, " + seen + "phase: Paused}", Healthy, ""},
		{"aborted", "Rollout", seen + "phase: Degraded, message: RolloutAborted}", Failed, "RolloutAborted"},
		{"with a changed workload", "Rollout", annotatedWith(`rollout.argoproj.io/workload-generation: "5"`) +
			"spec: {workloadRef: {name: web}}, " + seen + `workloadObservedGeneration: "4", phase: Healthy}`,
			Progressing, "has observed 4"},
		{"successful", "AnalysisRun", "status: {phase: Successful}", Healthy, ""},
		{"failed", "AnalysisRun", "status: {phase: Failed, message: too slow}", Failed, "too slow"},
	})
}

func TestKEDA(t *testing.T) {
	paused := statusOf("Ready=False:TriggerError", "Paused=True:ScaledObjectPaused")
	testOperator(t, "keda.sh/v1alpha1", []operatorCase{
		{"new", "ScaledJob", "spec: {}", Progressing, "no Ready condition"},
		{"idle", "ScaledObject", statusOf("Ready=True", "Active=False", "Fallback=False"), Healthy, ""},
		{"paused", "ScaledObject", annotatedWith(`autoscaling.keda.sh/paused-replicas: "0"`) + paused, Healthy, ""},
		{"half paused", "ScaledObject", annotatedWith(`autoscaling.keda.sh/paused-scale-in: "true"`) + paused,
			Progressing, "TriggerError"},
	})
}
