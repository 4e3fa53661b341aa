// Package install puts Nave on a hub. It applies what `kubectl apply -k config`
// would, and can be repeated: installing over an older release upgrades it.
package install

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
	"github.com/nave-gitops/nave/config"
	"github.com/nave-gitops/nave/source/render"
)

// controller names the Deployment, its container and its ClusterRoleBinding.
const controller = "nave"

// maxReplicas catches a slip. All but one replica only stand by.
const maxReplicas = 100

// replicasAnnotation tells a number that was asked for from one that somebody has scaled to for the moment.
const replicasAnnotation = "nave.dev/replicas"

// publishedAnnotation holds the image that a release has installed as its own. Any other image was chosen.
const publishedAnnotation = "nave.dev/published-image"

// imageName catches slips such as a URL or a space. The runtime judges the rest.
var imageName = regexp.MustCompile(`^\w[\w.:@-]*(/\w[\w.:@-]*)*$`)

// Options say where Nave goes, and what it runs.
type Options struct {
	Namespace string
	// Image, if empty, is the one that was chosen before, or else Published, or else the manifests' own.
	Image string
	// Published is the image of this binary's release, if it has one.
	Published string
	// Replicas, if zero, is what was asked for before, or else the manifests' own number.
	Replicas int64
	// Flags are added to the controller's, each as --NAME=VALUE.
	Flags []string
	// ConsoleFlags, in the same form, ask for the shared console. CheckConsole is given all that it would run with.
	ConsoleFlags []string
	CheckConsole func(flags []string) error
}

func (o Options) validate() error {
	switch {
	case len(validation.IsDNS1123Label(o.Namespace)) > 0:
		return fmt.Errorf("-n %q cannot name a namespace: use up to 63 lower-case letters, digits and '-'", o.Namespace)
	case o.Namespace == metav1.NamespaceDefault || strings.HasPrefix(o.Namespace, "kube-"):
		return fmt.Errorf("-n %s: Nave needs a namespace of its own, since it restricts the Pods there and keeps every cluster's credentials", o.Namespace)
	case o.Replicas < 0 || o.Replicas > maxReplicas:
		return fmt.Errorf("--replicas must be from 1 to %d", maxReplicas)
	case o.Image != "":
		return checkImage(o.Image)
	}
	return nil
}

func checkImage(image string) error {
	if !imageName.MatchString(image) {
		return fmt.Errorf("--image %q is not an image's name, such as registry.example.com/nave:v1", image)
	}
	return nil
}

// Manifests are the objects of one installation.
type Manifests struct {
	// Objects are in an order in which they can be applied.
	Objects []*unstructured.Unstructured

	options Options
	// deployment and its container are the controller's, inside Objects.
	deployment   *unstructured.Unstructured
	container    map[string]any
	defaultImage string
	hasConsole   bool
}

// Build renders the embedded manifests. It needs no cluster.
func Build(ctx context.Context, o Options) (*Manifests, error) {
	if err := o.validate(); err != nil {
		return nil, err
	}
	result, err := render.Render(ctx, config.Base, render.Input{TargetNamespace: o.Namespace}, render.Limits{})
	if err != nil {
		return nil, err
	}
	m := &Manifests{Objects: result.Objects, options: o}
	if m.deployment, m.container = findContainer(m.Objects); m.container == nil {
		return nil, errors.New("the embedded manifests lack the controller")
	}
	m.defaultImage = m.Image()
	image := cmp.Or(o.Image, o.Published, m.defaultImage)
	m.setImage(image, image == o.Published)
	args := m.args()
	if i := slices.Index(args, any("--namespace="+hub.DefaultNamespace)); i >= 0 {
		args[i] = "--namespace=" + o.Namespace
	}
	for _, flag := range o.Flags {
		m.container["args"] = append(m.args(), flag)
	}
	m.setReplicas(o.Replicas)
	return m, m.moveUnknownKinds()
}

// moveUnknownKinds does what kustomize would if it knew them: they have no namespace, and a FlowSchema names Nave's.
func (m *Manifests) moveUnknownKinds() error {
	for _, obj := range m.Objects {
		if obj.GetKind() != "FlowSchema" && obj.GroupVersionKind().Group != admissionv1.GroupName {
			continue
		}
		obj.SetNamespace("")
		text, err := obj.MarshalJSON()
		if err != nil {
			return err
		}
		from, to := strconv.Quote(hub.DefaultNamespace), strconv.Quote(m.options.Namespace)
		if err := obj.UnmarshalJSON(bytes.ReplaceAll(text, []byte(from), []byte(to))); err != nil {
			return err
		}
	}
	return nil
}

// setReplicas leaves the manifests' own number if n is zero.
func (m *Manifests) setReplicas(n int64) {
	if n > 0 {
		m.deployment.Object["spec"].(map[string]any)["replicas"] = n
		m.deployment.SetAnnotations(labels.Merge(m.deployment.GetAnnotations(), labels.Set{replicasAnnotation: strconv.FormatInt(n, 10)}))
	}
}

func findContainer(objects []*unstructured.Unstructured) (deployment *unstructured.Unstructured, _ map[string]any) {
	for _, obj := range objects {
		field, _, _ := unstructured.NestedFieldNoCopy(obj.Object, "spec", "template", "spec", "containers")
		if containers, _ := field.([]any); len(containers) > 0 {
			container, _ := containers[0].(map[string]any)
			return obj, container
		}
	}
	return nil, nil
}

// Image returns the controller's image.
func (m *Manifests) Image() string {
	image, _ := m.container["image"].(string)
	return image
}

// Unpublished says that the image is the manifests' own, which no registry serves.
func (m *Manifests) Unpublished() bool { return m.Image() == m.defaultImage }

// setImage notes whether the image is a release's own, which a later release replaces unasked.
func (m *Manifests) setImage(image string, published bool) {
	m.container["image"] = image
	if annotations := m.deployment.GetAnnotations(); published {
		m.deployment.SetAnnotations(labels.Merge(annotations, labels.Set{publishedAnnotation: image}))
	} else {
		unstructured.RemoveNestedField(m.deployment.Object, "metadata", "annotations", publishedAnnotation)
	}
}

// checkUpgrade refuses to replace the image of a later release by this one's.
func (m *Manifests) checkUpgrade(running string) error {
	versionOf := func(image string) (*semver.Version, error) {
		return semver.NewVersion(image[strings.LastIndex(image, ":")+1:])
	}
	theirs, theirErr := versionOf(running)
	if ours, err := versionOf(m.options.Published); err == nil && theirErr == nil && ours.LessThan(theirs) {
		return fmt.Errorf("the hub runs %s, which is newer than this binary; use that release's, or go back with --image %s", running, m.options.Published)
	}
	return nil
}

func (m *Manifests) args() []any {
	args, _ := m.container["args"].([]any)
	return args
}
