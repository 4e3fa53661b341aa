// Package render turns a folder of a repository, a kustomization, a Helm chart or
// plain manifests, into Kubernetes objects.
//
// A render is whole or it is an error, and its objects equal those that `kustomize
// build` or `helm template` prints. It sees only the tree and the [Remotes] that it
// is given, opens no connection and runs no other program. No error holds a Secret's value.
//
// A render runs in a child process of the same binary, because kustomize has
// global state, calls log.Fatal and sets no limits of its own. So [Render] is
// safe for concurrent use, and a program that uses it must call [RunIfChild].
package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"time"
	"unicode"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/render/answers"
	"github.com/nave-gitops/nave/source/render/internal/build"
	"github.com/nave-gitops/nave/source/render/internal/tree"
)

// Input says what to render.
type Input struct {
	// Path is a folder, relative to the root of the tree even if it starts with a slash.
	Path string
	// Exclude holds doublestar globs, relative to Path, for what a plain folder
	// leaves out. One without a slash matches a base name at any depth.
	Exclude []string

	// TargetNamespace, Patches and Images apply to the folder's own build, as an overlay's would.
	TargetNamespace string
	Patches         []v1alpha1.Patch
	Images          []v1alpha1.Image
	// Components are relative to Path, and apply as if its kustomization listed them last.
	Components []string
	// DefaultNamespace is for the objects that name none. OwnNamespace names a Namespace to add, unless they have it.
	DefaultNamespace, OwnNamespace string

	// Helm configures the chart at Path, or names one to render in its place. Its
	// variables are resolved, and its overrides merged.
	Helm *v1alpha1.Helm
	// ReleaseName is the name of a release for which Helm gives none.
	ReleaseName string
	// KubeVersion, if set, is the version of Kubernetes that charts see, such as v1.37.2.
	KubeVersion string
	// StandIn asks for a render that is the same each time, and for a Recipe if it has
	// questions for its cluster. Without it, charts are answered as by `helm template`.
	StandIn bool
	// Encoded asks for the objects as JSON, for a caller that need not decode them all.
	Encoded bool

	// Remotes fetches what the files refer to outside the tree. If it is nil, that is refused.
	Remotes Remotes
}

// Limits bound one render. A zero field takes its default.
type Limits struct {
	Timeout     time.Duration // 60 s
	MemoryBytes int64         // 1 GiB
	FileBytes   int64         // 32 MiB
	Objects     int           // 10,000
	// Slot, if set, waits until a child may run. No slot is held during a slow fetch.
	Slot func(context.Context) (release func(), _ error)
}

func (l Limits) withDefaults() Limits {
	return Limits{
		Timeout:     cmp.Or(l.Timeout, time.Minute),
		MemoryBytes: cmp.Or(l.MemoryBytes, 1<<30),
		FileBytes:   cmp.Or(l.FileBytes, 32<<20),
		Objects:     cmp.Or(l.Objects, 10_000),
		Slot:        l.Slot,
	}
}

// Result is the outcome of a render.
type Result struct {
	// Objects are in the order in which `kustomize build` prints them.
	Objects []*unstructured.Unstructured
	// Encoded takes their place if the Input asks for that.
	Encoded [][]byte
	// Plain is true if the folder has no kustomization.
	Plain bool
	// Releases are those of its charts, and Questions what it has asked of its cluster.
	Releases  []answers.Release
	Questions answers.Questions
	// Recipe is set if Objects hold stand-in answers. Variables are then those that the Recipe uses besides theirs.
	Recipe    *Recipe
	Variables []v1alpha1.Variable

	// Skipped names the Helm hooks that are left out, each with its events.
	Skipped []string
	// Reads is what the outcome depends on. It also comes with an [*Error].
	Reads Reads
	// Files is the [Reads.Digest] of what was read. It also comes with [ErrFetch], for which no Reads hold.
	Files string
}

// Error means that the input is at fault: the same files would fail again, with
// the same message. The message is one short line that starts with the file.
type Error struct {
	message string
	// Outside is true if a relative path leads out of the tree, which a wider root would mend.
	Outside bool
}

