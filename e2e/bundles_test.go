package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
	"github.com/nave-gitops/nave/source/bundle"
)

func TestLargeRendersShareTheirChunksForAsLongAsOneNeedsThem(t *testing.T) {
	f := harness.Shared(t)
	files := harness.Files{}
	for i := range byte(3) {
		noise := make([]byte, 200_000)
		_, _ = rand.NewChaCha8([32]byte{i}).Read(noise) // It cannot fail.
		files[fmt.Sprint(i, ".yaml")] = manifest.ConfigMap(fmt.Sprint("noise-", i), "noise", fmt.Sprintf("x%x", noise))
	}
	app := f.NewApp(files)
	app.WaitReady()
	first := app.Bundles()

	// The hub keeps five releases, so the first two go.
	for i := range 6 {
		app.Push(tinted(fmt.Sprint("shade-", i)))
		app.WaitReady()
	}
	for _, spoke := range f.Spokes {
		app.Object(spoke, "ConfigMap", "settings").WaitValue("data.colour", "shade-5")
	}
	var stored []v1alpha1.Bundle
	exactlyWhatIsNeeded := func() error {
		stored = app.Bundles()
		names, needed := sets.New[string](), sets.New[string]()
		for _, release := range app.Releases() {
			needed.Insert(release.Spec.Renders[0].Bundle)
		}
		for _, part := range stored {
			for i := 1; needed.Has(part.Name) && i < int(part.Spec.Parts); i++ {
				needed.Insert(bundle.PartName(part.Name, part.Spec, i))
			}
			names.Insert(part.Name)
		}
		if !names.Equal(needed) {
			return fmt.Errorf("the hub has the Bundles %q, and needs %q", sets.List(names), sets.List(needed))
		}
		return nil
	}
	f.Eventually(exactlyWhatIsNeeded)
	shared := slices.DeleteFunc(first, func(old v1alpha1.Bundle) bool {
		return !slices.ContainsFunc(stored, func(part v1alpha1.Bundle) bool { return part.UID == old.UID })
	})
	if len(shared) < 2 {
		t.Fatalf("only %d chunks of the first render are still in use", len(shared))
	}

	t.Log("A chunk that somebody deletes is stored again.")
	f.Hub.Kubectl("delete", "bundle", shared[0].Name, "-n", shared[0].Namespace)
	f.Eventually(exactlyWhatIsNeeded)
}
