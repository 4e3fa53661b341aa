package install

import (
	"context"
	"io/fs"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
	"github.com/nave-gitops/nave/config"
	"github.com/nave-gitops/nave/source/render"
)

// console names the Deployment of the shared console.
const console = "nave-ui"

// renderFolder returns the objects of an embedded kustomization.
func renderFolder(ctx context.Context, folder, namespace string) ([]*unstructured.Unstructured, error) {
	files, err := fs.Sub(config.Base, folder)
	if err != nil {
		return nil, err
	}
	result, err := render.Render(ctx, files, render.Input{TargetNamespace: namespace}, render.Limits{})
	return result.Objects, err
}

// addConsole gives the console the controller's image, and those of its running flags that are neither shipped nor given anew.
// It returns those.
func (m *Manifests) addConsole(ctx context.Context, running []string) (kept []string, _ error) {
	objects, err := renderFolder(ctx, "ui", m.options.Namespace)
	if err != nil {
		return nil, err
	}
	_, container := findContainer(objects)
	args, _ := container["args"].([]any)
	kept = added(running, args, m.options.ConsoleFlags)
	for _, flag := range slices.Concat(kept, m.options.ConsoleFlags) {
		args = append(args, flag)
	}
	container["args"], container["image"] = args, m.Image()
	m.Objects, m.hasConsole = append(m.Objects, objects...), true
	return kept, nil
}

// AddConsole adds the shared console, if the options ask for it. Installer.Apply does so itself.
func (m *Manifests) AddConsole(ctx context.Context) error {
	if len(m.options.ConsoleFlags) == 0 {
		return nil
	}
	if err := m.options.CheckConsole(m.options.ConsoleFlags); err != nil {
		return err
	}
	_, err := m.addConsole(ctx, nil)
	return err
}

// keepConsole upgrades a console that is installed, whether or not it is asked for again.
func (in *Installer) keepConsole(ctx context.Context, m *Manifests) (kept []string, _ error) {
	live, err := in.builtin.Apps.Deployments(m.options.Namespace).Get(ctx, console, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, m.AddConsole(ctx)
	} else if err != nil {
		return nil, hub.Explain(err)
	}
	if kept, err = m.addConsole(ctx, live.Spec.Template.Spec.Containers[0].Args); err != nil || len(m.options.ConsoleFlags) == 0 {
		return kept, err
	}
	return kept, m.options.CheckConsole(slices.Concat(kept, m.options.ConsoleFlags))
}

// addAuthorPolicy has the hub name the author of an Intervention that lacks one, if it is able to.
func (in *Installer) addAuthorPolicy(ctx context.Context, m *Manifests) error {
	served, err := in.builtin.Served(ctx, admissionv1.SchemeGroupVersion)
	if err != nil {
		return hub.Explain(err)
	}
	if !slices.ContainsFunc(served, func(r metav1.APIResource) bool { return strings.HasPrefix(r.Kind, "MutatingAdmissionPolicy") }) {
		return nil
	}
	objects, err := renderFolder(ctx, "authors", "")
	m.Objects = append(m.Objects, objects...)
	return err
}
