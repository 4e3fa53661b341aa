// Package kubelet stands in for the scheduler and the kubelet of a cluster with
// one Node. It runs nothing: it only writes what they would write. No Pod gets
// an address, so an API server has nothing to dial but the logs, on loopback.
package kubelet

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"runtime"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

const (
	nodeName   = "local"
	retryDelay = 500 * time.Millisecond
)

// Register creates the Node unless it exists, and has its logs read from a server.
func Register(ctx context.Context, core corev1client.CoreV1Interface, logs *net.TCPAddr) error {
	_, err := core.Nodes().Create(ctx, &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: nodeName, Labels: map[string]string{
			corev1.LabelHostname:   nodeName,
			corev1.LabelOSStable:   "linux",
			corev1.LabelArchStable: runtime.GOARCH,
		}},
		Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{
			{Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady"},
		}},
	}, metav1.CreateOptions{})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("register the Node: %w", err)
	}
	address := fmt.Appendf(nil, `{"status": {"addresses": [{"type": "InternalIP", "address": %q}], "daemonEndpoints": {"kubeletEndpoint": {"Port": %d}}}}`, logs.IP, logs.Port)
	_, err = core.Nodes().PatchStatus(ctx, nodeName, address)
	return err
}

// A Step takes a Pod one step on. The event of that write brings the next.
type Step func(context.Context, corev1client.PodInterface, *corev1.Pod) error

// Run looks after Pods until ctx ends. It logs what fails, and tries it again.
func Run(ctx context.Context, core corev1client.CoreV1Interface, advance Step, log io.Writer) {
	logger := slog.New(slog.NewTextHandler(log, nil))
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := watchPods(ctx, core, advance, logger); err != nil && ctx.Err() == nil {
			logger.Error("watch Pods", "error", err)
		}
	}, retryDelay)
}

// watchPods sees every Pod, then every change. It returns soon after a failure,
// so that the next watch brings that Pod again. An informer would do the same,
// but can take a minute to stop while its server is down.
func watchPods(ctx context.Context, core corev1client.CoreV1Interface, advance Step, logger *slog.Logger) error {
	watcher, err := core.Pods(metav1.NamespaceAll).Watch(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	defer watcher.Stop()

	var retry <-chan time.Time
	for {
		select {
		case <-retry:
			return nil
		case event, ok := <-watcher.ResultChan():
			if !ok {
				return nil
			}
			pod, ok := event.Object.(*corev1.Pod)
			if !ok {
				return apierrors.FromObject(event.Object)
			}
			if event.Type == watch.Deleted {
				continue
			}
			// After a conflict or a deletion, a later event is on its way.
			err := advance(ctx, core.Pods(pod.Namespace), pod)
			if err == nil || apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
				continue
			}
			logger.Error("advance Pod", "namespace", pod.Namespace, "name", pod.Name, "error", err)
			if retry == nil {
				retry = time.After(retryDelay)
			}
		}
	}
}

// BindTo stands in for the scheduler alone.
func BindTo(node string) Step {
	return func(ctx context.Context, pods corev1client.PodInterface, pod *corev1.Pod) error {
		if pod.Spec.NodeName != "" || len(pod.Spec.SchedulingGates) > 0 || pod.DeletionTimestamp != nil {
			return nil
		}
		return pods.Bind(ctx, &corev1.Binding{
			ObjectMeta: metav1.ObjectMeta{Name: pod.Name, UID: pod.UID},
			Target:     corev1.ObjectReference{Kind: "Node", Name: node},
		}, metav1.CreateOptions{})
	}
}

// Play is the Step of both the scheduler and the kubelet of the Node that Register creates.
func Play(ctx context.Context, pods corev1client.PodInterface, pod *corev1.Pod) error {
	switch {
	case pod.DeletionTimestamp != nil:
		if grace := pod.DeletionGracePeriodSeconds; grace != nil && *grace == 0 {
			return nil // Only finalizers hold it.
		}
		// A StatefulSet may have reused the name by now.
		return pods.Delete(ctx, pod.Name, metav1.DeleteOptions{
			GracePeriodSeconds: new(int64(0)),
			Preconditions:      metav1.NewUIDPreconditions(string(pod.UID)),
		})
	case pod.Spec.NodeName == "":
		return BindTo(nodeName)(ctx, pods, pod)
	case pod.Spec.NodeName != nodeName, pod.Status.Phase == corev1.PodSucceeded, pod.Status.Phase == corev1.PodFailed:
		return nil
	}
	status := statusOf(pod)
	if status.Phase == pod.Status.Phase && equality.Semantic.DeepEqual(status.ContainerStatuses, pod.Status.ContainerStatuses) {
		return nil
	}
	pod.Status = status
	_, err := pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	return err
}
