package install

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/nave-gitops/nave/cmd/nave/internal/builtin"
	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
)

// Installer installs on one hub, which need not have Nave's kinds yet.
type Installer struct {
	builtin builtin.Clients
	dynamic dynamic.Interface
}

// New returns an Installer for the hub that config addresses.
func New(config *rest.Config) (*Installer, error) {
	clients, err := builtin.New(config)
	if err != nil {
		return nil, fmt.Errorf("load the hub's kubeconfig: %w", err)
	}
	dyn, err := dynamic.NewForConfig(config)
	return &Installer{builtin: clients, dynamic: dyn}, err
}

// Apply applies the manifests, and returns once the hub serves Nave's kinds. It
// first adds to m what an upgrade must not undo, and returns that as flags.
func (in *Installer) Apply(ctx context.Context, m *Manifests) (kept []string, _ error) {
	if err := in.checkAlone(ctx, m.options.Namespace); err != nil {
		return nil, err
	}
	kept, err := in.keepSettings(ctx, m)
	if err != nil {
		return nil, err
	}
	ofConsole, err := in.keepConsole(ctx, m)
	if err != nil {
		return nil, err
	}
	if err := in.addAuthorPolicy(ctx, m); err != nil {
		return nil, err
	}
	for _, obj := range m.Objects {
		_, err := in.resource(obj).Apply(ctx, obj.GetName(), obj, metav1.ApplyOptions{FieldManager: "nave-install", Force: true})
		if err != nil {
			return nil, fmt.Errorf("apply %s %s: %w", obj.GetKind(), obj.GetName(), hub.Explain(err))
		}
	}
	return append(kept, ofConsole...), in.awaitKinds(ctx, m)
}

// resource needs no discovery, since the plural of each shipped kind is regular.
func (in *Installer) resource(obj *unstructured.Unstructured) dynamic.ResourceInterface {
	plural, _ := meta.UnsafeGuessKindToResource(obj.GroupVersionKind())
	return in.dynamic.Resource(plural).Namespace(obj.GetNamespace())
}

// checkAlone refuses a second installation, which would take the first one's role from it.
func (in *Installer) checkAlone(ctx context.Context, namespace string) error {
	binding, err := in.builtin.RBAC.ClusterRoleBindings().Get(ctx, controller, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return hub.Explain(err)
	}
	for _, s := range binding.Subjects {
		if s.Kind == rbacv1.ServiceAccountKind && s.Name == hub.ControllerAccount && s.Namespace != namespace {
			return fmt.Errorf("this hub has Nave in namespace %s, and can have only one; upgrade it with -n %[1]s", s.Namespace)
		}
	}
	return nil
}

// keepSettings carries over the running controller's image and flags. Without
// its --hub-name, for one, it would no longer know its own objects.
func (in *Installer) keepSettings(ctx context.Context, m *Manifests) (kept []string, _ error) {
	live, err := in.builtin.Apps.Deployments(m.options.Namespace).Get(ctx, controller, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, hub.Explain(err)
	}
	if n, err := strconv.ParseInt(live.Annotations[replicasAnnotation], 10, 32); err == nil && m.options.Replicas == 0 {
		m.setReplicas(n)
		kept = append(kept, fmt.Sprint("--replicas=", n))
	}
	shipped := m.args()
	for _, c := range live.Spec.Template.Spec.Containers {
		if c.Name != controller {
			continue
		}
		switch published := c.Image == live.Annotations[publishedAnnotation]; {
		case m.options.Image != "":
		case m.options.Published != "" && (published || c.Image == m.defaultImage):
			if err := m.checkUpgrade(c.Image); err != nil {
				return nil, err
			}
		case c.Image != m.Image():
			m.setImage(c.Image, published)
			kept = append(kept, "--image="+c.Image)
		}
		for _, arg := range added(c.Args, shipped, m.options.Flags) {
			// Of two values for a flag, the later one counts.
			m.container["args"], kept = append(m.args(), arg), append(kept, arg)
		}
	}
	return kept, nil
}

// added returns the arguments of a running container that are neither shipped nor given anew.
func added(running []string, shipped []any, given []string) (args []string) {
	dropped := true // The command comes first.
	for _, arg := range running {
		// A bare word is the value of the flag before it.
		if name, _, _ := strings.Cut(arg, "="); strings.HasPrefix(arg, "-") {
			dropped = slices.Contains(shipped, any(arg)) || slices.ContainsFunc(given, func(flag string) bool { return strings.HasPrefix(flag, name+"=") })
		}
		if !dropped {
			args = append(args, arg)
		}
	}
	return args
}
