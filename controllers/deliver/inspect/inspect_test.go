package inspect

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/nave-gitops/nave/apply/secretstore"
)

func TestSavedLogsOpenWhole(t *testing.T) {
	sample, err := os.ReadFile("testdata/logs-1.json")
	if err != nil {
		t.Fatal(err)
	}
	packed, err := secretstore.Pack(sample, MaxAnswerBytes)
	if err != nil {
		t.Fatal(err)
	}
	saved, err := decodeSaved(packed)
	if again, _ := json.Marshal(saved); err != nil || string(again) != strings.TrimSpace(string(sample)) {
		t.Errorf("got %s, and the error %v", again, err)
	}
}

func TestTheHighestMarkSaysWhoseAnObjectIs(t *testing.T) {
	// Each case has the marks of a Pod and of its owners, in that order.
	for marks, want := range map[string]int{
		"ours": 1, ",,ours": 3, ",ours,ours": 3, ",ours,": 2,
		",,": 0, ",,theirs": 0, ",ours,theirs": 0, "ours,,theirs": 0,
	} {
		f, chain := &family{mark: "ours", known: map[string]*member{}}, strings.Split(marks, ",")
		var owner *metav1.OwnerReference
		var pod *member
		for i := len(chain) - 1; i >= 0; i-- {
			pod = &member{uid: string(rune('a' + i)), mark: chain[i], owner: owner}
			f.known[pod.uid], owner = pod, &metav1.OwnerReference{UID: types.UID(pod.uid)}
		}
		if got := f.lineageOf(t.Context(), pod); len(got) != want {
			t.Errorf("%q: got a lineage of %d, want %d", marks, len(got), want)
		}
	}
}

func TestAManifestShowsNoSecretValue(t *testing.T) {
	for manifest, shown := range map[string]string{
		`{apiVersion: v1, kind: Secret, metadata: {annotations: {copy: hunter2}}, data: {password: hunter2}}`:                            "password: (hidden)",
		`{apiVersion: v1, kind: ConfigMap, metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: hunter2}}}`:        "kind: ConfigMap",
		`{apiVersion: v1, kind: ConfigMap, metadata: {annotations: {nave.dev/generated: '["/data/key"]'}}, data: {key: hunter2}}`:        "key: (generated)",
		`{apiVersion: v1, kind: Pod, metadata: {annotations: {nave.dev/generated: '["/spec/args/0"]'}}, spec: {args: [moved, hunter2]}}`: "a chart has generated",
		`{apiVersion: v1, kind: ConfigMap, metadata: {annotations: {nave.dev/generated: spoiled}}, data: {key: hunter2}}`:                "a chart has generated",
	} {
		obj := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(manifest), &obj.Object); err != nil {
			t.Fatal(err)
		}
		got := manifestOf(obj, ref{Kind: obj.GetKind()})
		if text := got.Text + got.Missing; strings.Contains(text, "hunter2") || !strings.Contains(text, shown) {
			t.Errorf("%s is shown as:\n%s", manifest, text)
		}
	}
}
