package chartserver

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/google/go-containerregistry/pkg/registry"
)

const (
	manifestType = "application/vnd.oci.image.manifest.v1+json"
	indexType    = "application/vnd.oci.image.index.v1+json"
	configType   = "application/vnd.cncf.helm.config.v1+json"
	layerType    = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"

	tokenPath = "/token"
)

// Registry is a running OCI registry, which also accepts pushes.
type Registry struct {
	server
	backend http.Handler
	token   string
}

// StartRegistry starts an empty registry.
func StartRegistry(opts Options) *Registry {
	r := &Registry{backend: registry.New(registry.Logger(log.New(io.Discard, "", 0))), token: rand.Text()}
	r.start(opts, http.HandlerFunc(r.serve))
	return r
}

// URL is the oci address below which Publish puts each chart, by its name.
func (r *Registry) URL() string { return "oci://" + r.Host() + "/charts" }

type descriptor struct {
	MediaType string `json:"mediaType"`
	Digest    string `json:"digest"`
	Size      int    `json:"size"`
}

// Publish adds the chart that files make, or replaces that version, and returns
// its archive. The names are relative to the chart's folder, as Chart.yaml is.
func (r *Registry) Publish(files map[string]string) ([]byte, error) {
	chart, archive, err := pack(files)
	if err != nil {
		return nil, err
	}
	config, err := json.Marshal(chart)
	if err != nil {
		return nil, err
	}
	manifest := struct {
		SchemaVersion int           `json:"schemaVersion"`
		Config        descriptor    `json:"config"`
		Layers        [1]descriptor `json:"layers"`
	}{SchemaVersion: 2}
	repository := "/v2/charts/" + chart.Name
	if manifest.Config, err = r.upload(repository, configType, config); err != nil {
		return nil, err
	}
	if manifest.Layers[0], err = r.upload(repository, layerType, archive); err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(manifest)
	if err != nil {
		return nil, err
	}
	tag := repository + "/manifests/" + strings.ReplaceAll(chart.Version, "+", "_")
	if r.opts.ImageIndex {
		return archive, r.createIndex(repository, tag, []byte(`{"schemaVersion": 2, "layers": []}`), encoded)
	}
	return archive, r.create(http.MethodPut, tag, manifestType, encoded)
}

func (r *Registry) createIndex(repository, tag string, manifests ...[]byte) error {
	index := struct {
		SchemaVersion int          `json:"schemaVersion"`
		Manifests     []descriptor `json:"manifests"`
	}{SchemaVersion: 2}
	for _, manifest := range manifests {
		d := describe(manifestType, manifest)
		if err := r.create(http.MethodPut, repository+"/manifests/"+d.Digest, manifestType, manifest); err != nil {
			return err
		}
		index.Manifests = append(index.Manifests, d)
	}
	encoded, err := json.Marshal(index)
	if err != nil {
		return err
	}
	return r.create(http.MethodPut, tag, indexType, encoded)
}

func describe(mediaType string, content []byte) descriptor {
	return descriptor{mediaType, fmt.Sprintf("sha256:%x", sha256.Sum256(content)), len(content)}
}

func (r *Registry) upload(repository, mediaType string, blob []byte) (descriptor, error) {
	d := describe(mediaType, blob)
	return d, r.create(http.MethodPost, repository+"/blobs/uploads/?digest="+d.Digest, "application/octet-stream", blob)
}

// create goes straight to the storage, past the counts and the Middleware.
func (r *Registry) create(method, path, contentType string, body []byte) error {
	request := httptest.NewRequestWithContext(context.Background(), method, path, bytes.NewReader(body))
	request.Header.Set("Content-Type", contentType)
	response := httptest.NewRecorder()
	r.backend.ServeHTTP(response, request)
	if response.Code != http.StatusCreated {
		return fmt.Errorf("%s %s: HTTP %d: %s", method, path, response.Code, response.Body)
	}
	return nil
}

// serve follows the distribution specification's token flow, with one token for every scope.
func (r *Registry) serve(w http.ResponseWriter, request *http.Request) {
	tokens := r.opts.Password != "" && !r.opts.NoTokens
	switch {
	case request.URL.Path == tokenPath:
		if r.admit(w, request) {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"token": %q}`, r.token)
		}
	case tokens && request.Header.Get("Authorization") != "Bearer "+r.token:
		w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer realm=%q,service="chartserver"`, r.web.URL+tokenPath))
		http.Error(w, "token required", http.StatusUnauthorized)
	case tokens || r.admit(w, request):
		if request.Method == http.MethodGet && strings.Contains(request.URL.Path, "/blobs/") {
			r.downloads.Add(1)
		}
		r.backend.ServeHTTP(w, request)
	}
}
