package syncset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/sources"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/internal/tenancy"
	"github.com/nave-gitops/nave/controllers/plan/expand"
	"github.com/nave-gitops/nave/source/address"
	"github.com/nave-gitops/nave/source/forge"
)

const (
	listTimeout = time.Minute
	// outageRetry is the longest pause after a failure that may pass.
	outageRetry = 30 * time.Second
)

// A pullLister lists pull requests when that is due, and else repeats what it last found.
type pullLister struct {
	hub, api client.Reader
	// namespace is Nave's own.
	namespace string
	forge     forge.Client
	// states maps a set's key to its *pullState.
	states sync.Map
}

// pullState is used by one reconcile at a time.
type pullState struct {
	pages forge.Listing
	// version is that of the set and its source at the last listing.
	version     string
	began, next time.Time
	// quietUntil is the end of a rate limit, which holds whoever asks.
	quietUntil time.Time
	open       []forge.PullRequest
	err        error
}

func (p *pullLister) forget(set types.NamespacedName) { p.states.Delete(set) }

func (p *pullLister) list(
	ctx context.Context, set *v1alpha1.SyncSet, source *v1alpha1.GitSource, syncs map[string]*v1alpha1.Sync, asked time.Time,
) listing {
	stored, _ := p.states.LoadOrStore(client.ObjectKeyFromObject(set), &pullState{})
	s, spec, known := stored.(*pullState), set.Spec.PullRequests, numbersOf(set, syncs)
	now, version := time.Now(), fmt.Sprint(set.UID, set.Generation, source.UID, source.Generation)
	if s.version != version || s.began.Before(asked) || !now.Before(s.next) {
		s.version, s.began = version, now
		if !now.Before(s.quietUntil) {
			s.open, s.err = p.ask(ctx, spec, source, &s.pages, known)
			s.schedule(spec.Interval.Duration)
		}
	}
	l := listing{repository: source, began: s.began, next: s.next}
	err := s.err
	if err == nil {
		var items []expand.Item
		items, l.overLimit = choose(spec, s.open, known)
		l.Expansion, err = expand.Items(set, items)
	}
	if err != nil {
		l.failure = status.False(v1alpha1.ReasonListFailed, err.Error())
	}
	return l
}

func (s *pullState) schedule(interval time.Duration) {
	failed, answered := errors.AsType[*forge.Error](s.err)
	if answered {
		s.quietUntil = time.Now().Add(failed.RetryAfter)
	}
	if s.err != nil && (!answered || !failed.Permanent) {
		interval = min(interval, outageRetry)
	}
	s.next = time.Now().Add(wait.Jitter(max(interval, time.Until(s.quietUntil)), 0.05))
}

// numbersOf returns the pull requests that have a Sync, in order.
func numbersOf(set *v1alpha1.SyncSet, syncs map[string]*v1alpha1.Sync) (numbers []int) {
	for _, sync := range syncs {
		number, err := strconv.Atoi(sync.Annotations[v1alpha1.ItemAnnotation])
		if err == nil && sync.Labels[v1alpha1.SetLabel] == set.Name && !sync.Leaves() {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers
}

// choose keeps to the limit. Those that have a Sync come first, so that no newcomer ends a running preview.
func choose(spec *v1alpha1.PullRequestItems, open []forge.PullRequest, known []int) (items []expand.Item, overLimit int) {
	var running, waiting []expand.Item
	for _, pull := range open {
		item := expand.PullRequest(pull.Number, pull.Branch, pull.Commit)
		switch _, runs := slices.BinarySearch(known, pull.Number); {
		case spec.Label != "" && !slices.Contains(pull.Labels, spec.Label):
		case runs:
			running = append(running, item)
		default:
			waiting = append(waiting, item)
		}
	}
	admitted := min(len(waiting), max(0, int(spec.Limit)-len(running)))
	return append(running, waiting[:admitted]...), len(waiting) - admitted
}

func (p *pullLister) ask(
	ctx context.Context, spec *v1alpha1.PullRequestItems, source *v1alpha1.GitSource, pages *forge.Listing, known []int,
) ([]forge.PullRequest, error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	api := apiOf(spec, source)
	target, err := forge.Target{Provider: api.Provider, APIURL: api.APIURL, URL: source.Spec.URL}, error(nil)
	if target.Policy, err = tenancy.EgressOf(ctx, p.hub, p.namespace, source.Namespace); err != nil {
		return nil, err
	}
	read := func(ref *v1alpha1.LocalRef) (data map[string][]byte) {
		if err == nil {
			data, err = sources.ReadSecret(ctx, p.api, source.Namespace, ref)
		}
		return data
	}
	target.Secret, target.GitSecret, target.Proxy = read(api.SecretRef), read(source.Spec.SecretRef), read(source.Spec.ProxySecretRef)
	if err != nil {
		return nil, err
	}
	return p.forge.PullRequests(ctx, target, pages, known)
}

// apiOf says how to reach the API. The Secret of commitStatus goes to no other API than its own.
func apiOf(spec *v1alpha1.PullRequestItems, source *v1alpha1.GitSource) v1alpha1.CommitStatus {
	var api v1alpha1.CommitStatus
	if given := source.Spec.CommitStatus; given != nil && spec.APIURL == "" && cmp.Or(spec.Provider, given.Provider) == given.Provider {
		api = *given
	}
	repository, _ := address.Parse(source.Spec.URL) // The schema has checked it.
	byHost := map[string]string{"github.com": v1alpha1.ProviderGitHub, "gitlab.com": v1alpha1.ProviderGitLab}[repository.Host]
	return v1alpha1.CommitStatus{
		Provider: cmp.Or(spec.Provider, api.Provider, byHost, v1alpha1.ProviderGitea),
		APIURL:   cmp.Or(spec.APIURL, api.APIURL), SecretRef: cmp.Or(spec.SecretRef, api.SecretRef),
	}
}
