package charts

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/nave-gitops/nave/api/digest"
	"github.com/nave-gitops/nave/api/hook"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/apply/secretstore"
	"github.com/nave-gitops/nave/clusters"
	"github.com/nave-gitops/nave/source/render/answers"
)

const (
	recordKind secretstore.Kind = "render"
	// recordFormat is the version of the encoding: gzip of a JSON document.
	recordFormat   = 1
	maxRecordBytes = 256 << 20
)

// A record is a render as its cluster keeps it, with the answers that it was given.
type record struct {
	Format int `json:"format"`
	// Content and Origin are those of its order.
	Content v1alpha1.Objects `json:"content"`
	Origin  string           `json:"origin,omitempty"`
	// SecretValues is the digest of those that it was given. After a rollback, Content names others.
	SecretValues string `json:"secretValues,omitempty"`

	// Operations are what it stands for, and Digests what the charts gave, by the keys of their releases.
	// The empty key has the digest of all other objects.
	Operations map[string]hook.Operation `json:"operations,omitempty"`
	Digests    map[string]string         `json:"digests"`

	// UpgradeDigests are what they would have given at an upgrade, for an install that could tell.
	UpgradeDigests map[string]string `json:"upgradeDigests,omitempty"`
	// Unmarked says that objects may hold drawn or looked-up values in fields that they do not name.
	Unmarked bool `json:"unmarked,omitempty"`

	// Draws are all that the charts have made, and Sites those that this render has used.
	Draws answers.Draws `json:"draws,omitempty"`
	Sites []string      `json:"sites,omitempty"`
	Pins  pins          `json:"pins,omitempty"`

	// Questions lack their Draws. APIs is a digest of what the cluster served, but for what Defines covers.
	Questions   answers.Questions `json:"questions"`
	KubeVersion string            `json:"kubeVersion,omitempty"`
	APIs        string            `json:"apis,omitempty"`
	// Defines are the kinds that its own objects make the cluster serve. One without a name is a whole group.
	Defines []v1alpha1.GroupKind `json:"defines,omitempty"`

	// Objects is a list.
	Objects json.RawMessage `json:"objects"`
}

func (r *record) encode() ([]byte, error) {
	r.Format = recordFormat
	plain, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	return secretstore.Pack(plain, maxRecordBytes)
}

func decodeRecord(packed []byte) (*record, error) {
	plain, err := secretstore.Unpack(packed, maxRecordBytes)
	if err != nil {
		return nil, err
	}
	r := &record{}
	// The parser's own error can quote a password.
	switch err := json.Unmarshal(plain, r); {
	case r.Format > recordFormat:
		return nil, fmt.Errorf("this version of Nave cannot read format %d", r.Format)
	case err != nil, r.Format != recordFormat, slices.ContainsFunc(r.Draws.Sites(), r.isEmptyDraw):
		return nil, errDamaged
	}
	return r, nil
}

func (r *record) isEmptyDraw(site string) bool { return len(r.Draws[site].Values) == 0 }

var errDamaged = errors.New("it is damaged")

// objects returns a fresh copy.
func (r *record) objects() ([]*unstructured.Unstructured, error) {
	var contents []map[string]any
	if len(r.Objects) > 0 && utiljson.Unmarshal(r.Objects, &contents) != nil {
		return nil, errDamaged
	}
	objects := make([]*unstructured.Unstructured, len(contents))
	for i, content := range contents {
		objects[i] = &unstructured.Unstructured{Object: content}
	}
	return objects, nil
}

func (r *record) setObjects(objects []*unstructured.Unstructured) (err error) {
	contents := make([]map[string]any, len(objects))
	r.Defines = nil
	for i, obj := range objects {
		contents[i] = obj.Object
		if kind := obj.GetKind(); kind == "CustomResourceDefinition" || kind == "APIService" {
			group, _, _ := unstructured.NestedString(obj.Object, "spec", "group")
			defined, _, _ := unstructured.NestedString(obj.Object, "spec", "names", "kind")
			r.Defines = append(r.Defines, v1alpha1.GroupKind{Group: group, Kind: defined})
		}
	}
	r.Objects, err = json.Marshal(contents)
	return err
}

func (r *record) id() string { return "render-" + r.Content.ID() }

func (r *record) rendering() apply.Rendering {
	return apply.Rendering{ID: r.id(), Operations: r.Operations}
}

// isBegun reports whether the inventory still knows the releases. If it was lost, or a removal
// has come in between, to go on with these operations would run their hooks a second time.
func (r *record) isBegun(installed apply.Installed) bool {
	for key := range r.Operations {
		if release, known := installed.Releases[key]; !known || release.Operation.Kind == hook.Delete {
			return false
		}
	}
	return true
}

// holds reports whether the cluster would answer as it did. The APIs that the render itself brings do not
// count, or an install would be followed by an upgrade. Nor do those that fail to answer for the moment.
func (r *record) holds(kubeVersion string, served clusters.APIs) bool {
	for api, was := range r.Questions.APIs {
		if !r.defines(api) && !served.Failed(api) && served.Has(api) != was {
			return false
		}
	}
	return (!r.Questions.KubeVersion || kubeVersion == r.KubeVersion) &&
		(!r.Questions.AllAPIs || len(served.Unavailable) > 0 || r.APIs == r.digestOf(served))
}

func (r *record) digestOf(served clusters.APIs) string {
	return digest.Of(slices.DeleteFunc(slices.Clone(served.Served), r.defines))
}

// defines takes group/version or group/version/Kind.
func (r *record) defines(api string) bool {
	parts := strings.Split(api, "/")
	return slices.ContainsFunc(r.Defines, func(own v1alpha1.GroupKind) bool {
		return own.Group == parts[0] && (len(parts) < 3 || own.Kind == "" || own.Kind == parts[2])
	})
}
