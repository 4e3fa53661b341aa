package parity

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/e2e/internal/harness"
)

const releaseName = "parity"

// findHelm returns the program that HELM names, or else the one that make installs.
func findHelm(t *testing.T) string {
	t.Helper()
	if program := os.Getenv("HELM"); program != "" {
		return program
	}
	cache, err := os.UserCacheDir()
	must(t, err)
	version := harness.Run(t, "go", "list", "-m", "-f", "{{.Version}}", "helm.sh/helm/v4").OK().Stdout
	program := filepath.Join(cache, "nave", "tools", "helm-"+strings.TrimSpace(version), "helm")
	if _, err := os.Stat(program); err != nil {
		t.Fatalf("%v: run make parity once, or set HELM", err)
	}
	return program
}

// helm is the reference for charts.
type helm struct {
	program, repo string
	cluster       *cluster
	// rendered holds the hooks and other objects of the latest revision.
	rendered []*unstructured.Unstructured
	// crds holds what was in crds/ on installation.
	crds []*unstructured.Unstructured
}

func (h *helm) run(args ...string) harness.Result {
	c := h.cluster
	c.t.Helper()
	return harness.Run(c.t, h.program, append(args, "--kubeconfig", c.KubeconfigPath(), "--namespace", c.namespace)...).OK()
}

func (h *helm) runOnChart(command string, flags ...string) harness.Result {
	h.cluster.t.Helper()
	return h.run(append([]string{
		command, releaseName, filepath.Join(h.repo, entryDir), "--server-side=false", "--timeout=90s",
		"--values", filepath.Join(h.repo, valuesFile), "--values", filepath.Join(h.repo, changedFile),
	}, flags...)...)
}

// revise runs install or upgrade, and returns the objects of the revision.
func (h *helm) revise(command string, flags ...string) []*unstructured.Unstructured {
	h.cluster.t.Helper()
	var revision struct {
		Manifest string
		Hooks    []struct{ Manifest string }
	}
	h.runOnChart(command, append(flags, "--output=json")...).JSON(&revision)
	documents := []string{revision.Manifest}
	for _, hook := range revision.Hooks {
		documents = append(documents, hook.Manifest)
	}
	return parseManifests(h.cluster.t, strings.Join(documents, "\n---\n"))
}

func (h *helm) preview(s step) []*unstructured.Unstructured {
	c := h.cluster
	c.t.Helper()
	switch s {
	case install:
		// A dry run on the server would refuse the custom resources of the chart's own CRDs.
		version, err := c.discovery.ServerVersion()
		must(c.t, err)
		return parseManifests(c.t, h.runOnChart("template", "--kube-version", version.GitVersion).Stdout)
	case upgrade:
		return h.revise("upgrade", "--dry-run=server")
	default:
		return h.rendered
	}
}

func (h *helm) perform(s step) {
	h.cluster.t.Helper()
	switch s {
	case install:
		h.crds = h.readCRDs()
		h.rendered = h.revise("install")
	case upgrade:
		h.updateCRDs()
		h.rendered = h.revise("upgrade")
	case removal:
		h.run("uninstall", releaseName, "--timeout=90s")
	}
}

func (h *helm) readCRDs() []*unstructured.Unstructured {
	h.cluster.t.Helper()
	return parseManifests(h.cluster.t, h.run("show", "crds", filepath.Join(h.repo, entryDir)).Stdout)
}

// updateCRDs does what Helm leaves to its user, and Nave does by itself.
func (h *helm) updateCRDs() {
	c := h.cluster
	c.t.Helper()
	for _, crd := range h.readCRDs() {
		i := slices.IndexFunc(h.crds, func(old *unstructured.Unstructured) bool { return old.GetName() == crd.GetName() })
		if i < 0 {
			c.KubectlWith(toYAML(c.t, crd.Object), "create", "--filename=-").OK()
		} else if !reflect.DeepEqual(h.crds[i], crd) {
			c.KubectlWith(toYAML(c.t, crd.Object), "replace", "--filename=-").OK()
		}
	}
}

func (h *helm) release() release {
	h.cluster.t.Helper()
	r := release{hooks: sets.New[objectID](), ordinary: sets.New[objectID]()}
	for _, obj := range h.rendered {
		id, served := h.cluster.locate(obj)
		if served && isHook(obj) {
			r.hooks.Insert(id)
		} else if served {
			r.ordinary.Insert(id)
		}
	}
	return r
}

func isHook(obj *unstructured.Unstructured) bool {
	_, found, _ := unstructured.NestedFieldNoCopy(obj.Object, "metadata", "annotations", "helm.sh/hook")
	return found
}
