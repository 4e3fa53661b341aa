// Package git fetches a commit from a Git server and presents it as a file
// system.
//
// It runs no other program, reads neither Git's configuration nor an SSH
// agent, and leaves nothing on disk. A fetch lists refs and downloads only
// for a commit that the caller lacks, and none of its history, so rewritten
// history is nothing special. History is downloaded only on request. Errors are
// short, stay the same between attempts and hold no credentials.
package git

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"golang.org/x/sync/semaphore"

	"github.com/nave-gitops/nave/source/git/internal/pack"
	"github.com/nave-gitops/nave/source/internal/githubapp"
	"github.com/nave-gitops/nave/source/internal/httpclient"
)

const (
	maxDownloads = 8
	// nearHistory is how far behind the tips a pinned commit is looked for,
	// before the whole history is.
	nearHistory = 100
)

// Fetcher fetches commits. It is safe for concurrent use, and runs at most
// eight downloads at once; listing refs waits for none of them.
type Fetcher struct {
	limits    Limits
	downloads *semaphore.Weighted
	pool      httpclient.Pool
	tokens    githubapp.Tokens
}

// NewFetcher returns a Fetcher that keeps to limits.
func NewFetcher(limits Limits) *Fetcher {
	return &Fetcher{limits: limits.withDefaults(), downloads: semaphore.NewWeighted(maxDownloads)}
}

// Fetch returns the commit that remote selects now. Only ctx bounds its time.
//
// It always asks the server, so an outage or a revoked credential shows even
// for a pinned commit. It downloads no commit or submodule that one of have,
// which may be nil, holds of the same URL, and of a large repository only the
// files that have changed. If nothing at all has, it returns that Snapshot itself.
func (f *Fetcher) Fetch(ctx context.Context, remote Remote, have ...*Snapshot) (*Snapshot, error) {
	root, err := remote.endpoint()
	if err != nil {
		return nil, err
	}
	run := &fetch{Fetcher: f, root: root, left: f.limits.budget(), signed: remote.Verify != nil, whole: remote.Submodules}
	run.have = slices.DeleteFunc(slices.Clone(have), func(s *Snapshot) bool { return s == nil })
	snapshot, err := run.commit(ctx, root, remote.Ref)
	if err != nil {
		return nil, err
	}
	if remote.Verify != nil {
		if _, err := snapshot.Verify(*remote.Verify); err != nil {
			return nil, salvageError{err, snapshot}
		}
	}
	if remote.Submodules {
		if err := run.submodules(ctx, snapshot); err != nil {
			return nil, salvageError{err, snapshot.mounting(run.mounts)}
		}
	}
	return snapshot.mounting(run.mounts), nil
}

type salvageError struct {
	error
	snapshot *Snapshot
}

func (e salvageError) Unwrap() error { return e.error }

// Salvage returns what a failed Fetch had downloaded, or nil. That is unverified
// or lacks submodules: its one use is to spare the next Fetch the download.
func Salvage(err error) *Snapshot {
	e, _ := errors.AsType[salvageError](err)
	return e.snapshot
}

func (f *Fetcher) dialer(at endpoint) (dialer, error) {
	if err := at.allow(at.url); err != nil {
		return nil, err
	}
	if at.url.Scheme == "ssh" {
		return sshDialer(at)
	}
	return f.httpDialer(at)
}

// errDeeper reports a pinned commit that is not in the history searched.
var errDeeper = errors.New("the commit is not in the fetched history")

// errDeclined reports a pinned commit that the server has not sent alone, and had not promised to.
var errDeclined = errors.New("the server does not send the commit alone")

// A fetch is one call of Fetch.
type fetch struct {
	*Fetcher
	root   endpoint
	have   []*Snapshot
	left   budget
	signed bool // whether an annotated tag matters, and not only its commit
	mounts map[string]*Snapshot
	// whole rules out increments. With submodules, what they keep of earlier
	// commits could use up the limits that all share.
	whole bool
	// declined says that the server at hand has given errDeclined.
	declined bool
}

