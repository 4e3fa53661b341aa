package flux

import (
	"fmt"
	"strings"

	"helm.sh/helm/v4/pkg/strvals"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/importer"
	"github.com/nave-gitops/nave/cmd/nave/internal/importer/helm"
)

// values returns the release's own over those of its ConfigMaps. Those of Secrets stay references.
func (t *translator) values(u *unit) importer.Values {
	var values importer.Values
	var assignments []func(importer.Values) error
	for _, from := range u.Spec.At("valuesFrom").Items() {
		ref, literal := reference(u.Subject, from, ""), from.At("literal").Bool()
		to := v1alpha1.ValuesReference{ValuesKey: from.At("valuesKey").Text(), TargetPath: from.At("targetPath").Text(), Optional: from.At("optional").Bool()}
		text, found := t.Catalog.Data(ref)[to.Key()]
		file, err := importer.ParseValues(text)
		switch {
		case ref.Name == "":
			u.Drop("valuesFrom", "an entry has no name")
		case ref.Kind == "Secret":
			if to.TargetPath != "" && found && !literal && !isText(string(text)) {
				u.Lose("valuesFrom", importer.Blocking("Flux parses the value for "+to.TargetPath+", and Nave takes it as text; move it to a values file"))
			}
			to.Name = t.Output.Secrets.Copy(u.namespace, t.Catalog, nil, ref).Name
			u.spec.Helm.ValuesFrom = append(u.spec.Helm.ValuesFrom, to)
			// In Nave a Sync's own values win, and those of earlier ConfigMaps have become such.
			if to.TargetPath == "" && found {
				subtract(values, file)
			} else if to.TargetPath == "" && len(values) > 0 {
				u.Lose("valuesFrom", importer.Blocking("the values of earlier ConfigMaps now win over those of "+ref.String()+"; remove any that both set"))
			}
		case !found && to.Optional && t.Catalog.Live():
		case !found || err != nil && to.TargetPath == "":
			u.Lose("valuesFrom", importer.Blocking("the values of "+ref.String()+" could not be read, and are missing"))
		case to.TargetPath != "":
			assignments = append(assignments, assignment(to.TargetPath, string(text), literal))
		default:
			values = importer.Merge(values, file)
		}
		if ref.Kind == "ConfigMap" && found {
			u.Lose("valuesFrom", importer.Minor("a ConfigMap's values are copied into the Sync, and later changes to it do not count"))
		}
	}
	values = importer.Merge(values, importer.Read[importer.Values](u.Spec.At("values")))
	for _, assign := range assignments {
		if assign(values) != nil {
			u.Lose("valuesFrom", importer.Blocking("a value with a targetPath could not be set, and is missing"))
		}
	}
	return values
}

// assignment sets a value as Flux does, for which one in quotes is text.
func assignment(target, text string, literal bool) func(importer.Values) error {
	parse := strvals.ParseInto
	if literal {
		parse = strvals.ParseLiteralInto
	} else if len(text) > 1 && text[0] == text[len(text)-1] && strings.ContainsAny(text[:1], `'"`) {
		parse, text = strvals.ParseIntoString, text[1:len(text)-1]
	}
	return func(values importer.Values) error { return parse(target+"="+text, values) }
}

// isText reports whether Flux sets a value as it is written. A number renders as its digits do.
func isText(text string) bool {
	values := importer.Values{}
	err := assignment("key", text, false)(values)
	switch value := values["key"].(type) {
	case string, int64:
		return err == nil && fmt.Sprint(value) == text
	}
	return false
}

// subtract removes the values that others override.
func subtract(values, others importer.Values) {
	for key, other := range others {
		inner, isMap := values[key].(importer.Values)
		if otherInner, bothMaps := other.(importer.Values); isMap && bothMaps {
			subtract(inner, otherInner)
		} else {
			delete(values, key)
		}
	}
}

// lastRevision returns that of a unit's release, or the zero Release if it cannot be read.
func (t *translator) lastRevision(u *unit) helm.Release {
	history := importer.NewField(u.Object.Object["status"]).At("history").Items()
	if len(history) == 0 || u.cluster != t.Cluster {
		return helm.Release{}
	}
	name := fmt.Sprintf("sh.helm.release.v1.%s.v%d", u.release.Name, importer.Read[int](history[0].At("version")))
	release, _ := helm.Decode(t.Catalog.Data(importer.Ref{Kind: "Secret", Namespace: u.release.Namespace, Name: name})) // Names and forms still tell.
	return release
}
