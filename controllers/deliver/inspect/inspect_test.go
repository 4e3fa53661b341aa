package inspect

import (
	"encoding/json"
	"os"
	"slices"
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
		for i, mark := range slices.Backward(chain) {
			pod = &member{uid: string(rune('a' + i)), mark: mark, owner: owner}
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
		obj := parse(t, manifest)
		got := manifestOf(obj, ref{Kind: obj.GetKind()})
		if text := got.Text + got.Missing; strings.Contains(text, "hunter2") || !strings.Contains(text, shown) {
			t.Errorf("%s is shown as:\n%s", manifest, text)
		}
	}
}

func parse(t *testing.T, manifest string) *unstructured.Unstructured {
	t.Helper()
	obj := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(manifest), &obj.Object); err != nil {
		t.Fatal(err)
	}
	return obj
}

func TestADependentShowsNoTextThatItsOwnerHasLost(t *testing.T) {
	owner := parse(t, `{kind: CronJob, spec: {template: {args: [--verbose], env: [{name: MODE, value: quick}]}}}`)
	job := parse(t, `{kind: Job, metadata: {annotations: {a: hunter2}}, spec: {template: {image: "backup:1", command: [hunter2],
		args: [--verbose, --password=hunter2], env: [{name: MODE, value: quick}, {name: TOKEN, value: hunter2}]}}}`)
	hideUnlessIn(job.Object, owner.Object)
	text := manifestOf(job, ref{Kind: "Job"}).Text
	for word, shown := range map[string]bool{"hunter2": false, "--verbose": true, "quick": true, "TOKEN": true, "backup:1": true} {
		if strings.Contains(text, word) != shown {
			t.Errorf("%s is shown: %t, in:\n%s", word, !shown, text)
		}
	}
}

func TestWhatMayQuoteASecretValueIsWithheld(t *testing.T) {
	for annotations, withheld := range map[string]bool{
		`{}`:                           false,
		`{nave.dev/decrypted: "true"}`: true,
		`{nave.dev/generated: '["/spec/template/spec/containers/0/args/0"]'}`:      true,
		`{nave.dev/generated: '["/spec/template/metadata/annotations/checksum"]'}`: false,
		`{nave.dev/generated: spoiled}`:                                            true,
	} {
		l := lineage{{message: "hunter2"}, memberOf(parse(t, `{apiVersion: apps/v1, kind: Deployment, metadata: {annotations: `+annotations+`}}`))}
		if got := l.message(); (got != "hunter2") != withheld {
			t.Errorf("under %s the message is %q", annotations, got)
		}
	}
}

func TestADifferenceShowsThatASecretsAnnotationChangesButNotHow(t *testing.T) {
	before := parse(t, `{apiVersion: v1, kind: Secret, metadata: {annotations: {copy: hunter2, gone: hunter2}}}`)
	after := parse(t, `{apiVersion: v1, kind: Secret, metadata: {annotations: {copy: hunter3, new: hunter3}}}`)
	got := compareManifests(before.Object, after.Object)
	if strings.Contains(got.Diff+got.Summary, "hunter") || !strings.Contains(got.Diff, "copy: (hidden, and different)") || after.GetAnnotations()["copy"] != "hunter3" {
		t.Errorf("got %+v", got)
	}
}
