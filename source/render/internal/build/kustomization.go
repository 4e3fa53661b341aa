package build

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/nave-gitops/nave/source/render/internal/tree"
)

// A kustomization is a parsed kustomization file.
type kustomization struct {
	types.Kustomization
	yamlFile
	// rewritten says that it differs from its file.
	rewritten bool
}

func isKustomizationName(name string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), path.Base(name))
}

// kustomizationName returns the path at which kustomize, which knows few spellings, gets a folder's kustomization.
func kustomizationName(folder tree.Answer) string {
	if isKustomizationName(folder.Kustomization) {
		return path.Join(folder.Path, folder.Kustomization)
	}
	return path.Join(folder.Path, konfig.DefaultKustomizationFileName())
}

func parseKustomization(repo repository, folder tree.Answer) (k kustomization, err error) {
	t := repo.lookup(path.Join(folder.Path, folder.Kustomization))
	t.name = kustomizationName(folder)
	k.yamlFile, err = repo.parse(t)
	if err := cmp.Or(t.err(), err, k.checkSingle()); err != nil {
		return k, err
	}
	if err := k.Unmarshal(k.Text); err != nil {
		return k, fieldError(k.yamlFile, err)
	}
	k.FixKustomization()
	switch wrong := k.EnforceFields(); {
	case len(wrong) > 0:
		return k, position{file: k.file}.errorf("%s", wrong[0])
	case k.CheckEmpty() != nil:
		return k, position{file: k.file}.errorf("is empty; write `resources: []` to render nothing")
	}
	return k, nil
}

// fieldError explains why a kustomization does not fit its type.
func fieldError(f yamlFile, err error) error {
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if e.Field == "" {
			return f.line(1).errorf("a kustomization must be a mapping")
		}
		kind, _, _ := strings.Cut(e.Value, " ") // The value may follow.
		field := e.Field[strings.LastIndex(e.Field, ".")+1:]
		return f.at(field).errorf("%s has a value of the wrong type (%s)", field, kind)
	}
	if _, quoted, ok := strings.Cut(err.Error(), "json: unknown field "); ok {
		if field, err := strconv.Unquote(quoted); err == nil {
			// A literal that lost its dash becomes a field, with its value in the name.
			shown, _, _ := strings.Cut(field, "=")
			return f.at(field).errorf("unknown field %q", shown)
		}
	}
	return position{file: f.file}.errorf("%s", Redact(err.Error()))
}

// A remoteBase is a reference to a Git repository in the kustomization of dir, and the path of its clone.
type remoteBase struct{ dir, ref, name string }

// chartResource names the output of an entry of helmCharts.
func chartResource(index int) string { return fmt.Sprintf("helmCharts[%d]", index) }

// offline returns the text that kustomize gets. It would run git for a remote base and helm for
// a chart, so it gets the path of the clone for the one, and a resource for the other.
func (k kustomization) offline(bases []remoteBase) ([]byte, error) {
	clones := map[string]string{}
	for _, base := range bases {
		if base.dir == k.dir {
			clones[base.ref] = path.Join(pathToRoot(k.dir), base.name)
		}
	}
	if len(clones)+len(k.HelmCharts) == 0 && !k.rewritten {
		return k.Text, nil
	}
	out := k.withChartsAsResources()
	lists := []*[]string{&out.Resources, &out.Components, &out.Generators, &out.Transformers, &out.Validators}
	for _, refs := range lists {
		*refs = slices.Clone(*refs)
		for i, ref := range *refs {
			(*refs)[i] = cmp.Or(clones[ref], ref)
		}
	}
	return json.Marshal(out)
}

func (k kustomization) withChartsAsResources() types.Kustomization {
	out := k.Kustomization
	out.Resources = slices.Clip(out.Resources)
	for i := range k.HelmCharts {
		out.Resources = append(out.Resources, chartResource(i))
	}
	out.HelmCharts, out.HelmGlobals = nil, nil
	return out
}

func pathToRoot(dir string) string {
	if dir == "." {
		return ""
	}
	return strings.Repeat("../", strings.Count(dir, "/")+1)
}
