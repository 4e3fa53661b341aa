package renders

import (
	"context"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/plan"
	"github.com/nave-gitops/nave/source/render"
	"github.com/nave-gitops/nave/source/render/manifest"
)

// summary is a render without its objects' bodies.
type summary struct {
	reads         render.Reads
	input, bundle string
	manifests     plan.Manifests
}

// summary returns nil unless the last render succeeded. It needs e.mu.
func (e *entry) summary() *summary {
	if e.output == nil {
		return nil
	}
	return &summary{
		reads: e.reads, input: e.output.Render.Input, bundle: e.output.Render.Bundle, manifests: e.output.Manifests,
	}
}

// remember is called before the last render is replaced. It needs e.mu.
func (e *entry) remember() {
	if last := e.summary(); last != nil {
		e.prior = last
	}
}

// summaries returns the last two renders of each of a Sync's inputs. It waits for no render.
func (c *Cache) summaries(sync types.NamespacedName) (all []*summary) {
	c.mu.Lock()
	entries := slices.Collect(maps.Values(c.entries[sync]))
	c.mu.Unlock()
	for _, e := range entries {
		if e.mu.TryLock() {
			all = append(all, e.summary(), e.prior)
			e.mu.Unlock()
		}
	}
	return slices.DeleteFunc(all, func(s *summary) bool { return s == nil })
}

// Recent returns what a Sync's latest renders hold, by the names of their Bundles.
func (c *Cache) Recent(sync types.NamespacedName) map[string]plan.Manifests {
	recent := map[string]plan.Manifests{}
	for _, s := range c.summaries(sync) {
		recent[s.bundle] = s.manifests
	}
	return recent
}

// Past renders one input of a Sync at earlier commits, and leaves the Cache as it
// is. A commit is rendered only if it differs, in a file that counts, from all
// that the Past or the Cache has rendered. It is safe for concurrent use.
type Past struct {
	cache *Cache
	sync  *v1alpha1.Sync

	mu      sync.Mutex
	known   []*summary
	scratch map[string]*entry
}

// Past returns a Past for an input.
func (c *Cache) Past(sync *v1alpha1.Sync, in plan.Input) *Past {
	known := slices.DeleteFunc(c.summaries(client.ObjectKeyFromObject(sync)), func(s *summary) bool {
		return s.input != in.Key
	})
	return &Past{cache: c, sync: sync.DeepCopy(), known: known, scratch: map[string]*entry{}}
}

// Manifests returns what the input gives at a commit. An error may pass: if the
// commit is at fault, the result is what can be read from the files in the input's path.
func (p *Past) Manifests(ctx context.Context, commit Tree, in plan.Input) (plan.Manifests, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range slices.Backward(p.known) {
		if s.input == in.Key && s.reads.Unchanged(commit) {
			return s.manifests, nil
		}
	}
	e := p.scratch[in.Key]
	if e == nil {
		e = &entry{}
		p.scratch[in.Key] = e
	}
	output, err := p.cache.get(ctx, e, p.sync, commit, in, p.cache.pin(ctx, p.sync, in))
	switch {
	case err == nil:
		p.known = append(p.known, e.summary())
		return output.Manifests, nil
	case ctx.Err() != nil, !e.expires.IsZero(), e.err == nil:
		delete(p.scratch, in.Key)
		return plan.Manifests{}, err
	}
	documents, err := DocumentsIn(commit, in.Path)
	return plan.UnrenderedManifestsOf(documents), err
}

// DocumentsIn returns the objects and patches in a folder's files, up to each file's first syntax error.
func DocumentsIn(commit fs.FS, dir string) (documents []*unstructured.Unstructured, _ error) {
	if info, err := fs.Lstat(commit, dir); err != nil || !info.IsDir() {
		return nil, nil //nolint:nilerr // A path that leads nowhere is one of the faults that a commit can have.
	}
	err := fs.WalkDir(commit, dir, func(name string, entry fs.DirEntry, err error) error {
		isManifest := slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(name)))
		if err != nil || !entry.Type().IsRegular() || !isManifest {
			return err
		}
		data, err := fs.ReadFile(commit, name)
		documents = append(documents, manifest.ParseLenient(data)...)
		return err
	})
	return documents, err
}
