// Package tree answers a render's questions about a repository.
//
// No answer comes from outside the tree, whatever its links say. An answer holds
// only what can affect a render, so equal digests mean an equal render, and a
// change to any other file changes no digest.
package tree

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/nave-gitops/nave/source/render/answers"
)

// A Query asks what is at a path.
type Query struct {
	Path string
	// Scan asks for the Entries of a folder, but for those that match Exclude.
	Scan    bool
	Exclude []string
	// Known is the Version of a file that the asker has, or zero.
	Known Digest
	// Chart asks for the Entries that Helm would load from a folder.
	Chart bool
	// Lookup, if set, asks the cluster instead. Data is then JSON.
	Lookup *answers.Lookup
}

// An Answer describes a file or a folder, or says why a render cannot use it.
type Answer struct {
	// Path has its links resolved.
	Path   string
	Folder bool
	// Kustomization is the name of a folder's kustomization file, if it has one.
	Kustomization string
	// Entries are the manifests and kustomization folders that a scan found, or a chart's files.
	Entries []string
	// Data is a file's content.
	Data []byte
	// Version is zero unless the tree knows the file's hash. If the asker knows that version, Data is left out.
	Version Digest

	Refusal string
	// Missing is true if the refusal is that nothing is there.
	Missing bool
	// Outside is true if it is that a relative path climbs above the root.
	Outside bool
}

// A Digest identifies an Answer.
type Digest [sha256.Size]byte

// contentIdentifier is a tree that knows its files' hashes without reading them.
type contentIdentifier interface {
	ContentID(name string) (string, error)
}

// A Reader answers queries about one state of a tree, for one goroutine. Its
// errors are failures of the storage; what the repository got wrong is in the Answer.
type Reader struct {
	fsys      fs.FS
	fileBytes int64
	modes     map[string]fs.FileMode
}

// NewReader returns a Reader that refuses files of more than fileBytes.
func NewReader(fsys fs.FS, fileBytes int64) *Reader {
	return &Reader{fsys: fsys, fileBytes: fileBytes, modes: map[string]fs.FileMode{}}
}

// Answer answers a query.
func (r *Reader) Answer(ctx context.Context, q Query) (Answer, Digest, error) {
	return r.answer(ctx, q, true)
}

// Digest returns the digest that Answer would, reading no file if the tree allows.
func (r *Reader) Digest(ctx context.Context, q Query) (Digest, error) {
	_, digest, err := r.answer(ctx, q, false)
	return digest, err
}

func (r *Reader) answer(ctx context.Context, q Query, wantData bool) (Answer, Digest, error) {
	a, err := r.describe(ctx, q)
	if err != nil || a.Folder {
		return settle(a, err)
	}
	ids, ok := r.fsys.(contentIdentifier)
	if !ok {
		a.Data, err = r.read(a.Path)
		return settle(a, err)
	}
	id, err := ids.ContentID(a.Path)
	if err != nil {
		return Answer{}, Digest{}, err
	}
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q", a.Path, id))
	a.Version = digest
	if wantData && a.Version != q.Known {
		a.Data, err = r.read(a.Path)
		a, err = absorb(a, err)
	}
	return a, digest, err
}

// describe answers all but a file's content.
func (r *Reader) describe(ctx context.Context, q Query) (Answer, error) {
	name, folder, err := r.resolve(q.Path)
	a := Answer{Path: name, Folder: folder}
	if err != nil || !folder {
		return a, err
	}
	if q.Scan {
		a.Entries, err = r.scan(ctx, name, q.Exclude)
		return a, err
	}
	if q.Chart {
		a.Entries, err = r.scanChart(ctx, name)
		return a, err
	}
	entries, err := fs.ReadDir(r.fsys, name)
	if err != nil {
		return a, err
	}
	a.Kustomization, err = kustomizationAmong(name, entries)
	return a, err
}

func (r *Reader) read(name string) ([]byte, error) {
	// Opening may already load the file, so its size comes first.
	info, err := fs.Lstat(r.fsys, name)
	if err != nil {
		return nil, err
	}
	if info.Size() > r.fileBytes {
		return nil, refuse(name, "is larger than %s (--max-file-size)", Size(r.fileBytes))
	}
	data, err := fs.ReadFile(r.fsys, name)
	if err != nil {
		return nil, err
	}
	if isLFSPointer(data) {
		return nil, refuse(name, "is a Git LFS pointer, and Nave does not fetch from LFS; commit the file itself")
	}
	return data, nil
}

func isLFSPointer(data []byte) bool {
	return len(data) < 1024 && bytes.HasPrefix(data, []byte("version https://git-lfs.github.com/spec/")) &&
		bytes.Contains(data, []byte("\noid "))
}

// A refusalError is the repository's fault rather than the storage's.
type refusalError struct {
	message          string
	missing, outside bool
}

func (e *refusalError) Error() string { return e.message }

func refuse(name, format string, args ...any) *refusalError {
	return &refusalError{message: Label(name) + ": " + fmt.Sprintf(format, args...)}
}

// absorb turns a refusal into an answer.
func absorb(a Answer, err error) (Answer, error) {
	if refusal, ok := errors.AsType[*refusalError](err); ok {
		return Answer{Refusal: refusal.message, Missing: refusal.missing, Outside: refusal.outside}, nil
	}
	return a, err
}

// settle absorbs a refusal and digests the answer.
func settle(a Answer, err error) (Answer, Digest, error) {
	a, err = absorb(a, err)
	h := sha256.New()
	fmt.Fprintf(h, "%q %t %q %q %q ", a.Path, a.Folder, a.Kustomization, a.Entries, a.Refusal)
	h.Write(a.Data)
	return a, Digest(h.Sum(nil)), err
}

// Label names a path in a message.
func Label(name string) string {
	if name == "." {
		return "the repository root"
	}
	return name
}

// Size spells a number of bytes for a message.
func Size(n int64) string {
	if n%1024 != 0 {
		return fmt.Sprintf("%d bytes", n)
	}
	return resource.NewQuantity(n, resource.BinarySI).String() + "B"
}