func (e *Error) Error() string { return e.message }

func newError(message string) *Error {
	const longest = 600
	// File names and references are the repository's own text.
	runes := []rune(tree.NameRemotes(message))
	for i, r := range runes {
		if unicode.IsControl(r) {
			runes[i] = unicode.ReplacementChar
		}
	}
	if len(runes) > longest {
		runes = append(runes[:longest], '…')
	}
	return &Error{message: string(runes)}
}

// Render builds one folder of a tree. It follows symbolic links itself, through
// [fs.ReadLinkFS], and takes [fs.ModeIrregular] for a submodule.
//
// Any error but an [*Error] may pass: a cancelled context, a timeout, a failure
// to fetch, to read the tree or to start the child.
func Render(ctx context.Context, fsys fs.FS, in Input, limits Limits) (Result, error) {
	pool := Pool{oneShot: true}
	defer pool.Close()
	return pool.Render(ctx, "", fsys, in, limits)
}

// Render is the package's [Render]. Only renders with the same owner share a process.
func (p *Pool) Render(ctx context.Context, owner string, fsys fs.FS, in Input, limits Limits) (Result, error) {
	limits = limits.withDefaults()
	req := request{MemoryBytes: limits.MemoryBytes, Last: p.oneShot, Job: build.Job{
		Path:        path.Clean(strings.TrimLeft(in.Path, "/")),
		Exclude:     in.Exclude,
		Namespace:   in.TargetNamespace,
		Patches:     in.Patches,
		Images:      in.Images,
		Helm:        in.Helm,
		ReleaseName: in.ReleaseName,
		Cluster:     answers.Cluster{KubeVersion: in.KubeVersion},
		FileBytes:   limits.FileBytes,
		Objects:     limits.Objects,

		Components: in.Components, DefaultNamespace: in.DefaultNamespace, OwnNamespace: in.OwnNamespace,
	}}
	if in.StandIn {
		req.Job.Mode = build.StandIn
	}
	downloads := newDownloads(ctx, in.Remotes, limits.FileBytes)
	for {
		files := newRecorder(fsys, downloads, limits.FileBytes)
		out, err := p.attempt(ctx, owner, files, req, limits)
		downloads.wait()
		refusal, refused := errors.AsType[*Error](err)
		switch {
		case errors.Is(err, errUnderWay):
			continue
		case refused && downloads.failed():
			return Result{Files: files.reads.Digest()}, fetchError(err.Error())
		case refused:
			refusal.Outside = files.outside
			return Result{Reads: files.reads}, err
		case err != nil:
			return Result{}, fmt.Errorf("rendering %s: %w", tree.Label(req.Job.Path), err)
		}
		result, err := resultOf(out, files.reads, in.Encoded)
		if err != nil || !in.StandIn || !out.Questions.Any() {
			return result, err
		}
		given, err := files.repeat(ctx)
		result.Recipe, result.Variables = newRecipe(req.Job, out, given), out.Needs.Uses
		return result, err
	}
}

// attempt has a child do the job, within the limits.
func (p *Pool) attempt(ctx context.Context, owner string, files answerer, req request, limits Limits) (*build.Output, error) {
	if limits.Slot != nil {
		release, err := limits.Slot(ctx)
		if err != nil {
			return nil, err
		}
		defer release()
	}
	return p.run(ctx, owner, files, req, limits.Timeout)
}

func resultOf(out *build.Output, reads Reads, encoded bool) (Result, error) {
	result := Result{
		Plain: out.Plain, Releases: out.Releases, Questions: out.Questions, Skipped: out.Skipped, Reads: reads, Files: reads.Digest(),
	}
	if encoded {
		result.Encoded = out.Objects
		return result, nil
	}
	result.Objects = make([]*unstructured.Unstructured, len(out.Objects))
	for i, data := range out.Objects {
		result.Objects[i] = &unstructured.Unstructured{}
		if err := json.Unmarshal(data, &result.Objects[i].Object); err != nil {
			return Result{}, fmt.Errorf("decoding a rendered object: %w", err)
		}
		out.Objects[i] = nil // Large renders are not held twice.
	}
	return result, nil
}
