package render

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/nave-gitops/nave/source/render/internal/tree"
)

const (
	// maxRemotes ends a chain of bases that a server makes up as it goes.
	maxRemotes = 100
	// patience is how long a child keeps its slot while a fetch runs. What is
	// cached comes sooner, and saves starting over.
	patience = 100 * time.Millisecond
)

// Remotes fetches what lies outside the tree. The render process itself never does.
type Remotes interface {
	// File returns the content at an http or https URL.
	File(ctx context.Context, url string) ([]byte, error)
	// Repository returns a Git repository at a branch, a tag or a commit; with no ref, at its HEAD.
	Repository(ctx context.Context, url, ref string) (fs.FS, error)
	// Chart returns the archive of a chart's highest version in a range, which may be exact or empty.
	// It may end in @ and the digest that the chart must have.
	Chart(ctx context.Context, repository, name, version string) ([]byte, error)
}

// ErrFetch matches the failure of a render for which a fetch had failed.
var ErrFetch = errors.New("a remote input cannot be had")

// A fetchError keeps the child's message, which knows what referred to the input.
type fetchError string

func (e fetchError) Error() string      { return string(e) }
func (fetchError) Is(target error) bool { return target == ErrFetch }

// errUnderWay ends an attempt that has to wait for a fetch.
var errUnderWay = errors.New("a fetch is under way")

// downloads holds the Remotes of one render, so that all its attempts see the same.
type downloads struct {
	// start begins a fetch, which outlives the attempt that asked for it.
	start  func(tree.Remote) *download
	all    map[tree.Remote]*download
	latest *download
}

// A download has a repository, data or an error once it is done.
type download struct {
	done       chan struct{}
	repository *tree.Reader
	data       []byte
	err        error
}

func startDownload(fill func(*download)) *download {
	d := &download{done: make(chan struct{})}
	go func() {
		defer close(d.done)
		fill(d)
	}()
	return d
}

// newDownloads returns downloads that end with ctx. Remotes may be nil.
func newDownloads(ctx context.Context, remotes Remotes, fileBytes int64) *downloads {
	all := &downloads{all: map[tree.Remote]*download{}}
	if remotes != nil {
		all.start = func(r tree.Remote) *download {
			return startDownload(func(d *download) { d.err = d.fetch(ctx, remotes, r, fileBytes) })
		}
	}
	return all
}

func (d *download) fetch(ctx context.Context, remotes Remotes, r tree.Remote, fileBytes int64) (err error) {
	switch r.Kind {
	case tree.RemoteRepository:
		var repository fs.FS
		repository, err = remotes.Repository(ctx, r.URL, r.Version)
		d.repository = tree.NewReader(tree.Mounted(r, repository), fileBytes)
	case tree.RemoteChart:
		d.data, err = remotes.Chart(ctx, r.URL, r.Name, r.Version)
	default:
		d.data, err = remotes.File(ctx, r.URL)
	}
	return err
}

// answer answers a query about a path in r, or fails with errUnderWay.
func (all *downloads) answer(ctx context.Context, r tree.Remote, q tree.Query) (tree.Answer, tree.Digest, error) {
	d, ok := all.all[r]
	switch {
	case ok:
	case all.start == nil:
		return unfetched(r, "this render may fetch nothing"), tree.Digest{}, nil
	case len(all.all) == maxRemotes:
		return unfetched(r, fmt.Sprintf("a render may have %d remote inputs at most", maxRemotes)), tree.Digest{}, nil
	default:
		d = all.start(r)
		all.all[r], all.latest = d, d
	}
	select {
	case <-d.done:
	case <-time.After(patience):
		return tree.Answer{}, tree.Digest{}, errUnderWay
	}
	switch {
	case d.err != nil:
		return tree.Answer{Refusal: d.err.Error()}, tree.Digest{}, nil //nolint:nilerr // The render says where it was needed.
	case d.repository != nil:
		return d.repository.Answer(ctx, q)
	}
	return tree.Answer{Path: r.Mount(), Data: d.data}, sha256.Sum256(d.data), nil
}

// unfetched refuses r. It names a chart, as a failed fetch does: no single line of a file does.
func unfetched(r tree.Remote, cause string) tree.Answer {
	if r.Kind == tree.RemoteChart {
		cause = r.String() + ": " + cause
	}
	return tree.Answer{Refusal: cause}
}

// wait returns once no fetch is under way. They run one at a time.
func (all *downloads) wait() {
	if all.latest != nil {
		<-all.latest.done
	}
}

// failed reports whether a fetch has failed. It must follow wait.
func (all *downloads) failed() bool {
	for _, d := range all.all {
		if d.err != nil {
			return true
		}
	}
	return false
}
