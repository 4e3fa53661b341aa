package harness

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// Sample is a folder of objects that an earlier version of Nave stored, as its API servers returned them.
type Sample struct {
	dir string
	f   *Fleet
	// age is added to every time in the sample, so that no test depends on today's date.
	age time.Duration
	// bound maps UIDs and placeholders in the sample to what they are in the new clusters.
	bound map[string]string
}

// OpenSample returns the sample in dir, which was captured at the given time.
func (f *Fleet) OpenSample(dir string, captured time.Time) *Sample {
	f.t.Helper()
	f.mustOwn("load a sample")
	return &Sample{dir: dir, f: f, age: time.Since(captured), bound: map[string]string{}}
}

// Bind replaces a placeholder in all that is loaded from now on.
func (s *Sample) Bind(placeholder, value string) { s.bound[placeholder] = value }

// Load creates the objects of a file in their order, with their statuses, generations and
// field managers. Later objects get the new UIDs of earlier ones in place of the old.
// An object that the cluster has already only lends its UID.
func (s *Sample) Load(c *Cluster, file string) (loaded Objects) {
	s.f.t.Helper()
	for document := range strings.SplitSeq(string(s.read(file)), "\n---\n") {
		stored := &unstructured.Unstructured{}
		s.f.must(yaml.Unmarshal([]byte(s.rebind(document)), stored))
		live := c.Object(stored.GetKind(), stored.GetNamespace(), stored.GetName())
		if !live.Exists() {
			s.create(c, stored)
			loaded = append(loaded, live)
		}
		s.Bind(string(stored.GetUID()), string(live.UID()))
	}
	return loaded
}

func (s *Sample) read(file string) []byte {
	s.f.t.Helper()
	text, err := os.ReadFile(filepath.Join(s.dir, file))
	s.f.must(err)
	return text
}

// timestamp matches a time up to its seconds, which leaves any fraction and the zone as they are.
var timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d`)

const timestampLayout = "2006-01-02T15:04:05"

func (s *Sample) rebind(text string) string {
	s.f.t.Helper()
	for _, old := range slices.Sorted(maps.Keys(s.bound)) {
		text = strings.ReplaceAll(text, old, s.bound[old])
	}
	return timestamp.ReplaceAllStringFunc(text, func(old string) string {
		at, err := time.Parse(timestampLayout, old)
		s.f.must(err)
		return at.Add(s.age).Format(timestampLayout)
	})
}

// strict fails a write with a field that today's CRDs would drop.
var strict = client.FieldValidation("Strict")

func (s *Sample) create(c *Cluster, stored *unstructured.Unstructured) {
	s.f.t.Helper()
	s.f.must(packInventory(stored))
	live := stored.DeepCopy()
	live.SetUID("")
	if field, ok := generationFields[stored.GetKind()]; ok && stored.GetGeneration() > 1 {
		s.createAtGeneration(c, live, field)
	} else {
		s.f.must(c.Client.Create(s.f.ctx, live, strict))
	}
	if status, ok := stored.Object["status"]; ok {
		live.Object["status"] = status
		s.f.must(c.Client.Status().Update(s.f.ctx, live, strict))
	}
	if managers := stored.GetManagedFields(); len(managers) > 0 {
		// The creation made every field the test's. A write that changes no field may replace the managers.
		patch, err := json.Marshal([]map[string]any{{"op": "replace", "path": "/metadata/managedFields", "value": managers}})
		s.f.must(err)
		s.f.must(c.Client.Patch(s.f.ctx, live, client.RawPatch(types.JSONPatchType, patch)))
		ours := func(e metav1.ManagedFieldsEntry) bool { return e.Manager == Manager }
		if slices.ContainsFunc(live.GetManagedFields(), ours) {
			s.f.t.Fatalf("%s %s did not get its field managers back", live.GetKind(), live.GetName())
		}
	}
}

// generationFields names a free text in the spec of each kind whose generation Nave records.
var generationFields = map[string]string{"Sync": "path", "SyncTarget": "suspended"}

// createAtGeneration changes a field until the API server has counted up to the object's
// generation, which no client can set. The last change gives the object its own spec.
func (s *Sample) createAtGeneration(c *Cluster, obj *unstructured.Unstructured, field string) {
	s.f.t.Helper()
	generation, spec := obj.GetGeneration(), obj.DeepCopy().Object["spec"]
	s.f.must(unstructured.SetNestedField(obj.Object, "generation-1", "spec", field))
	s.f.must(c.Client.Create(s.f.ctx, obj, strict))
	for next := int64(2); next < generation; next++ {
		s.f.must(unstructured.SetNestedField(obj.Object, fmt.Sprint("generation-", next), "spec", field))
		s.f.must(c.Client.Update(s.f.ctx, obj, strict))
	}
	obj.Object["spec"] = spec
	// Nave takes a departure that is older than its SyncTarget for a restore, and holds it for that reason.
	if _, leaving, _ := unstructured.NestedString(obj.Object, "spec", "leaving", "since"); leaving {
		created := obj.GetCreationTimestamp().UTC().Format(time.RFC3339)
		s.f.must(unstructured.SetNestedField(obj.Object, created, "spec", "leaving", "since"))
	}
	s.f.must(c.Client.Update(s.f.ctx, obj, strict))
}

// packInventory compresses an inventory, which a sample holds as text so that people can read it.
func packInventory(secret *unstructured.Unstructured) error {
	plain, found, err := unstructured.NestedString(secret.Object, "stringData", "inventory")
	if !found {
		return err
	}
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err = io.WriteString(w, plain)
	if err := errors.Join(err, w.Close()); err != nil {
		return err
	}
	unstructured.RemoveNestedField(secret.Object, "stringData", "inventory")
	encoded := base64.StdEncoding.EncodeToString(packed.Bytes())
	return unstructured.SetNestedField(secret.Object, encoded, "data", "inventory")
}
