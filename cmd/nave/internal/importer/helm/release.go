package helm

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/importer"
	"github.com/nave-gitops/nave/source/render/manifest"
)

// maxRelease bounds what a Secret of 1 MiB may unpack to.
const maxRelease = 64 << 20

// A Release is what the import needs of a revision.
type Release struct {
	Chart struct {
		Metadata struct{ Name, Version string }
	}
	Namespace string
	Config    importer.Values
	Manifest  string
	Hooks     []struct{ Manifest string }
}

// Decode reads a release's Secret. Its error quotes nothing.
func Decode(data map[string][]byte) (release Release, _ error) {
	unpacked, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(data["release"])))
	if err == nil {
		decoder := json.NewDecoder(io.LimitReader(unpacked, maxRelease))
		decoder.UseNumber()
		err = decoder.Decode(&release)
	}
	if err != nil {
		return release, errors.New("its Secret is damaged, or unpacks to more than 64 MiB")
	}
	return release, nil
}

// Secrets returns the values of the Secrets that the release has rendered.
func (r Release) Secrets() []string {
	objects := parse(r.Manifest)
	for _, hook := range r.Hooks {
		objects = append(objects, parse(hook.Manifest)...)
	}
	return importer.SecretValues(objects)
}

// Objects returns those of the release, but for its hooks. They have no namespace, since a
// manifest may give one to an object that has none.
func (r Release) Objects() []v1alpha1.ObjectRef {
	all := r.placedObjects()
	for i := range all {
		all[i].Namespace = ""
	}
	return all
}

// placedObjects is Objects with the namespace that Helm applies each in.
func (r Release) placedObjects() (all []v1alpha1.ObjectRef) {
	for _, obj := range parse(r.Manifest) {
		namespace := cmp.Or(obj.GetNamespace(), r.Namespace)
		all = append(all, v1alpha1.ObjectRef{Group: obj.GroupVersionKind().Group, Kind: obj.GetKind(), Namespace: namespace, Name: obj.GetName()})
	}
	return all
}

func parse(text string) (objects []*unstructured.Unstructured) {
	for _, document := range manifest.Split([]byte(text)) {
		objects = append(objects, manifest.ParseLenient(document)...)
	}
	return objects
}
