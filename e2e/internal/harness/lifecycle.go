package harness

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/provider"
)

// fleet is what the tests that use one Fleet have in common.
type fleet struct {
	hub        *cluster
	spokes     []*cluster
	controller provider.Controller
	flags      []string
	replicas   []provider.Controller
	// altered says that the controller is stopped, or runs with other flags.
	altered bool
	// registered holds the SpokeClusters and their Secrets, as `nave join` left them.
	registered map[string]registration

	gateways   gateways
	agentFlags []string
	// agents counts the last spokes that have one, and agentsApart says that they do not stop and start with the controller.
	agents      int
	agentsApart bool
	mu          sync.Mutex
	allSites    []*site
}

type registration struct {
	spoke  v1alpha1.SpokeCluster
	secret corev1.Secret
}

func startFleet(ctx context.Context, name string, opts Options) (*fleet, error) {
	f := &fleet{flags: opts.Flags, spokes: make([]*cluster, opts.Spokes), registered: map[string]registration{}}
	f.agents, f.gateways.addresses = agentsOf(opts), map[provider.Controller]string{}
	var starts errgroup.Group
	starts.Go(func() (err error) {
		if f.hub, err = startCluster(ctx, name+"-hub", "hub", Options{Workloads: opts.HubWorkloads}); err != nil {
			return err
		}
		if f.controller, err = suite.provider.Install(ctx, f.hub, filepath.Join(Root, "config")); err != nil {
			return err
		}
		return f.start(ctx, f.controller, f.flags)
	})
	for i := range f.spokes {
		starts.Go(func() (err error) {
			spoke := fmt.Sprint("spoke-", i+1)
			f.spokes[i], err = startCluster(ctx, name+"-"+spoke, spoke, opts)
			return err
		})
	}
	err := starts.Wait()
	for i := 0; err == nil && i < len(f.spokes); i++ {
		err = f.join(ctx, i)
	}
	if err != nil {
		return nil, fmt.Errorf("start the fleet %s: %w", name, errors.Join(err, f.close(ctx)))
	}
	return f, nil
}

func (f *fleet) join(ctx context.Context, i int) error {
	spoke, env := f.spokes[i], "prod"
	if i == 0 {
		env = "dev"
	}
	flags := []string{"--force", "--cluster-role=cluster-admin", "--label=env=" + env, "--label=name=" + spoke.name, fmt.Sprint("--var=region=region-", i+1)}
	var result Result
	if i >= len(f.spokes)-f.agents {
		var err error
		if result, err = f.joinAgent(ctx, spoke, flags); err != nil {
			return err
		}
	} else {
		result = run(ctx, f.hub.KubeconfigPath(), "", binary(), append([]string{"join", spoke.name, "--spoke-kubeconfig", spoke.KubeconfigPath()}, flags...)...)
	}
	if result.Code != 0 {
		return errors.New(result.String())
	}
	r, err := f.registration(ctx, spoke.name)
	f.registered[spoke.name] = r
	return err
}

func (f *fleet) registration(ctx context.Context, name string) (r registration, _ error) {
	if err := f.hub.client.Get(ctx, client.ObjectKey{Name: name}, &r.spoke); err != nil || r.spoke.Spec.Agent != nil {
		return r, err
	}
	return r, f.hub.client.Get(ctx, client.ObjectKey{Namespace: Namespace, Name: name}, &r.secret)
}

func (f *fleet) restore(ctx context.Context) error {
	for _, c := range append([]*cluster{f.hub}, f.spokes...) {
		if err := c.mend(ctx); err != nil {
			return err
		}
	}
	for len(f.replicas) > 0 {
		if err := f.endReplica(f.replicas[0]); err != nil {
			return err
		}
	}
	if f.altered {
		if err := errors.Join(f.endAgents(f.controller, provider.Controller.Stop), f.controller.Stop(), f.start(ctx, f.controller, f.flags)); err != nil {
			return err
		}
		f.altered = false
	}
	for i := range f.spokes {
		if err := f.restoreSpoke(ctx, i); err != nil {
			return err
		}
	}
	return nil
}

