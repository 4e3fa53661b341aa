// Package marks reads the annotations and labels with which people protect an
// object from a delivery tool. Those meant for other tools count like Nave's, so
// that a move to Nave takes no protection away.
package marks

import (
	"slices"
	"strings"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// Marks say what an object is protected from. Each field is empty, or holds the
// mark that asks for it, in the form "KEY: VALUE".
type Marks struct {
	// Keep forbids deleting the object, and Confirm makes that wait for a person.
	Keep, Confirm string
	// Skip forbids every write.
	Skip string
	// CreateOnly forbids changing the object once it exists.
	CreateOnly string
	// IgnoreDrift leaves changes by others in place, and Merge leaves the fields that they add.
	IgnoreDrift, Merge string
}

const (
	fluxPrune     = "kustomize.toolkit.fluxcd.io/prune"
	fluxReconcile = "kustomize.toolkit.fluxcd.io/reconcile"
	fluxApply     = "kustomize.toolkit.fluxcd.io/ssa"
	fluxDrift     = "helm.toolkit.fluxcd.io/driftDetection"
	argoOptions   = "argocd.argoproj.io/sync-options"
	argoHook      = "argocd.argoproj.io/hook"
	helmPolicy    = "helm.sh/resource-policy"
	helmHook      = "helm.sh/hook"
	kptRemove     = "cli-utils.sigs.k8s.io/on-remove"
	kptDeletion   = "client.lifecycle.config.k8s.io/deletion"
	kptMutation   = "client.lifecycle.config.k8s.io/mutation"
	kappDelete    = "kapp.k14s.io/delete-strategy"
	kappUpdate    = "kapp.k14s.io/update-strategy"
)

type mark struct{ key, value string }

var (
	skip = []mark{{fluxReconcile, "disabled"}, {fluxApply, "Ignore"}, {argoHook, "Skip"}}
	keep = slices.Concat([]mark{
		{v1alpha1.PruneAnnotation, "keep"}, {fluxPrune, "disabled"}, {argoOptions, "Prune=false"}, {argoOptions, "Delete=false"},
		{helmPolicy, "keep"}, {kptRemove, "keep"}, {kptDeletion, "detach"}, {kappDelete, "orphan"},
	}, skip)
	confirm     = []mark{{argoOptions, "Prune=confirm"}, {argoOptions, "Delete=confirm"}}
	createOnly  = []mark{{fluxApply, "IfNotPresent"}, {kptMutation, "ignore"}, {kappUpdate, "skip"}}
	ignoreDrift = []mark{{v1alpha1.DriftAnnotation, "ignore"}, {fluxDrift, "disabled"}}
	merge       = []mark{{fluxApply, "Merge"}}
)

// Keys returns the names of the annotations and labels that can protect an object.
func Keys() []string {
	var keys []string
	for _, m := range slices.Concat(keep, confirm, createOnly, ignoreDrift, merge) {
		keys = append(keys, m.key)
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// Metadata is the part of an object that holds marks.
type Metadata interface {
	GetAnnotations() map[string]string
	GetLabels() map[string]string
}

// Of returns the marks on an object.
func Of(obj Metadata) Marks {
	annotations, labels := obj.GetAnnotations(), obj.GetLabels()
	first := func(marks []mark) string {
		for _, m := range marks {
			if lists(annotations[m.key], m.value) || lists(labels[m.key], m.value) {
				return m.key + ": " + m.value
			}
		}
		return ""
	}
	return Marks{
		Keep: first(keep), Confirm: first(confirm), Skip: first(skip),
		CreateOnly: first(createOnly), IgnoreDrift: first(ignoreDrift), Merge: first(merge),
	}
}

// Key returns the annotation or label of a field of Marks.
func Key(mark string) string {
	key, _, _ := strings.Cut(mark, ": ")
	return key
}

// lists reports whether a comma-separated list has an item, whatever its case and spacing.
func lists(list, item string) bool {
	return list != "" && slices.Contains(items(list), strings.ToLower(item))
}

func items(list string) []string {
	return strings.Split(strings.ToLower(strings.Join(strings.Fields(list), "")), ",")
}
