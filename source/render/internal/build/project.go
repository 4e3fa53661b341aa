package build

import (
	"cmp"
	"errors"
	"path"
	"strconv"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/nave-gitops/nave/source/render/internal/chart"
	"github.com/nave-gitops/nave/source/render/internal/tree"
)

// A project is a Job with all its references followed and its charts rendered. Later steps only read it.
type project struct {
	inputs
	repo       repository
	root       position // the kustomization at the Job's path, or else that folder
	plain      bool
	overlay    overlay
	namespaces namespaces
	contents   map[string][]byte
	maxObjects int
}

func load(job Job, repo repository) (project, error) {
	// A remote path would get around the GitSource, and so around its demand for signatures.
	if _, remote := tree.RemoteAt(job.Path); remote {
		return project{}, errors.New("the path must be a folder of the repository")
	}
	repo.site = newSite(job, repo.ask)
	folder := repo.lookup(job.Path)
	if err := folder.err(); err != nil {
		return project{}, err
	}
	if !folder.Folder {
		return project{}, position{file: job.Path}.errorf("is a file; the path must be a folder")
	}

	loadFolder := loadKustomizationFolder
	switch {
	case job.Helm != nil && job.Helm.Chart != nil, folder.Kustomization == "" && hasChart(repo, folder.Path):
		loadFolder, job.Namespace = loadChartFolder, cmp.Or(job.Namespace, job.DefaultNamespace)
	case folder.Kustomization == "":
		loadFolder = loadPlainFolder
	}
	p, err := loadFolder(job, repo, folder.Answer)
	if err := cmp.Or(err, checkHelmIsUsed(job, p.releases)); err != nil {
		return project{}, err
	}
	if len(job.Exclude) > 0 && !p.plain {
		return project{}, p.root.errorf("exclude is for plain folders, and would leave nothing out here; " +
			"remove it, and change the kustomization or the chart's values")
	}
	p.repo, p.maxObjects, p.namespaces = repo, job.Objects, namespaces{job.DefaultNamespace, job.OwnNamespace}
	if p.overlay.base == "" {
		if p, err = p.withComponents(job, folder.Path); err != nil {
			return project{}, err
		}
	}
	if p.contents, err = p.inputs.contents(); err != nil {
		return project{}, err
	}
	var patches []patch
	p.overlay, patches, err = p.overlay.withJob(job, p.root)
	p.patches = append(p.patches, patches...)
	return p, err
}

// withComponents gives the Job's components to the overlay, for a folder that has no kustomization to list them.
func (p project) withComponents(job Job, dir string) (project, error) {
	l, from := newLoader(job, p.repo, p.root), kustomization{yamlFile: yamlFile{file: dir, dir: dir}}
	for _, ref := range job.Components {
		t, err := p.repo.resolve(from.yamlFile, ref, true)
		if err != nil {
			return p, err
		}
		found, err := l.base(from, ref, t, scope{namespace: job.Namespace}, true)
		if err != nil {
			return p, err
		}
		p.inputs = merge(p.inputs, found)
		p.overlay.Components = append(p.overlay.Components, strconv.Itoa(len(p.overlay.entries)))
		p.overlay.entries = append(p.overlay.entries, t.name)
	}
	return p, nil
}

func loadKustomizationFolder(job Job, repo repository, folder tree.Answer) (project, error) {
	root := position{file: path.Join(folder.Path, folder.Kustomization)}
	k, found, err := newLoader(job, repo, root).kustomization(folder, scope{namespace: job.Namespace, components: job.Components})
	return project{inputs: found, root: root, overlay: overlayOnBase(k)}, err
}

func loadChartFolder(job Job, repo repository, folder tree.Answer) (project, error) {
	c, err := openJobChart(job, repo, folder.Path)
	if err != nil {
		return project{}, err
	}
	root, entry := position{file: folder.Path}, path.Join(folder.Path, chart.MetadataFile)
	found, err := c.render(job, repo.site, root, release{file: entry})
	return project{inputs: found, root: root, overlay: overlayOnEntries(entry)}, err
}

func loadPlainFolder(job Job, repo repository, folder tree.Answer) (project, error) {
	scan := repo.ask(tree.Query{Path: folder.Path, Scan: true, Exclude: job.Exclude})
	if scan.Refusal != "" {
		return project{}, errors.New(scan.Refusal)
	}
	p := project{root: position{file: folder.Path}, plain: true, overlay: overlayOnEntries(scan.Entries...)}
	l := newLoader(job, repo, p.root)
	for i, name := range scan.Entries {
		repo.readAhead(".", scan.Entries[i:])
		found, err := loadPlainEntry(l, repo.lookup(name))
		p.inputs = merge(p.inputs, found)
		if err := cmp.Or(err, checkCount(p.root, p.objects, job.Objects)); err != nil {
			return project{}, err
		}
	}
	return p, nil
}

// loadPlainEntry loads a manifest, or a folder that has a kustomization.
func loadPlainEntry(l *loader, entry target) (inputs, error) {
	if err := entry.err(); err != nil {
		return inputs{}, err
	}
	if entry.Folder {
		k, found, err := l.kustomization(entry.Answer, scope{namespace: l.job.Namespace})
		if err == nil && k.Kind == types.ComponentKind {
			err = position{file: k.file}.errorf("a plain folder cannot use a Component; " +
				"exclude it, or add a kustomization that lists it")
		}
		return found, err
	}
	return loadManifest(l.repo, entry, true)
}
