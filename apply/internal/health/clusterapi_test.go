package health

import "testing"

func TestClusterAPI(t *testing.T) {
	const (
		three = "spec: {replicas: 3}, "
		ready = "observedGeneration: 2, replicas: 3, readyReplicas: 3"
	)
	testOperator(t, "cluster.x-k8s.io/v1beta2", []operatorCase{
		{"new", "Cluster", "spec: {}", Progressing, "no Available condition"},
		{"available", "Cluster", statusOf("Available=True@2", "RollingOut=False@2", "Paused=False@2"), Healthy, ""},
		{"upgrading", "Cluster", statusOf("Available=True@2", "RollingOut=True@2"), Progressing, "RollingOut"},
		{"paused", "Cluster", "spec: {paused: true}, status: {observedGeneration: 1}", Healthy, ""},
		{"resumed", "Cluster", statusOf("Available=True@1", "Paused=True@1"), Progressing, "is about 1"},
		{"rolled out", "MachineDeployment", three + statusWith(ready+", upToDateReplicas: 3", "Available=True@2"),
			Healthy, ""},
		{"rolling", "MachineDeployment", three + statusWith(ready+", upToDateReplicas: 1", "Available=True@2"),
			Progressing, "Updated: 1/3"},
		{"new", "MachinePool", "spec: {replicas: 0}", Progressing, "not been observed"},
		{"empty", "MachinePool", "spec: {replicas: 0}, status: {observedGeneration: 2}", Healthy, ""},
		{"starting", "MachineSet", three + statusWith("observedGeneration: 2, replicas: 3", "MachinesReady=False@2"),
			Progressing, "Ready: 0/3; MachinesReady=False"},
	})
	testOperator(t, "cluster.x-k8s.io/v1beta1", []operatorCase{
		{"ready", "Cluster", statusWith("phase: Provisioned", "Ready=True"), Healthy, ""},
		{"provisioned", "Cluster", statusWith("phase: Provisioned", "Ready=False:ScalingUp"), Progressing, "ScalingUp"},
		{"failed", "Machine", "status: {failureReason: CreateError, failureMessage: no image}", Failed, "no image"},
		{"failed", "MachineDeployment", "status: {phase: Failed}", Failed, "has failed"},
	})
	testOperator(t, "controlplane.cluster.x-k8s.io/v1beta1", []operatorCase{
		{"ready", "KubeadmControlPlane", three + statusWith(ready+", updatedReplicas: 3", "Ready=True"), Healthy, ""},
		{"behind", "KubeadmControlPlane", three + statusWith(ready, "Ready=True"), Progressing, "Updated: 0/3"},
	})
}
