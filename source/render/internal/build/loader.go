package build

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/nave-gitops/nave/source/render/internal/tree"
)

// A loader walks through kustomizations and their bases.
type loader struct {
	job  Job
	repo repository
	root position
	// loaded spares a shared base a second reading.
	loaded map[visit]loaded
}

type visit struct{ dir, pluginsFor string }

type loaded struct {
	kustomization kustomization
	objects       int
}

// A scope is what a kustomization inherits from those that include it.
type scope struct {
	parents   []string // their folders
	namespace string   // that of the innermost one that has any
	// pluginsFor is the folder whose plugins the resources configure. It is empty if they are for the cluster.
	pluginsFor string
	// components are the Job's, which only its own kustomization gets.
	components []string
}

func newLoader(job Job, repo repository, root position) *loader {
	return &loader{job: job, repo: repo, root: root, loaded: map[visit]loaded{}}
}

// kustomization loads the kustomization of a folder, and all that it refers to.
func (l *loader) kustomization(folder tree.Answer, outer scope) (kustomization, inputs, error) {
	key := visit{folder.Path, outer.pluginsFor}
	if before, ok := l.loaded[key]; ok {
		return before.kustomization, inputs{objects: before.objects}, nil
	}
	k, err := parseKustomization(l.repo, folder)
	if err != nil {
		return k, inputs{}, err
	}
	if err := k.resolveLiterals(l.repo.site.variables); err != nil {
		return k, inputs{}, err
	}
	if len(outer.components) > 0 {
		k.Components, k.rewritten = slices.Concat(k.Components, outer.components), true
	}
	inner := scope{
		parents: append(slices.Clip(outer.parents), k.dir), namespace: cmp.Or(k.Namespace, outer.namespace), pluginsFor: outer.pluginsFor,
	}
	all, err := l.objectsOf(k, inner)
	if err != nil {
		return k, inputs{}, err
	}
	// What a chart renders depends on the namespace of whoever includes it, so it is loaded each time.
	if len(all.releases) == 0 {
		l.loaded[key] = loaded{k, all.objects}
	}
	files, err := k.references().load(l.repo, k.yamlFile)
	if err != nil {
		return k, inputs{}, err
	}
	inner.pluginsFor = k.dir
	plugins, err := loadEach(slices.Concat(k.Generators, k.Transformers, k.Validators), func(e string) (inputs, error) {
		return l.pluginEntry(k, e, inner)
	})
	return k, merge(all, files, plugins), err
}

// objectsOf loads a kustomization's resources, components and charts.
func (l *loader) objectsOf(k kustomization, in scope) (inputs, error) {
	all := fileInput(k.name, k.Text, asKustomization)
	all.kustomizations = []kustomization{k}
	refs := slices.Concat(k.Resources, k.Components)
	for i, ref := range refs {
		l.repo.readAhead(k.dir, refs[i:])
		found, err := l.resource(k, ref, in, i >= len(k.Resources))
		all = merge(all, found)
		if err := cmp.Or(err, checkCount(position{file: k.file}, all.objects, l.job.Objects)); err != nil {
			return inputs{}, err
		}
	}
	for i := range k.HelmCharts {
		found, err := l.helmChart(k, i, in)
		if err != nil {
			return inputs{}, err
		}
		all = merge(all, found)
	}
	return all, checkCount(position{file: k.file}, all.objects, l.job.Objects)
}

// resource loads the file or the folder that a kustomization lists.
func (l *loader) resource(k kustomization, ref string, in scope, isComponent bool) (found inputs, _ error) {
	t, err := l.repo.resolve(k.yamlFile, ref, true)
	if err != nil {
		return inputs{}, err
	}
	if t.Folder || isComponent {
		found, err = l.base(k, ref, t, in, isComponent)
	} else {
		found, err = loadResourceFile(l.repo, t, k.dir, in.pluginsFor)
	}
	if t.cloned {
		found.remoteBases = append(found.remoteBases, remoteBase{dir: k.dir, ref: ref, name: t.name})
	}
	return found, err
}

// loadResourceFile loads a file that the kustomization in dir lists: a manifest, or the configuration of plugins.
func loadResourceFile(repo repository, t target, dir, pluginsFor string) (inputs, error) {
	if pluginsFor == "" {
		return loadManifest(repo, t, false)
	}
	f, err := repo.parse(t)
	if err != nil {
		return inputs{}, err
	}
	f.dir, f.patchable = pluginsFor, dir != pluginsFor
	found, err := loadPlugins(repo, f)
	return merge(fileInput(f.name, f.Text, asOther), found), err
}

// base loads the base or the component that a kustomization's ref leads to.
func (l *loader) base(k kustomization, ref string, t target, in scope, isComponent bool) (inputs, error) {
	refuse := func(reason string) (inputs, error) {
		return inputs{}, k.at(ref).errorf("%s %s", tree.Label(t.name), reason)
	}
	holds := func(dir string) bool { return t.Path == "." || strings.HasPrefix(dir+"/", t.Path+"/") }
	switch {
	case !t.Folder:
		return refuse("is a file; a component is a folder")
	case t.Kustomization == "" && hasChart(l.repo, t.name):
		return refuse("is a Helm chart; list it under helmCharts")
	case t.Kustomization == "":
		return refuse("has no kustomization.yaml")
	case slices.ContainsFunc(in.parents, holds):
		return refuse("is or holds a kustomization that leads here: a cycle")
	}
	base, found, err := l.kustomization(t.Answer, in)
	switch {
	case err != nil:
		return inputs{}, err
	case isComponent && base.Kind != types.ComponentKind:
		return refuse("is not a Component; list it under resources")
	case !isComponent && base.Kind == types.ComponentKind:
		return refuse("is a Component; list it under components")
	}
	return found, nil
}

// pluginEntry loads an entry of generators, transformers or validators.
func (l *loader) pluginEntry(k kustomization, entry string, in scope) (inputs, error) {
	if !isInline(entry) {
		return l.resource(k, entry, in, false)
	}
	inline, err := k.inline(entry, l.repo.fileBytes)
	if err != nil {
		return inputs{}, err
	}
	return loadPlugins(l.repo, inline)
}

// helmChart renders an entry of helmCharts.
func (l *loader) helmChart(k kustomization, index int, in scope) (inputs, error) {
	if in.pluginsFor != "" {
		return inputs{}, k.at("helmCharts").errorf("a chart cannot configure plugins; list this folder under resources")
	}
	c, err := helmChart{k.HelmCharts[index], k, l.repo}.open(in.namespace)
	if err != nil {
		return inputs{}, err
	}
	return c.render(l.job, l.repo.site, l.root, release{file: path.Join(k.dir, chartResource(index)), inKustomization: true})
}
