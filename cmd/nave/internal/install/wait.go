package install

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
)

const pollInterval = 250 * time.Millisecond

// poll repeats check until it passes. Once ctx ends, it returns what was last lacking.
func poll(ctx context.Context, check func() error) error {
	var lacking error
	for tick := time.Tick(pollInterval); ; {
		err := check()
		if err == nil || apierrors.IsForbidden(err) {
			return hub.Explain(err)
		}
		if ctx.Err() == nil || lacking == nil {
			lacking = err
		}
		select {
		case <-ctx.Done():
			return hub.Explain(lacking)
		case <-tick:
		}
	}
}

// awaitKinds asks discovery, as the next command will.
func (in *Installer) awaitKinds(ctx context.Context, m *Manifests) error {
	gv := v1alpha1.GroupVersion
	return poll(ctx, func() error {
		served, err := in.builtin.Served(ctx, gv)
		if err != nil && !apierrors.IsNotFound(err) {
			return err
		}
		for _, obj := range m.Objects {
			defines := func(r metav1.APIResource) bool { return r.Name+"."+gv.Group == obj.GetName() }
			if obj.GetKind() == "CustomResourceDefinition" && !slices.ContainsFunc(served, defines) {
				return fmt.Errorf("the hub does not serve %s yet", obj.GetName())
			}
		}
		return nil
	})
}

// Wait returns once all replicas run the applied version, or with the cause once ctx ends.
func (in *Installer) Wait(ctx context.Context, m *Manifests) error {
	if err := in.awaitReplicas(ctx, m.options.Namespace, controller); err != nil {
		return fmt.Errorf("the controller is installed but not ready: %w", err)
	}
	if !m.hasConsole {
		return nil
	}
	if err := in.awaitReplicas(ctx, m.options.Namespace, console); err != nil {
		return fmt.Errorf("the console is installed but not ready: %w", err)
	}
	return nil
}

func (in *Installer) awaitReplicas(ctx context.Context, namespace, name string) error {
	return poll(ctx, func() error {
		d, err := in.builtin.Apps.Deployments(namespace).Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		want, status := *d.Spec.Replicas, d.Status
		if status.ObservedGeneration < d.Generation {
			return errors.New("the hub has not begun the rollout")
		}
		if status.UpdatedReplicas == want && status.Replicas == want && status.AvailableReplicas == want {
			return nil
		}
		return fmt.Errorf("of %d replicas, %d are up to date and %d available%s", want, status.UpdatedReplicas, status.AvailableReplicas, in.obstacle(ctx, d))
	})
}

// obstacle says what keeps a Pod from running, if that can be told.
func (in *Installer) obstacle(ctx context.Context, d *appsv1.Deployment) string {
	say := func(reason, message string) string { return strings.TrimSuffix("; "+reason+": "+message, ": ") }
	for _, c := range d.Status.Conditions {
		if c.Type == appsv1.DeploymentReplicaFailure {
			return say(c.Reason, c.Message)
		}
	}
	pods, err := in.builtin.Core.Pods(d.Namespace).List(ctx, metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(d.Spec.Selector)})
	if err != nil {
		return ""
	}
	for _, pod := range pods.Items {
		for _, c := range pod.Status.Conditions {
			if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse {
				return say(c.Reason, c.Message)
			}
		}
		for _, c := range pod.Status.ContainerStatuses {
			if waiting := c.State.Waiting; waiting != nil {
				return say(waiting.Reason, waiting.Message)
			}
		}
	}
	return ""
}
