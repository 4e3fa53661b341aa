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

	"github.com/nave-gitops/nave/api/limiter"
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
	downloads limiter.Limiter[limiter.All]
	pool      httpclient.Pool
	tokens    githubapp.Tokens
}

// NewFetcher returns a Fetcher that keeps to limits.
func NewFetcher(limits Limits) *Fetcher {
	return &Fetcher{limits: limits.withDefaults(), downloads: limiter.Limiter[limiter.All]{Total: maxDownloads}}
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
	// declined says that the server at hand has given errDeclined, and deep that its near history was not enough.
	declined, deep bool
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
	var snapshot *Snapshot
	err = f.persist(func() (err error) {
		snapshot, err = f.attempt(ctx, at.id, connect, selector)
		return err
	})
	switch {
	case err == nil:
		return snapshot, f.left.spend(snapshot.store.pack.Cost())
	case errors.Is(err, errDeeper), errors.Is(err, errNotOffered) && ref.pinned() != "":
		return nil, fmt.Errorf("%w: the repository has no commit %s", ErrRefNotFound, ref.pinned())
	}
	return nil, explain(ctx, at.url.Host, err)
}

// persist repeats a conversation for as long as its failure shows another way to ask.
func (f *fetch) persist(converse func() error) error {
	for f.declined, f.deep = false, false; ; {
		switch err := converse(); {
		case errors.Is(err, errDeclined) && !f.declined:
			f.declined = true
		case errors.Is(err, errIncrement) && !f.whole:
			f.whole = true
		// A push came between the listing and the request, or the commit is old.
		case (errors.Is(err, errNotOffered) || errors.Is(err, errDeeper)) && !f.deep:
			f.whole, f.deep = true, true
		default:
			return err
		}
	}
}

// isBeyondRetry reports whether asking in another way would fail alike.
func isBeyondRetry(err error) bool { return RetryAfter(err) > 0 || errors.Is(err, ErrTooLarge) }

// asksAlone reports whether to ask for an object by itself, and not for the history of all tips.
func (f *fetch) asksAlone(refs listing, object plumbing.Hash) bool {
	return refs.promises(object) || refs.maySend() && !f.declined
}

// attempt holds one conversation with the server.
func (f *fetch) attempt(ctx context.Context, id string, connect dialer, selector selector) (*Snapshot, error) {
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

	switch alone, base := f.asksAlone(refs, want.object), f.base(id, refs); {
	case alone && base != nil:
		return f.increment(ctx, c, refs, want, base)
	case alone:
		return f.downloadCommit(ctx, c, refs, id, want, request{wants: []plumbing.Hash{want.object}, depth: 1})
	case f.deep:
		return f.downloadCommit(ctx, c, refs, id, want, request{wants: refs.tips()})
	}
	return f.downloadCommit(ctx, c, refs, id, want, request{wants: refs.tips(), depth: nearHistory})
}

// downloadCommit returns want from among the commits of a request.
func (f *fetch) downloadCommit(ctx context.Context, c conn, refs listing, id string, want target, r request) (*Snapshot, error) {
	objects, err := f.download(ctx, c, refs, r)
	if err != nil {
		return nil, err
	}
	if _, ok := objects.Find(want.object); !ok && !slices.Contains(r.wants, want.object) {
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
func (f *fetch) open(ctx context.Context, connect dialer, selector selector) (conn, listing, target, error) {
	c, err := connect(ctx)
	if err != nil {
		return nil, listing{}, target{}, err
	}
	if f.declined {
		selector.prefixes = tipPrefixes
	}
	var want target
	refs, err := listRefs(c, f.limits, selector.prefixes)
	if err == nil {
		want, err = selector.find(refs)
	}
	if err != nil {
		c.close()
		return nil, listing{}, target{}, err
	}
	return c, refs, want, nil
}

func (f *fetch) download(ctx context.Context, c conn, refs listing, r request) (*pack.Pack, error) {
	release, err := f.downloads.Acquire(ctx, limiter.All{})
	if err != nil {
		return nil, err
	}
	defer release()
	objects, err := r.send(ctx, c, refs, f.left)
	if len(r.wants) == 1 && !refs.promises(r.wants[0]) && refs.declines(err) {
		return nil, errDeclined
	}
	return objects, err
}