// commit returns what ref selects in one repository.
func (f *fetch) commit(ctx context.Context, at endpoint, ref Ref) (*Snapshot, error) {
	selector, err := ref.selector()
	if err != nil {
		return nil, err
	}
	connect, err := f.dialer(at)
	if err != nil {
		return nil, err
	}
	f.declined = false
	snapshot, err := f.attempt(ctx, at.id, connect, selector, nearHistory)
	if errors.Is(err, errDeclined) {
		snapshot, err = f.attempt(ctx, at.id, connect, selector, nearHistory)
	}
	if errors.Is(err, errIncrement) {
		f.whole = true
		snapshot, err = f.attempt(ctx, at.id, connect, selector, nearHistory)
	}
	if errors.Is(err, errNotOffered) || errors.Is(err, errDeeper) {
		// A push came between the listing and the request, or the commit is old.
		f.whole = true
		snapshot, err = f.attempt(ctx, at.id, connect, selector, 0)
	}
	switch {
	case err == nil:
		return snapshot, f.left.spend(snapshot.store.pack.Cost())
	case errors.Is(err, errDeeper), errors.Is(err, errNotOffered) && ref.pinned() != "":
		return nil, fmt.Errorf("%w: the repository has no commit %s", ErrRefNotFound, ref.pinned())
	}
	return nil, explain(ctx, at.url.Host, err)
}

// attempt holds one conversation with the server. If the server will not send
// the commit alone, it searches that many commits of history; zero means all.
func (f *fetch) attempt(
	ctx context.Context, id string, connect dialer, selector selector, history int,
) (*Snapshot, error) {
	c, refs, want, err := f.open(ctx, connect, selector)
	if err != nil {
		return nil, err
	}
	defer c.close()
	for _, have := range f.have {
		if _, tagged := have.store.pack.Find(want.object); have.holds(id, want) && (tagged || !f.signed) {
			return have.reachedBy(want), nil
		}
	}

	switch offered, base := offers(refs, want.object), f.base(id, refs); {
	case offered && base != nil:
		return f.increment(ctx, c, refs, want, base)
	case offered:
		return f.downloadCommit(ctx, c, refs, id, want, []plumbing.Hash{want.object}, 1)
	case f.declined || !refs.Capabilities.Supports(capability.AllowTipSHA1InWant):
		return f.downloadCommit(ctx, c, refs, id, want, tips(refs), history)
	}
	// Azure DevOps promises only tips, and sends any commit.
	snapshot, err := f.downloadCommit(ctx, c, refs, id, want, []plumbing.Hash{want.object}, 1)
	if err != nil && RetryAfter(err) == 0 && !errors.Is(err, ErrTooLarge) {
		f.declined = true
		return nil, errDeclined
	}
	return snapshot, err
}

// downloadCommit returns want from among depth commits of history behind wants.
func (f *fetch) downloadCommit(
	ctx context.Context, c conn, refs *packp.AdvRefs, id string, want target, wants []plumbing.Hash, depth int,
) (*Snapshot, error) {
	objects, err := f.download(ctx, c, refs, wants, depth, nil)
	if err != nil {
		return nil, err
	}
	if _, ok := objects.Find(want.object); !ok && !slices.Contains(wants, want.object) {
		objects.Close()
		return nil, errDeeper
	}
	snapshot, err := newSnapshot(id, want, objects, f.limits.FileBytes)
	if err != nil {
		objects.Close()
	}
	return snapshot, err
}

// open begins a conversation, and selects among the server's refs. Unless it fails, the caller closes the connection.
func (f *fetch) open(ctx context.Context, connect dialer, selector selector) (conn, *packp.AdvRefs, target, error) {
	c, err := connect(ctx)
	if err != nil {
		return nil, nil, target{}, err
	}
	var want target
	refs, err := listRefs(c, f.limits)
	if err == nil {
		want, err = selector(refs)
	}
	if err != nil {
		c.close()
		return nil, nil, target{}, err
	}
	return c, refs, want, nil
}

func (f *fetch) download(
	ctx context.Context, c conn, refs *packp.AdvRefs, wants []plumbing.Hash, depth int, base *Snapshot,
) (*pack.Pack, error) {
	request, err := newRequest(refs.Capabilities, wants, depth, base)
	if err != nil {
		return nil, err
	}
	if err := f.downloads.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer f.downloads.Release(1)
	return requestPack(ctx, c, request, base, f.left)
}
