package argocd

import (
	"regexp"
	"strings"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/importer"
)

// optionLosses are by the name of a sync option. One that is not listed only changes how Argo CD goes about it.
var optionLosses = map[string]importer.Loss{
	"Replace=true":              importer.Minor("Nave applies on the server side, and replaces nothing"),
	"Force=true":                importer.Minor(`a change to an immutable field fails, unless the object has nave.dev/recreate: "true"`),
	"Validate=false":            importer.Minor("an unknown field is an error"),
	"FailOnSharedResource=true": importer.Minor("between Syncs, the first owner always keeps an object"),
}

func readPolicy(s *importer.Subject, spec *v1alpha1.SyncSpec) {
	automated := s.Spec.At("syncPolicy.automated")
	enabled := automated.Exists() && automated.At("enabled").Peek() != false
	automated.At("enabled").Skip()
	if !automated.At("prune").Bool() || !enabled {
		spec.Prune.Enabled = new(false)
	}
	if !automated.At("selfHeal").Bool() || !enabled {
		spec.Drift.Mode = v1alpha1.DriftReport
	}
	if !enabled {
		spec.Rollout = &v1alpha1.Rollout{Waves: []v1alpha1.Wave{{Name: "manual", Approval: true}}}
		s.Lose("syncPolicy", importer.Minor("it is synced by hand, so each release of its Sync, the first too, waits for nave approve"))
	}
	for _, option := range importer.Read[[]string](s.Spec.At("syncPolicy.syncOptions")) {
		switch loss, listed := optionLosses[option]; {
		case option == "CreateNamespace=true":
			spec.CreateNamespace = spec.DefaultNamespace != "" || spec.TargetNamespace != ""
		case option == "Prune=false" || option == "Prune=confirm" || option == "Delete=false" || option == "Delete=confirm":
			spec.Prune.Enabled = new(false)
		case listed:
			s.Lose("syncOptions "+option, loss)
		case option != "ServerSideApply=true":
			name, _, _ := strings.Cut(option, "=")
			s.Lose("syncOptions "+name, importer.Minor("Nave applies what has changed, and prunes afterwards"))
		}
	}
}

func ignoreRules(s *importer.Subject) (rules []v1alpha1.IgnoreRule) {
	for _, f := range s.Spec.At("ignoreDifferences").Items() {
		pattern := func(key string) string { return strings.ReplaceAll(regexp.QuoteMeta(f.At(key).Text()), `\*`, ".*") }
		rule := v1alpha1.IgnoreRule{
			Target: &v1alpha1.Selector{Group: pattern("group"), Kind: pattern("kind"), Name: f.At("name").Text(), Namespace: f.At("namespace").Text()},
			Paths:  importer.Read[[]string](f.At("jsonPointers")), Managers: importer.Read[[]string](f.At("managedFieldsManagers")),
		}
		if len(rule.Paths)+len(rule.Managers) > 0 {
			rules = append(rules, rule)
			s.Lose("ignoreDifferences", importer.Minor("a commit does not change an ignored field either, as with RespectIgnoreDifferences"))
		}
	}
	return rules
}
