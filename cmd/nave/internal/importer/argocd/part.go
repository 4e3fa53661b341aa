package argocd

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/importer"
)

var (
	toKustomization = importer.Blocking("objects would differ; move it to the kustomization")
	oneVersion      = importer.Minor("Nave has one version of Helm and of kustomize")
	clusterTells    = importer.Minor("a chart sees its cluster's own version")

	sourceLosses = importer.Losses{
		"name":                              importer.Minor("Nave does not show it"),
		"kustomize":                         toKustomization,
		"kustomize.version":                 oneVersion,
		"kustomize.kubeVersion":             clusterTells,
		"kustomize.ignoreMissingComponents": importer.Minor("a missing component fails the render"),
		"helm.version":                      oneVersion,
		"helm.kubeVersion":                  clusterTells,
		"helm.passCredentials":              importer.Minor("credentials do not follow a chart to another host"),
		"helm.skipSchemaValidation":         importer.Minor("values are checked against the chart's schema"),
		"helm.skipCrds":                     importer.Blocking("Nave applies the chart's crds/; leave them out with a patch if something else delivers them"),
		"helm.fileParameters":               importer.Blocking("these values are missing; move them to a values file"),
		"directory":                         importer.Blocking("other files would be delivered; list those that should not be in exclude"),
	}
)

// A part is one source of an Application, which makes one Sync.
type part struct {
	*importer.Subject
	namespace string
	spec      v1alpha1.SyncSpec
	source    v1alpha1.Source
	values    importer.Values
	// secretValues are those of the Secrets that it renders.
	secretValues []string
	// readable says that its one folder is in tree, and mayBeChart that nothing tells what its files are.
	tree                 fs.FS
	readable, mayBeChart bool
	// mentionsOwn says that one of its folders seems to hold Argo CD's own kinds.
	mentionsOwn bool
}

// parts reads the sources of an Application. Name is that of the Application, and so of its Helm release.
func (t *translator) parts(ctx context.Context, s *importer.Subject, namespace, name string) (all []*part) {
	fields := s.Spec.At("sources").Items()
	if len(fields) == 0 {
		fields = []importer.Field{s.Spec.At("source")}
	} else {
		s.Spec.At("source").Skip() // Argo CD ignores it too.
	}
	if s.Spec.At("sourceHydrator").Exists() {
		s.Drop("sourceHydrator", "Nave writes nothing to Git; point a Sync at the dry source")
		return nil
	}
	for _, f := range fields {
		if f.At("ref").Text() != "" && !f.At("path").Exists() && !f.At("chart").Exists() {
			f.Skip()
			continue
		}
		p := &part{Subject: s, namespace: namespace}
		p.spec.DefaultNamespace = s.Spec.At("destination.namespace").Text()
		t.read(ctx, p, f, name)
		if p.spec.Helm != nil {
			t.readValuesFiles(p, f.At("helm.valueFiles"), fields)
		}
		all = append(all, p)
	}
	if len(all) > 1 {
		s.Lose("sources", importer.Minor("each source has a Sync of its own, and an object that two of them hold is a Conflict"))
	}
	return all
}

func (t *translator) read(ctx context.Context, p *part, f importer.Field, name string) {
	tool := toolOf(p.Subject, f)
	if chart := f.At("chart").Text(); chart != "" {
		tool, p.spec.Helm = "Helm", &v1alpha1.Helm{Chart: t.chart(p, f, chart)}
	} else if tool != "Plugin" && tool != "Jsonnet" {
		p.source, p.spec.SourceRef = t.source(p, f)
		p.spec.Path = path.Join(".", f.At("path").Text())
		tool = t.inspect(ctx, p, tool, f.At("directory.recurse").Bool())
	}
	switch tool {
	case "Plugin":
		p.Drop("plugin", "Nave runs no plugin; commit its output")
	case "Jsonnet":
		p.Drop("", "Nave does not render Jsonnet; commit its output")
	case "Helm":
		readHelm(p, f.At("helm"), name)
	case "Kustomize":
		t.readKustomize(p, f.At("kustomize"))
	case "Directory":
		readDirectory(p, f.At("directory"))
	}
}

// toolOf returns what an Application's spec or status says of a source, or "".
func toolOf(s *importer.Subject, f importer.Field) string {
	for _, tool := range []string{"Plugin", "Helm", "Kustomize"} {
		if f.At(strings.ToLower(tool)).Exists() {
			return tool
		}
	}
	if len(f.At("directory.jsonnet").Keys()) > 0 {
		return "Jsonnet"
	} else if f.At("directory").Exists() {
		return "Directory"
	}
	return importer.NewField(s.Object.Object["status"]).At("sourceType").Text()
}

// inspect returns the tool that renders a part's folders, as far as their files tell.
func (t *translator) inspect(ctx context.Context, p *part, tool string, recurse bool) string {
	tree, err := t.Repositories.Open(ctx, p.source)
	var found folders
	if err == nil {
		found, err = readFolders(tree, p.spec.Path, recurse)
	}
	p.tree, p.readable, p.mentionsOwn = tree, err == nil && !strings.Contains(p.spec.Path, "${"), found.own
	if err != nil {
		p.mayBeChart = tool == ""
		t.Unrendered(p.Subject, err)
	}
	if tool == "" && len(found.tools) == 1 {
		tool = found.tools[0]
	}
	switch {
	case found.overridden:
		p.Lose("path", importer.Blocking("Nave does not read .argocd-source.yaml; move its settings to the Sync"))
	case tool == "" && slices.Contains(found.tools, "Helm"):
		p.mayBeChart = true
	}
	switch {
	case slices.Contains(found.tools, "Jsonnet") && len(found.tools) == 1 && (tool == "Directory" || tool == "Jsonnet"):
		return "Jsonnet"
	case slices.Contains(found.tools, "Jsonnet") && tool != "Helm" && tool != "Kustomize":
		p.Lose("path", importer.Blocking("some of its folders hold Jsonnet, which Nave does not render; exclude them"))
	case tool == "Directory" && !recurse && (found.nested || !p.readable):
		p.spec.Exclude = []string{"*/*"}
	case tool == "" && !recurse && found.nested:
		p.Lose("path", importer.Blocking("Nave would deliver the subfolders of its plain folders too; give those a kustomization"))
	}
	return tool
}
