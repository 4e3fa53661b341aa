package flux

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/importer"
)

var kustomizationLosses = with(commonLosses, importer.Losses{
	"retryInterval":                 importer.Minor("Nave retries with backoff"),
	"healthChecks":                  importer.Minor("Nave checks every object that it applies, and no other"),
	"force":                         importer.Minor(`a change to an immutable field fails, unless the object has nave.dev/recreate: "true"`),
	"ignoreMissingComponents":       importer.Minor("a missing component fails the render"),
	"buildMetadata":                 importer.Minor("objects lose kustomize's annotations of origin"),
	"decryption.serviceAccountName": importer.Blocking("key services are asked as Nave's controller, which must be allowed the keys"),
	"namePrefix":                    importer.Blocking("objects would get other names; move it to the kustomization"),
	"nameSuffix":                    importer.Blocking("objects would get other names; move it to the kustomization"),
})

func with(common, own importer.Losses) importer.Losses {
	maps.Copy(own, common)
	return own
}

func (t *translator) kustomization(ctx context.Context, obj *unstructured.Unstructured) (*unit, error) {
	u := t.begin(obj)
	f, spec := u.Spec, &u.spec
	src := t.sources.files(u, reference(u.Subject, f.At("sourceRef"), ""), f.At("path").Text())
	if src == nil {
		u.holds = inventory(obj)
		return u, nil
	}
	u.waits = f.At("wait").Bool() || f.At("healthChecks").Exists()
	spec.TargetNamespace, spec.Components = f.At("targetNamespace").Text(), importer.Read[[]string](f.At("components"))
	// The units in its files get all patches, also those that are too secret for a Sync.
	spec.Images, spec.Patches = importer.Read[[]v1alpha1.Image](f.At("images")), importer.Read[[]v1alpha1.Patch](f.At("patches"))
	if err := t.readContents(ctx, u, src); err != nil {
		return nil, err
	}
	// If it applies only units, their Syncs take its place.
	if u.holds.others || !u.holds.known {
		u.sync, spec.Patches = t.Output.NewSync(u.namespace, u.Ref), t.Output.Patches(u.Subject, f.At("patches"))
	}
	if u.holds.flux || !u.holds.known {
		spec.Patches = append(spec.Patches, importer.Removal(v1alpha1.Selector{Group: `.*\.fluxcd\.io`}))
	}
	if u.holds.installation && u.sync != nil {
		u.Lose("", importer.Minor("its objects with the label "+partOfLabel+"=flux are left out"))
		spec.Patches = append(spec.Patches, importer.Removal(v1alpha1.Selector{LabelSelector: partOfLabel + "=flux"}))
	}
	spec.Patches = append(spec.Patches, t.commonMetadata(u)...)
	spec.Drift.Ignore = ignoreRules(u, f.At("ignore"))
	if !f.At("prune").Bool() {
		spec.Prune.Enabled = new(false)
	}
	if f.At("deletionPolicy").Text() == "Orphan" {
		spec.DeletionPolicy = v1alpha1.DeletionOrphan
	}
	if f.At("decryption.provider").Text() != "" {
		spec.Decryption = &v1alpha1.Decryption{SecretRef: t.sources.secret(u.Subject, u.namespace, nil, "decryption.secretRef")}
	}
	u.misread = u.LoseUnread(kustomizationLosses)
	return u, nil
}

// readContents finds out what a Kustomization applies. Unless the Catalog is a cluster's, it gets the units among that.
func (t *translator) readContents(ctx context.Context, u *unit, src *source) error {
	variables := t.variables(u)
	objects, err := t.render(ctx, u, src)
	if err != nil {
		u.holds = inventory(u.Object)
		t.Unrendered(u.Subject, err)
		if u.holds.others || !u.holds.known {
			variables.addTo(u, &t.Output.Secrets.Detector, nil)
		}
		return nil
	}
	var others []*unstructured.Unstructured
	u.holds.known, u.holds.objects = true, inventory(u.Object).objects
	installs := slices.ContainsFunc(objects, func(obj *unstructured.Unstructured) bool { return obj.GetName() == "kustomizations."+kustomizeGroup })
	for _, obj := range objects {
		if u.holds.add(obj.GroupVersionKind().GroupKind(), installs && obj.GetLabels()[partOfLabel] == "flux") {
			others = append(others, obj)
		}
		if t.Catalog.Live() {
			continue
		}
		if err := t.adopt(u, obj.DeepCopy(), variables); err != nil {
			return err
		}
	}
	if len(others) > 0 {
		variables.addTo(u, &t.Output.Secrets.Detector, others)
	}
	return nil
}

func (t *translator) render(ctx context.Context, u *unit, src *source) ([]*unstructured.Unstructured, error) {
	tree, err := t.Repositories.Open(ctx, src.object)
	if err != nil {
		return nil, err
	}
	found, err := scan(tree, u.spec.Path, src.ignore)
	if err != nil {
		return nil, err
	}
	u.spec.Exclude = found.excluded
	if found.hidden != "" {
		u.Lose("path", importer.Blocking("Nave reads no name that starts with a dot, as in "+found.hidden))
	}
	return t.Repositories.Render(ctx, src.object, u.spec.Template)
}

// adopt gives the Catalog an object that a Kustomization applies, as it would be on the cluster.
func (t *translator) adopt(u *unit, obj *unstructured.Unstructured, v variables) error {
	if t.Catalog.Owns(obj.GroupVersionKind().GroupKind()) || obj.GetKind() == "ConfigMap" {
		if err := v.substitute(obj); err != nil && obj.GetKind() != "ConfigMap" {
			t.Report.Subject(obj).Drop("", err.Error())
			return nil
		} else if err != nil {
			return nil //nolint:nilerr // Whoever needs the ConfigMap reports it as missing.
		}
	}
	err := t.Catalog.Add(obj, "default")
	t.parents[importer.RefOf(obj)] = u
	return err
}

// commonMetadata returns the patch that labels and annotates each object, but no Pod template.
func (t *translator) commonMetadata(u *unit) []v1alpha1.Patch {
	metadata := map[string]any{"name": "any"}
	for _, key := range []string{"labels", "annotations"} {
		if entries := importer.Read[map[string]string](u.Spec.At("commonMetadata." + key)); len(entries) > 0 {
			metadata[key] = entries
		}
	}
	if len(metadata) == 1 {
		return nil
	}
	text, _ := yaml.Marshal(map[string]any{"apiVersion": "v1", "kind": "Any", "metadata": metadata}) // It holds only strings.
	if t.Output.Secrets.Text(string(text)) {
		u.Lose("commonMetadata", importer.Blocking("it may hold a secret, and is left out"))
		return nil
	}
	return []v1alpha1.Patch{{Patch: string(text), Target: &v1alpha1.Selector{Kind: ".*"}}}
}

func ignoreRules(u *unit, f importer.Field) []v1alpha1.IgnoreRule {
	rules := slices.DeleteFunc(importer.Read[[]v1alpha1.IgnoreRule](f), func(rule v1alpha1.IgnoreRule) bool {
		whole := slices.Contains(rule.Paths, "")
		if whole {
			u.Lose(f.Path(), importer.Blocking("a rule for a whole object is left out; give that object nave.dev/drift: ignore"))
		}
		return whole
	})
	if len(rules) > 0 {
		u.Lose(f.Path(), importer.Minor("a commit does not change an ignored field either"))
	}
	return rules
}
