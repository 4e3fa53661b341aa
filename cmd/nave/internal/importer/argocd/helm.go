package argocd

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/strvals"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/importer"
)

func readHelm(p *part, f importer.Field, name string) {
	if p.spec.Helm == nil {
		p.spec.Helm = &v1alpha1.Helm{}
	}
	helm := p.spec.Helm
	helm.ReleaseName, helm.APIVersions = cmp.Or(f.At("releaseName").Text(), name), importer.Read[[]string](f.At("apiVersions"))
	if namespace := f.At("namespace"); namespace.Peek() == p.spec.DefaultNamespace {
		namespace.Skip()
	}
	if f.At("ignoreMissingValueFiles").Bool() {
		helm.IgnoreMissingValuesFiles = new(true)
	}
	f.At("skipTests").Skip()
	values, err := importer.ParseValues([]byte(f.At("values").Text()))
	if object := f.At("valuesObject"); object.Exists() {
		values, err = importer.Read[importer.Values](object), nil // Argo CD then ignores values.
	}
	if p.values = importer.Merge(nil, values); err != nil {
		p.Drop(f.At("values").Path(), err.Error())
	}
	for _, parameter := range f.At("parameters").Items() {
		key, value, parse := parameter.At("name").Text(), parameter.At("value").Text(), strvals.ParseInto
		if parameter.At("forceString").Bool() {
			parse = strvals.ParseIntoString
		}
		// Argo CD takes a comma for text, except in a list.
		if !strings.HasPrefix(value, "{") || !strings.HasSuffix(value, "}") {
			value = strings.ReplaceAll(strings.ReplaceAll(value, `\,`, ","), ",", `\,`)
		}
		if strings.Contains(value, "$ARGOCD_") || strings.Contains(value, "${ARGOCD_") {
			p.Lose(f.Path()+".parameters", importer.Blocking(key+" uses Argo CD's build environment, which Nave lacks"))
		} else if strings.Contains(key, "[") {
			p.Lose(f.Path()+".parameters", importer.Blocking(key+" now replaces a list of the values files, where it changed one item"))
		}
		if parse(key+"="+value, p.values) != nil {
			p.Lose(f.Path()+".parameters", importer.Blocking(key+" could not be set, and is missing"))
		}
	}
}

// readValuesFiles resolves $REF/PATH among the other sources, one of which may become the source of a chart from a repository.
func (t *translator) readValuesFiles(p *part, f importer.Field, sources []importer.Field) {
	for _, file := range importer.Read[[]string](f) {
		alias, below, _ := strings.Cut(file, "/")
		i := slices.IndexFunc(sources, func(source importer.Field) bool { return "$"+source.At("ref").Text() == alias })
		switch {
		case i >= 0:
			source, ref := t.source(p, sources[i])
			if p.source == nil {
				p.source, p.spec.SourceRef, p.spec.Path = source, ref, "."
			} else if !ref.Is(p.spec.SourceRef) {
				p.Lose(f.Path(), importer.Blocking("a Sync has one source, so the files of another are missing"))
				continue
			}
			file = fromRoot(p.spec.Path, below)
		case p.spec.Helm.Chart != nil && file == "values.yaml":
			continue
		case p.spec.Helm.Chart != nil, strings.Contains(file, "://"), strings.Contains(file, "$ARGOCD_"), strings.ContainsAny(file, "*?["):
			p.Lose(f.Path(), importer.Blocking("a file within a chart, at a URL or with a pattern is missing; name it in the source"))
			continue
		case strings.HasPrefix(file, "/"):
			file = fromRoot(p.spec.Path, file)
		}
		p.spec.Helm.ValuesFiles = append(p.spec.Helm.ValuesFiles, file)
	}
}

// fromRoot returns the way from a folder to a file, both of which count from the root.
func fromRoot(folder, file string) string {
	if folder == "." {
		return path.Join(".", file)
	}
	return path.Join(strings.Repeat("../", strings.Count(folder, "/")+1), file)
}
