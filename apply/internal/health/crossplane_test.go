package health

import "testing"

func TestCrossplane(t *testing.T) {
	const managed = "spec: {forProvider: {}}, "
	paused := statusOf("Ready=False:Creating@1", "Synced=False:ReconcilePaused@2")
	testOperator(t, "s3.aws.upbound.io/v1beta1", []operatorCase{
		{"new", "Bucket", managed, Progressing, "no Synced condition"},
		{"available", "Bucket", managed + statusOf("Ready=True:Available", "Synced=True@2"), Healthy, ""},
		{"changed", "Bucket", managed + statusOf("Ready=True:Available", "Synced=True@1"), Progressing, "is about 1"},
		{"refused", "Bucket", managed + statusOf("Ready=True", "Synced=False:ReconcileError@2"),
			Progressing, "ReconcileError"},
		{"refused later", "Bucket",
			managed + statusOf("Ready=False:Creating", "Synced=True", "LastAsyncOperation=False:ApplyFailure"),
			Progressing, "ApplyFailure"},
		{"paused", "Bucket", annotatedWith(`crossplane.io/paused: "true"`) + managed + paused, Healthy, ""},
		{"without policies", "Bucket", "spec: {forProvider: {}, managementPolicies: []}, " + paused, Healthy, ""},
		{"resumed", "Bucket", managed + paused, Progressing, ""},
	})
	testOperator(t, "example.com/v1", []operatorCase{
		{"composite", "App", "spec: {crossplane: {compositionUpdatePolicy: Automatic}}", Progressing, "no Synced"},
		{"claim", "App", "spec: {compositeDeletePolicy: Background}", Progressing, "no Synced"},
		{"installer", "ControlPlane", "spec: {crossplane: {version: 2.0.0}}", Healthy, ""},
	})
	testOperator(t, "pkg.crossplane.io/v1", []operatorCase{
		{"healthy", "Provider", statusOf("Installed=True@2", "Healthy=True@2"), Healthy, ""},
		{"starting", "Function", statusOf("Installed=True@2", "Healthy=False:UnhealthyPackageRevision@2"),
			Progressing, "UnhealthyPackageRevision"},
	})
	testOperator(t, "apiextensions.crossplane.io/v1", []operatorCase{
		{"established", "CompositeResourceDefinition", statusOf("Established=True"), Healthy, ""},
		{"with claims", "CompositeResourceDefinition", "spec: {claimNames: {kind: A}}, " + statusOf("Established=True"),
			Progressing, "no Offered condition"},
	})
}