func (f *fleet) restoreSpoke(ctx context.Context, i int) error {
	spoke := f.spokes[i]
	was := f.registered[spoke.name]
	is, err := f.registration(ctx, spoke.name)
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	if is.spoke.UID != "" && is.spoke.Spec.Route() != was.spoke.Spec.Route() {
		// No agent connects while its cluster has the label of a shard that has ended.
		relabelled := is.spoke.DeepCopy()
		relabelled.Labels = was.spoke.Labels
		if err := f.hub.client.Patch(ctx, relabelled, client.MergeFrom(&is.spoke)); err != nil {
			return err
		}
		// A join also removes what the other way needed.
		if err := f.join(ctx, i); err != nil {
			return err
		}
		f.registered[spoke.name], spoke.disturbed = was, false
		return f.restoreSpoke(ctx, i)
	}
	if is.spoke.UID != "" {
		mended := is.spoke.DeepCopy()
		mended.Labels, mended.Spec = was.spoke.Labels, was.spoke.Spec
		if err := f.hub.client.Patch(ctx, mended, client.MergeFrom(&is.spoke)); err != nil {
			return err
		}
	}
	if err == nil && !spoke.disturbed && Is(v1alpha1.ConditionReady).check(is.spoke.Status.CommonStatus) == nil &&
		equality.Semantic.DeepEqual(was.secret.Data, is.secret.Data) {
		return nil
	}
	spoke.disturbed = false
	return f.join(ctx, i)
}

// close ends the fleet, and reports what the controller did that it never may.
func (f *fleet) close(ctx context.Context) (err error) {
	if f.controller != nil {
		err = errors.Join(f.hub.mend(ctx), f.controller.Err(), f.controller.Stop(), crashes(f.controller), f.refusals(ctx))
	}
	for _, s := range f.sites() {
		err = errors.Join(err, s.Err(), crashes(s))
		s.Kill()
		s.line.Close()
	}
	for _, release := range f.gateways.releases {
		release()
	}
	for _, c := range append([]*cluster{f.hub}, f.spokes...) {
		if c != nil {
			c.Close()
		}
	}
	return err
}

func (f *fleet) endReplica(replica provider.Controller) error {
	f.replicas = slices.DeleteFunc(f.replicas, func(other provider.Controller) bool { return other == replica })
	return errors.Join(replica.Err(), replica.Stop(), crashes(replica))
}

// exits reports the controllers that have ended unasked.
func (f *fleet) exits() error {
	err := f.controller.Err()
	for _, replica := range f.replicas {
		err = errors.Join(err, replica.Err())
	}
	for _, s := range f.sites() {
		err = errors.Join(err, s.Err())
	}
	return err
}

var crash = regexp.MustCompile(`(?m)(^WARNING: DATA RACE|^panic: |^fatal error: |"msg":"Observed a panic).*(\n.*){0,60}`)

func crashes(controller provider.Controller) error {
	log, err := controller.Log()
	if found := crash.FindString(log); found != "" {
		return fmt.Errorf("the controller's log has:\n%s", found)
	}
	return err
}

// refusals asks the hub about each refused request, since admission gives the
// same code as RBAC does, for example in a Namespace that is being deleted.
func (f *fleet) refusals(ctx context.Context) error {
	requests, err := f.hub.Requests()
	errs := []error{err}
	var asked []authorizationv1.ResourceAttributes
	for _, r := range requests {
		attributes := authorizationv1.ResourceAttributes{Verb: r.Verb, Group: r.Group, Resource: r.Resource, Subresource: r.Subresource, Namespace: r.Namespace, Name: r.Name}
		if r.Code != http.StatusForbidden || r.User != provider.ControllerUser || r.Impersonated != "" || r.Resource == "" || slices.Contains(asked, attributes) {
			continue
		}
		asked = append(asked, attributes)
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{User: r.User, ResourceAttributes: &attributes}}
		if err := f.hub.client.Create(ctx, review); err != nil {
			return err
		}
		if !review.Status.Allowed {
			errs = append(errs, fmt.Errorf("the controller's RBAC does not allow: %s %s", r.Verb, r.Path))
		}
	}
	return errors.Join(errs...)
}
