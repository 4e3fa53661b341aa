package install

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
	"github.com/nave-gitops/nave/config"
	"github.com/nave-gitops/nave/source/render"
)

// Agent renders the embedded manifests of a spoke's agent. It needs no cluster.
func Agent(ctx context.Context, image string) ([]*unstructured.Unstructured, error) {
	if err := checkImage(image); err != nil {
		return nil, err
	}
	result, err := render.Render(ctx, config.Base, render.Input{Path: "agent"}, render.Limits{})
	if err != nil {
		return nil, err
	}
	_, container := findContainer(result.Objects)
	if container == nil {
		return nil, errors.New("the embedded manifests lack the agent")
	}
	container["image"] = image
	return result.Objects, nil
}

// RunningImage returns the controller's.
func RunningImage(ctx context.Context, h *hub.Client) (string, error) {
	live, err := h.Builtin.Apps.Deployments(h.Namespace).Get(ctx, controller, metav1.GetOptions{})
	if err != nil {
		return "", fmt.Errorf("the controller's image is not known, so name the agent's with --image: %w", hub.Explain(err))
	}
	containers := live.Spec.Template.Spec.Containers
	return containers[max(0, slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == controller }))].Image, nil
}
