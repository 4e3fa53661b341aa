package main

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/bundle"
)

// newBundle stores some ConfigMaps as the Bundle of a release of newGatedFleet.
func newBundle(t *testing.T, namespace string, release, count int) {
	t.Helper()
	var objects []*unstructured.Unstructured
	for i := range count {
		objects = append(objects, &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": fmt.Sprint("map-", i)},
		}})
	}
	text, err := bundle.Content{Objects: objects}.Text()
	if err != nil {
		t.Fatal(err)
	}
	parts, err := bundle.Encode(text)
	must(t, err)
	create(t, &v1alpha1.Bundle{ObjectMeta: named(namespace, fmt.Sprint("bundle-", release)), Spec: parts[0]})
}

func TestRollbackAsksOnATerminalIfItDeletesMuch(t *testing.T) {
	rollBack := func(namespace, answer string) *invocation {
		person, program := newTerminal(t)
		_, err := person.WriteString(answer)
		must(t, err)
		return startReading(t, program, "rollback", "shop", "-n", namespace, "--wait=false")
	}
	rollback := v1alpha1.InterventionSpec{Action: v1alpha1.ActionRollback, Author: "admin", From: "shop-2"}

	ns, _ := newGatedFleet(t)
	rollBack(ns, "\n").fails(1, "nothing was rolled back").warns("is not known")
	newBundle(t, ns, 1, 1)
	newBundle(t, ns, 2, 3)
	rollBack(ns, "\n").fails(1, "nothing was rolled back").warns("deletes ConfigMap default/map-1, ConfigMap default/map-2", "more than 50%")
	expectSpecs(t, ns)
	rollBack(ns, "y\n").succeeds("held back")
	expectSpecs(t, ns, rollback)
	nave(t, "rollback", "shop", "-n", ns, "--wait=false").succeeds("held back").warns("deletes ConfigMap default/map-1")
}

func TestRollbackDoesNotAskIfItDeletesLittle(t *testing.T) {
	ns, _ := newGatedFleet(t)
	newBundle(t, ns, 1, 2)
	newBundle(t, ns, 2, 3)
	_, program := newTerminal(t)
	startReading(t, program, "rollback", "shop", "-n", ns, "--wait=false").succeeds("held back").omits("[y/N]")
}
