package apply

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nave-gitops/nave/apply/internal/health"
	"github.com/nave-gitops/nave/apply/internal/manifest"
)

// These bound what it costs to explain a cluster on which everything fails.
const (
	maxDiagnosed = 10
	maxPods      = "100"
)

// A diagnosis is what the Pods of a workload said while it had a verdict. It stands until that changes.
type diagnosis struct {
	verdict health.Verdict
	reason  string
}

// diagnose asks the Pods of the workloads that have failed or timed out for the cause. Earlier holds
// the diagnoses of the last pass. It returns when the workloads that are still in progress time out, or the zero time.
func diagnose(ctx context.Context, a *actor, wanted []*item, earlier map[ref]diagnosis) (next time.Time) {
	deadline := a.order.HealthDeadline
	overdue := !deadline.IsZero() && !a.started.Before(deadline)
	var due []*item
	for _, it := range wanted {
		hasPods := it.ref.Group == "apps" || manifest.KindOf(it.ref) == health.Job
		if !hasPods || !it.delivered() || !it.live.exists() || it.live.terminating || it.ready() {
			continue
		}
		switch last, known := earlier[it.ref]; {
		case it.health().State != health.Failed && !overdue:
			next = deadline
		case known && last.verdict == it.health():
			it.diagnosis = last
		default:
			it.diagnosis.verdict = it.health()
			due = append(due, it)
		}
	}
	inParallel(due[:min(len(due), maxDiagnosed)], func(it *item) {
		// One who may not list Pods still has the workload's own word.
		if pods, err := listPods(ctx, a.client, it); err == nil {
			it.diagnosis.reason = health.PodsReason(pods)
		}
	})
	return next
}

func listPods(ctx context.Context, c client, it *item) ([]corev1.Pod, error) {
	// The server gives a Job its selector.
	workload, err := c.get(ctx, it.address())
	if err != nil || workload == nil {
		return nil, err
	}
	selector, ok := podSelector(workload)
	if !ok {
		return nil, nil
	}
	pods := address{resource: corev1.SchemeGroupVersion.WithResource("pods"), namespace: it.ref.Namespace}
	request := pods.collection(c.rest.Get()).Param("labelSelector", selector.String()).Param("limit", maxPods)
	response, _, err := send(ctx, request, nil, forReal)
	if err != nil {
		return nil, err
	}
	var list corev1.PodList
	err = runtime.DefaultUnstructuredConverter.FromUnstructured(response.Object, &list)
	return list.Items, err
}

func podSelector(workload *unstructured.Unstructured) (_ labels.Selector, ok bool) {
	fields, found, _ := unstructured.NestedMap(workload.Object, "spec", "selector")
	var written metav1.LabelSelector
	if !found || runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &written) != nil {
		return nil, false
	}
	selector, err := metav1.LabelSelectorAsSelector(&written)
	return selector, err == nil
}
