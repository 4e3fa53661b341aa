package e2e

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
	"github.com/nave-gitops/nave/e2e/internal/model/mistakes"
)

const (
	mistakesGroup = "mistakes.example.com"
	// runLabel is on every object of a run, so that one list finds them in whatever namespace they are.
	runLabel = mistakesGroup + "/run"
	// itemLabel stays the same when an object is renamed.
	itemLabel = mistakesGroup + "/item"
	// editionLabel tells apart generated objects, whose names the test does not know.
	editionLabel = mistakesGroup + "/edition"
	// keepLabel says to the test that an object has some tool's mark.
	keepLabel = mistakesGroup + "/kept"

	gizmoKind = "Gizmo." + mistakesGroup
	// handSetValue is "secret", as a Secret's data holds it.
	handSetValue = "c2VjcmV0"
)

var keepMarks = map[mistakes.Item]struct{ key, value string }{
	mistakes.KeptForNave: {v1alpha1.PruneAnnotation, "keep"},
	mistakes.KeptForHelm: {"helm.sh/resource-policy", "keep"},
	mistakes.KeptForFlux: {"kustomize.toolkit.fluxcd.io/prune", "disabled"},
	mistakes.KeptForArgo: {"argocd.argoproj.io/sync-options", "Prune=false"},
}

func installGizmos(f *harness.Fleet) {
	for _, spoke := range f.Spokes {
		spoke.Apply(gizmoCRD(mistakesGroup, "v1"))
		spoke.Object("CustomResourceDefinition", "", "gizmos."+mistakesGroup).
			WaitValue(`status.conditions[?(@.type=="Established")].status`, "True")
	}
}

// appName is the name of an app's Sync, and of its namespace on the spokes.
func (r *mistakesRun) appName(app int) string { return fmt.Sprintf("%s-app-%d", r.name, app) }

func itemID(app int, item mistakes.Item) string { return fmt.Sprintf("a%d-%s", app, item) }

func itemName(app int, item mistakes.Item, edition int) string {
	return fmt.Sprintf("%s-%d", itemID(app, item), edition)
}

// itemManifest returns the manifest of an item that is not generated.
func itemManifest(app int, item mistakes.Item, edition int) string {
	name := itemName(app, item, edition)
	text := manifest.ConfigMap(name, "key", "value")
	switch item {
	case mistakes.Namespace:
		// The Sync's targetNamespace renames it. It is alike in all apps, so that two Syncs can share it.
		return manifest.Namespace("any")
	case mistakes.Web, mistakes.API, mistakes.Worker, mistakes.Cache:
		text = manifest.Deployment(name, itemID(app, item)+":1")
	case mistakes.Claim:
		text = healthyClaim(name)
	case mistakes.Database, mistakes.Bucket:
		text = fmt.Sprintf("apiVersion: %s/v1\nkind: Gizmo\nmetadata: {name: %s}\n", mistakesGroup, name)
	case mistakes.Password:
		text = manifest.Secret(name, "user", "app")
	default:
	}
	if mark, kept := keepMarks[item]; kept {
		text = manifest.Labelled(manifest.Annotated(text, mark.key, mark.value), keepLabel, "yes")
	}
	return manifest.Labelled(text, itemLabel, itemID(app, item))
}

func generatorOf(id string, edition int) string {
	return fmt.Sprintf(`configMapGenerator:
- name: %[1]s
  literals: [key=%[2]d]
  options: {labels: {%[3]s: %[1]s, %[4]s: "%[2]d"}}
`, id, edition, itemLabel, editionLabel)
}

// healthyClaim has a class, and so counts as waiting for its first Pod.
func healthyClaim(name string) string { return prunableClaim(name) + "  storageClassName: lazy\n" }

func (r *mistakesRun) files(state mistakes.State) harness.Files {
	files := harness.Files{}
	for app := range mistakes.Apps {
		dir, generator := r.appName(app)+"/", ""
		var resources []string
		for i, line := range state.Apps[app].Git {
			switch item := mistakes.Items[i]; {
			case !line.Listed:
			case item == mistakes.Generated:
				generator = generatorOf(itemID(app, item), line.Edition)
			default:
				resources = append(resources, string(item)+".yaml")
				files[dir+string(item)+".yaml"] = itemManifest(app, item, line.Edition)
			}
		}
		labels := fmt.Sprintf("labels: [{pairs: {%s: %s}}]\n", runLabel, r.name)
		files[dir+"kustomization.yaml"] = manifest.Kustomization(resources...) + labels + generator
		debug := manifest.Labelled(manifest.Deployment(itemID(app, "debug"), "debug:1"), itemLabel, "debug")
		files[dir+"extras/debug.yaml"] = manifest.Labelled(debug, runLabel, r.name)
	}
	return files
}

// wanted returns the titles of the objects in an app's folder.
func (r *mistakesRun) wanted(app int, folder mistakes.Folder) (titles []string) {
	for i, line := range folder {
		switch item := mistakes.Items[i]; {
		case !line.Listed:
		case item == mistakes.Namespace:
			titles = append(titles, "/"+r.appName(app))
		default:
			titles = append(titles, r.appName(app)+"/"+itemName(app, item, line.Edition))
		}
	}
	return titles
}

func (r *mistakesRun) item(spoke *harness.Cluster, kind string, app int, item mistakes.Item) harness.Object {
	return spoke.Object(kind, r.appName(app), itemName(app, item, 0))
}

// createAdopted creates by hand the object that the second commit names.
func (r *mistakesRun) createAdopted(spoke *harness.Cluster, app int) {
	adopted := &corev1.ConfigMap{Data: map[string]string{"key": "value"}}
	adopted.Namespace, adopted.Name = r.appName(app), itemName(app, mistakes.Adopted, 0)
	r.must(spoke.Client.Create(r.f.Context(), adopted, client.FieldOwner("kubectl-create")))
}

// addWhatGitLacks does to an app what its operators and its users would, and
// returns the objects that thereby, or by adoption, have become irreplaceable.
func (r *mistakesRun) addWhatGitLacks(spoke *harness.Cluster, app int) harness.Objects {
	database, bucket := r.item(spoke, gizmoKind, app, mistakes.Database), r.item(spoke, gizmoKind, app, mistakes.Bucket)
	password, kept := r.item(spoke, "Secret", app, mistakes.Password), r.item(spoke, "ConfigMap", app, mistakes.KeptByHand)
	bucket.Patch("operator", `{metadata: {finalizers: [example.com/cloud]}}`)
	password.Patch("kubectl-patch", "data: {password: "+handSetValue+"}")
	kept.Patch("kubectl-annotate", "metadata: {annotations: {"+v1alpha1.PruneAnnotation+": keep}}")

	owner, claim := database.Get(), &unstructured.Unstructured{}
	r.must(yaml.Unmarshal([]byte(healthyClaim(owner.GetName()+"-data")), &claim.Object))
	claim.SetNamespace(r.appName(app))
	claim.SetLabels(map[string]string{runLabel: r.name})
	claim.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(owner, owner.GroupVersionKind())})
	r.must(spoke.Client.Create(r.f.Context(), claim, client.FieldOwner("operator")))
	return harness.Objects{database, bucket, password, kept, r.item(spoke, "ConfigMap", app, mistakes.Adopted)}
}
