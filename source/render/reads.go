package render

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/source/render/internal/tree"
)

// Reads records what a render learned from its tree. It holds digests, not
// contents, and never changes, so goroutines may share it.
type Reads struct {
	fileBytes       int64
	answers, remote []answer
}

type answer struct {
	query  tree.Query
	digest tree.Digest
}

// Unchanged reports whether every file, folder listing, link and miss is the same
// in fsys. If so, and if [Reads.RemotesUnchanged], the same Input and Limits would
// give the same outcome. It is false for the zero Reads, and if fsys cannot be read.
//
// If fsys has a method ContentID(name string) (string, error) that returns a
// hash of a file's content, no file is opened.
func (r Reads) Unchanged(fsys fs.FS) bool {
	reader := tree.NewReader(fsys, r.fileBytes)
	for _, before := range r.answers {
		now, err := reader.Digest(context.Background(), before.query)
		if err != nil || now != before.digest {
			return false
		}
	}
	return len(r.answers) > 0
}

// Digest stands for all that the render learned from its tree. It is empty unless the render
// fetched charts, and nothing else: a base or a file on another host may change at any time.
func (r Reads) Digest() string {
	noChart := func(a answer) bool {
		remote, _ := tree.RemoteAt(a.query.Path)
		return remote.Kind != tree.RemoteChart
	}
	if len(r.remote) == 0 || slices.ContainsFunc(r.remote, noChart) {
		return ""
	}
	lines := sets.New[string]()
	for _, a := range r.answers {
		lines.Insert(fmt.Sprintf("%q %x", a.query.Path, a.digest))
	}
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, sets.List(lines))))
}

// RemotesUnchanged reports whether all that the render fetched is still the same.
func (r Reads) RemotesUnchanged(ctx context.Context, remotes Remotes) bool {
	downloads := newDownloads(ctx, remotes, r.fileBytes)
	for _, before := range r.remote {
		remote, _ := tree.RemoteAt(before.query.Path)
		_, now, err := downloads.answer(ctx, remote, before.query)
		if errors.Is(err, errUnderWay) {
			downloads.wait()
			_, now, err = downloads.answer(ctx, remote, before.query)
		}
		if err != nil || now != before.digest {
			return false
		}
	}
	return true
}

// A recorder answers a child's queries and notes each answer.
type recorder struct {
	reader    *tree.Reader
	downloads *downloads
	reads     Reads
	// outside is true once a path has led out of the tree.
	outside bool
}

func newRecorder(fsys fs.FS, downloads *downloads, fileBytes int64) *recorder {
	return &recorder{
		reader: tree.NewReader(fsys, fileBytes), downloads: downloads,
		reads: Reads{fileBytes: fileBytes},
	}
}

func (r *recorder) forget() { r.reads.answers, r.reads.remote = nil, nil }

func (r *recorder) answer(ctx context.Context, query tree.Query) (tree.Answer, error) {
	noted := query
	noted.Known = tree.Digest{} // Whoever asks again has no file.
	if remote, ok := tree.RemoteAt(query.Path); ok {
		a, digest, err := r.downloads.answer(ctx, remote, query)
		r.reads.remote = append(r.reads.remote, answer{noted, digest})
		return a, err
	}
	a, digest, err := r.reader.Answer(ctx, query)
	r.reads.answers = append(r.reads.answers, answer{noted, digest})
	r.outside = r.outside || a.Outside
	return a, err
}

// repeat gives all the answers once more. Few renders need them, so they are not kept.
func (r *recorder) repeat(ctx context.Context) (map[fileKey]tree.Answer, error) {
	given, again := map[fileKey]tree.Answer{}, &recorder{reader: r.reader, downloads: r.downloads}
	for _, before := range slices.Concat(r.reads.answers, r.reads.remote) {
		a, err := again.answer(ctx, before.query)
		if err != nil {
			return nil, err
		}
		given[keyOf(before.query)] = a
	}
	return given, nil
}
