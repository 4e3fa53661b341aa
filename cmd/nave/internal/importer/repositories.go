package importer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/preview"
	"github.com/nave-gitops/nave/source/egress"
	"github.com/nave-gitops/nave/source/git"
	"github.com/nave-gitops/nave/source/remote"
	"github.com/nave-gitops/nave/source/render"
)

// ErrNotFetched means that a source is neither the checkout nor on a host that may be asked.
var ErrNotFetched = errors.New("its files are not at hand; import in a checkout of the repository, or pass --allow-remote-host")

// Repositories give the files of sources.
type Repositories struct {
	// Checkout stands for the Git repositories of which IsCheckout is true. CheckoutURL is one of their addresses.
	Checkout    preview.Tree
	IsCheckout  func(url string) bool
	CheckoutURL string
	// Hosts may be asked for anything. With Fetch, any host may be asked for a source.
	Hosts egress.Hosts
	Fetch bool

	Remotes *remote.Fetcher
	Secrets *Secrets

	fetched map[string]fetched
	// assumed holds the sources that the checkout has stood for.
	assumed sets.Set[string]
}

type fetched struct {
	tree preview.Tree
	err  error
}

// Open returns the files of a source, whose Secret must have been added.
func (r *Repositories) Open(ctx context.Context, source v1alpha1.Source) (preview.Tree, error) {
	view := source.View()
	if view.Ref.Kind == v1alpha1.GitSourceKind && r.Checkout != nil && r.IsCheckout(view.URL) {
		r.assumed = r.assumed.Union(sets.New(view.Ref.String()))
		return r.Checkout, nil
	}
	key, _ := json.Marshal(source) // It has no value that JSON lacks.
	if _, done := r.fetched[string(key)]; !done {
		if r.fetched == nil {
			r.fetched = map[string]fetched{}
		}
		tree, err := r.fetch(ctx, source)
		r.fetched[string(key)] = fetched{tree, err}
	}
	return r.fetched[string(key)].tree, r.fetched[string(key)].err
}

func (r *Repositories) fetch(ctx context.Context, source v1alpha1.Source) (tree preview.Tree, err error) {
	allowed := egress.Policy{}.And(egress.RemoteHosts(r.Hosts))
	policy := allowed
	if r.Fetch {
		policy = nil
	} else if len(r.Hosts) == 0 {
		return nil, ErrNotFetched
	}
	ctx, cancel := context.WithTimeout(ctx, FetchTimeout)
	defer cancel()
	switch source := source.(type) {
	case *v1alpha1.GitSource:
		ref := ptr.Deref(source.Spec.Ref, v1alpha1.GitRef{})
		tree, err = git.NewFetcher(git.Limits{}).Fetch(ctx, git.Remote{
			URL: source.Spec.URL, Ref: git.Ref{Branch: ref.Branch, Tag: ref.Tag, SemVer: ref.SemVer, Commit: ref.Commit},
			Secret:     r.Secrets.Data(source.Namespace, source.Spec.SecretRef),
			Submodules: source.Spec.Submodules, Allow: policy.Allow, AllowSubmodule: allowed.Allow,
		})
	case *v1alpha1.OCISource:
		tree, err = r.Remotes.Artifact(ctx, remote.Pull{
			URL: source.Spec.URL, Ref: ptr.Deref(source.Spec.Ref, v1alpha1.OCIRef{}),
			Secret: r.Secrets.Data(source.Namespace, source.Spec.SecretRef), Policy: policy,
		}, nil)
	}
	if err != nil {
		return nil, fmt.Errorf("fetching %s: %w", source.View().URL, err)
	}
	return tree, nil
}

// Render returns what the files of a source give for a spec that has no overrides. Variables are left as they are.
func (r *Repositories) Render(ctx context.Context, source v1alpha1.Source, spec v1alpha1.Template) ([]*unstructured.Unstructured, error) {
	tree, err := r.Open(ctx, source)
	if err != nil {
		return nil, err
	}
	result, err := render.Render(ctx, tree, render.Input{
		Path: spec.Path, Exclude: spec.Exclude, TargetNamespace: spec.TargetNamespace, DefaultNamespace: spec.DefaultNamespace,
		Patches: slices.Clone(spec.Patches), Components: spec.Components, Helm: spec.Helm, Remotes: r.Remotes.With(nil),
	}, render.Limits{})
	return result.Objects, err
}

func (r *Repositories) note(report *Report) {
	for _, source := range sets.List(r.assumed) {
		report.add(note{level: differs, text: "the working tree has stood for this source, whichever ref it follows"}, source)
	}
}

// FetchTimeout bounds each download.
const FetchTimeout = 2 * time.Minute
