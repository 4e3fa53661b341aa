package main

import (
	"context"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

var (
	commitA = strings.Repeat("a", 40)
	commitB = strings.Repeat("b", 40)
	commitC = strings.Repeat("c", 40)

	ready       = is("Ready", "Succeeded", "all is well")
	progressing = isNot("Ready", "Progressing", "rolling out")
)

func is(conditionType, reason, message string) metav1.Condition {
	return metav1.Condition{Type: conditionType, Status: metav1.ConditionTrue, Reason: reason, Message: message}
}

func isNot(conditionType, reason, message string) metav1.Condition {
	return metav1.Condition{Type: conditionType, Status: metav1.ConditionFalse, Reason: reason, Message: message}
}

func named(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

func create[T client.Object](t *testing.T, obj T) T {
	t.Helper()
	must(t, hubAdmin.Create(t.Context(), obj))
	t.Cleanup(func() { must(t, client.IgnoreNotFound(hubAdmin.Delete(context.Background(), obj))) })
	return obj
}

func newNamespace(t *testing.T) string {
	t.Helper()
	t.Cleanup(func() {
		var list v1alpha1.InterventionList
		must(t, hubAdmin.List(context.Background(), &list))
		for _, intervention := range list.Items {
			must(t, hubAdmin.Delete(context.Background(), &intervention))
		}
	})
	return create(t, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "team-"}}).Name
}

// observe writes the status, as the controller would, with these conditions alone.
func observe(t *testing.T, obj client.Object, status *v1alpha1.CommonStatus, conditions ...metav1.Condition) {
	t.Helper()
	status.ObservedGeneration, status.Conditions = obj.GetGeneration(), nil
	status.LastHandledReconcileAt = obj.GetAnnotations()[v1alpha1.ReconcileAnnotation]
	for _, c := range conditions {
		meta.SetStatusCondition(&status.Conditions, c)
	}
	must(t, hubAdmin.Status().Update(t.Context(), obj))
}

func newSource(t *testing.T, namespace, name, revision string) *v1alpha1.GitSource {
	t.Helper()
	source := create(t, &v1alpha1.GitSource{
		ObjectMeta: named(namespace, name), Spec: v1alpha1.GitSourceSpec{URL: "https://example.com/" + name + ".git"},
	})
	fetch(t, source, revision)
	return source
}

func fetch(t *testing.T, source *v1alpha1.GitSource, revision string) {
	t.Helper()
	if source.Status.Revision != "" {
		source.Status.PreviousRevisions = append([]string{source.Status.Revision}, source.Status.PreviousRevisions...)
	}
	source.Status.Revision = revision
	observe(t, source, &source.Status.CommonStatus, ready)
}

func newSync(t *testing.T, namespace, name, source string) *v1alpha1.Sync {
	t.Helper()
	return create(t, &v1alpha1.Sync{
		ObjectMeta: named(namespace, name), Spec: v1alpha1.SyncSpec{SourceRef: v1alpha1.SourceRef{Name: source}},
	})
}

func deliver(t *testing.T, sync *v1alpha1.Sync, revision string, conditions ...metav1.Condition) *v1alpha1.Sync {
	t.Helper()
	sync.Status.Revision = revision
	observe(t, sync, &sync.Status.CommonStatus, conditions...)
	return sync
}

func newCluster(t *testing.T, name string, conditions ...metav1.Condition) *v1alpha1.SpokeCluster {
	t.Helper()
	cluster := create(t, &v1alpha1.SpokeCluster{
		ObjectMeta: named("", name), Spec: v1alpha1.SpokeClusterSpec{KubeconfigRef: &v1alpha1.KubeconfigRef{Name: name}},
	})
	observe(t, cluster, &cluster.Status.CommonStatus, conditions...)
	return cluster
}

func newTarget(t *testing.T, sync *v1alpha1.Sync, cluster string, status v1alpha1.SyncTargetStatus, conditions ...metav1.Condition) *v1alpha1.SyncTarget {
	t.Helper()
	target := &v1alpha1.SyncTarget{
		ObjectMeta: named(sync.Namespace, sync.Name+"."+cluster),
		Spec:       v1alpha1.SyncTargetSpec{SyncName: sync.Name, ClusterName: cluster, Content: v1alpha1.Content{Objects: v1alpha1.Objects{Bundle: "bundle"}}},
	}
	target.Labels = map[string]string{v1alpha1.SyncLabel: sync.Name, v1alpha1.ClusterLabel: cluster}
	create(t, target).Status = status
	observe(t, target, &target.Status.CommonStatus, conditions...)
	return target
}

func interventions(t *testing.T, namespace string) []v1alpha1.Intervention {
	t.Helper()
	var list v1alpha1.InterventionList
	must(t, hubAdmin.List(t.Context(), &list, client.InNamespace(namespace)))
	return list.Items
}

// asTenant returns the flag for a user who may use Nave's kinds in one namespace only.
func asTenant(t *testing.T, namespace string) string {
	t.Helper()
	create(t, &rbacv1.Role{
		ObjectMeta: named(namespace, "tenant"),
		Rules:      []rbacv1.PolicyRule{{APIGroups: []string{"nave.dev"}, Resources: []string{"*"}, Verbs: []string{"*"}}},
	})
	create(t, &rbacv1.RoleBinding{
		ObjectMeta: named(namespace, "tenant"),
		RoleRef:    rbacv1.RoleRef{Kind: "Role", Name: "tenant"},
		Subjects:   []rbacv1.Subject{{Kind: "User", Name: "tenant"}},
	})
	eventually(t, "the role applies", func() bool { return nave(t, "status", "-n", namespace, "--as=tenant").code == 0 })
	return "--as=tenant"
}

// awaitRequest waits for a new value of the reconcile annotation, and reads the object anew.
func awaitRequest(t *testing.T, obj client.Object) {
	t.Helper()
	before := obj.GetAnnotations()[v1alpha1.ReconcileAnnotation]
	eventually(t, "a reconcile is requested", func() bool {
		must(t, hubAdmin.Get(t.Context(), client.ObjectKeyFromObject(obj), obj))
		return obj.GetAnnotations()[v1alpha1.ReconcileAnnotation] != before
	})
}
