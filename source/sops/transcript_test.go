package sops_test

import (
	"encoding/json"
	"errors"
	"reflect"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/source/sops"
)

func asItIs(err error) error { return err }

// transcribed returns what stands in for keys on the far side of JSON. It leaves the objects as they are.
func transcribed(t *testing.T, objects []*unstructured.Unstructured, keys *sops.Keys) sops.Transcript {
	t.Helper()
	copies := make([]*unstructured.Unstructured, len(objects))
	for i, obj := range objects {
		copies[i] = obj.DeepCopy()
	}
	made, _ := sops.Transcribe(t.Context(), copies, nil, keys, asItIs) // The transcript holds an outage too.
	encoded, err := json.Marshal(made)
	var transcript sops.Transcript
	if err := errors.Join(err, json.Unmarshal(encoded, &transcript)); err != nil {
		t.Fatal(err)
	}
	return transcript
}

func TestATranscriptOpensOnlyWhatItsRenderHolds(t *testing.T) {
	whole := fixtures(t, "encrypted", "resources: [several.yaml]")
	part := fixtures(t, "encrypted", "resources: [several.yaml]\npatches: [{patch: '{apiVersion: v1, kind: Secret, metadata: {name: one}, $patch: delete}'}]")
	keys := transcribed(t, part.mustRender(t), allKeys(t)).Keys()
	mustDecrypt(t, part.mustRender(t), keys)
	_, err := sops.Decrypt(t.Context(), whole.mustRender(t), keys)
	wantError(t, err, "Secret one", "has not decrypted it for this cluster")
}

func TestATranscriptOfFilesGivesTheirValues(t *testing.T) {
	values := [][]byte{[]byte(read(t, "encrypted/config.yaml"))}
	want, err := sops.Plaintexts(t.Context(), values, allKeys(t))
	if err != nil {
		t.Fatal(err)
	}
	transcript, err := sops.Transcribe(t.Context(), nil, append(values, []byte("only looks like ENC[AES256_GCM,")), allKeys(t), asItIs)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := sops.Plaintexts(t.Context(), values, transcript.Keys()); err != nil || len(want) == 0 || !reflect.DeepEqual(got, want) {
		t.Errorf("got %s and %v, want %s", got, err, want)
	}
}
