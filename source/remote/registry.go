package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	orascontent "oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	oras "oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/nave-gitops/nave/source/internal/httpclient"
	"github.com/nave-gitops/nave/source/internal/message"
)

// Helm's media types. Its package for them would bring in its whole client.
const (
	chartConfigType      = "application/vnd.cncf.helm.config.v1+json"
	chartLayerType       = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
	legacyChartLayerType = "application/tar+gzip"
)

const (
	maxManifestBytes = 4 << 20
	maxIndexEntries  = 32
	maxTagPages      = 1000
	maxVersions      = 100_000
)

var (
	// ErrNotFound reports a repository, a tag or a digest that a registry lacks.
	ErrNotFound = errors.New("not found (HTTP 404)")
	errNoChart  = errors.New("the artifact is not a Helm chart")
)

// A registry is one repository of an OCI registry, for one download.
type registry struct {
	*oras.Repository
	hasCredentials bool
	responses      *responseRecorder
}

// A responseRecorder keeps the last response's Retry-After, which the library's errors lack.
type responseRecorder struct {
	next       http.RoundTripper
	retryAfter time.Duration
}

func (r *responseRecorder) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := r.next.RoundTrip(request)
	if err == nil {
		r.retryAfter = httpclient.NewStatusError(response).RetryAfter
	}
	return response, err
}

// registry opens the repository at a, whose path may end in a tag.
func (t *transfer) registry(a address, s httpclient.Secret) (*registry, error) {
	repository, err := oras.NewRepository(a.url.Host + "/" + strings.TrimPrefix(a.url.Path, "/"))
	if err != nil || a.url.User != nil || a.url.RawQuery != "" {
		return nil, errors.New("the address must have the form oci://host/path, in lower case")
	}
	credential, err := registryCredential(s, a)
	if err != nil {
		return nil, err
	}
	repository.PlainHTTP = s.Line("plainHTTP") == "true" || a.Loopback() && !hasTLS(s) && !s.HasAny("plainHTTP")
	server := &url.URL{Scheme: "https", Host: repository.Reference.Host()}
	if repository.PlainHTTP {
		server.Scheme = "http"
	}
	client, err := t.client(server, s)
	if err != nil {
		return nil, err
	}
	responses := &responseRecorder{next: client.Transport}
	client.Transport = responses
	repository.TagListMaxPages = maxTagPages
	// The password also goes to the token service that the registry names. That
	// gives nothing away, as the registry could ask for the password itself.
	repository.Client = &auth.Client{
		Client:     client,
		Header:     http.Header{"User-Agent": {userAgent}},
		Credential: auth.StaticCredential(server.Host, credential),
		Cache:      auth.NewCache(),
		// The policy decides. The library's own check would look up any name first.
		BlockedRealmPrefixes: []netip.Prefix{},
	}
	return &registry{repository, credential != auth.EmptyCredential, responses}, nil
}

// versions returns the tags that are versions, spelt as versions.
func (r *registry) versions(ctx context.Context) ([]string, error) {
	var versions []string
	err := r.Tags(ctx, "", func(tags []string) error {
		for _, tag := range tags {
			if version := strings.ReplaceAll(tag, "_", "+"); isVersion(version) {
				versions = append(versions, version)
			}
		}
		if len(versions) > maxVersions {
			return httpclient.Permanentf("it has more than %d versions", maxVersions)
		}
		return nil
	})
	if err != nil {
		return nil, r.explain(err)
	}
	return versions, nil
}

// pull returns the chart that the address's tag names.
func (r *registry) pull(ctx context.Context, most limit, want digests) ([]byte, error) {
	archive, way, err := r.findArchive(ctx, r.Reference.ReferenceOrDefault(), true)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(most.check(archive.Size), want.check(way...)); err != nil {
		return nil, err
	}
	return r.blob(ctx, archive, most)
}

func (r *registry) blob(ctx context.Context, layer ocispec.Descriptor, most limit) ([]byte, error) {
	body, err := r.Blobs().Fetch(ctx, layer)
	if err != nil {
		return nil, r.explain(err)
	}
	defer body.Close()
	return r.read(body, layer, most)
}

// manifestOrIndex has the fields of both.
type manifestOrIndex struct {
	ocispec.Manifest
	Manifests []ocispec.Descriptor `json:"manifests"`
}

// manifest returns an empty one for content that is neither.
func (r *registry) manifest(ctx context.Context, reference string) (ocispec.Descriptor, manifestOrIndex, error) {
	var manifest manifestOrIndex
	descriptor, body, err := r.FetchReference(ctx, reference)
	if err != nil {
		return descriptor, manifest, r.explain(err)
	}
	defer body.Close()
	data, err := r.read(body, descriptor, limit{maxManifestBytes, "the limit for a manifest"})
	if err == nil && json.Unmarshal(data, &manifest) != nil {
		manifest = manifestOrIndex{}
	}
	return descriptor, manifest, err
}

// findArchive returns a chart's layer, and the digests on the way from reference to it. An
// image index leads to the first chart that it lists, beside which it may have images or signatures.
func (r *registry) findArchive(
	ctx context.Context, reference string, mayBeIndex bool,
) (none ocispec.Descriptor, way []digest.Digest, _ error) {
	descriptor, manifest, err := r.manifest(ctx, reference)
	if err != nil {
		return none, nil, err
	}
	for _, layer := range manifest.Layers {
		isArchive := layer.MediaType == chartLayerType || layer.MediaType == legacyChartLayerType
		if isArchive && manifest.Config.MediaType == chartConfigType && layer.Digest.Validate() == nil {
			return layer, []digest.Digest{descriptor.Digest, layer.Digest}, nil
		}
	}
	entries := slices.DeleteFunc(manifest.Manifests, func(entry ocispec.Descriptor) bool {
		return !mayBeIndex || entry.Digest.Validate() != nil || cmp.Or(entry.ArtifactType, chartConfigType) != chartConfigType
	})
	for _, entry := range entries[:min(len(entries), maxIndexEntries)] {
		if layer, rest, err := r.findArchive(ctx, entry.Digest.String(), false); !errors.Is(err, errNoChart) {
			return layer, append([]digest.Digest{descriptor.Digest}, rest...), err
		}
	}
	return none, nil, errNoChart
}

// read returns what descriptor describes, with its size and digest verified.
func (r *registry) read(body io.Reader, descriptor ocispec.Descriptor, most limit) ([]byte, error) {
	if err := most.check(descriptor.Size); err != nil {
		return nil, err
	}
	data, err := orascontent.ReadAll(body, descriptor)
	if err != nil {
		return nil, readError(err, descriptor)
	}
	return data, nil
}

func readError(err error, descriptor ocispec.Descriptor) error {
	if errors.Is(err, orascontent.ErrMismatchedDigest) || errors.Is(err, orascontent.ErrTrailingData) {
		return fmt.Errorf("the registry's content does not have its digest, %s", descriptor.Digest)
	}
	return httpclient.Cause(err)
}

// explain rewords the library's errors, which quote URLs and bodies.
func (r *registry) explain(err error) error {
	response, answered := errors.AsType[*errcode.ErrorResponse](err)
	switch {
	case errors.Is(err, errdef.ErrNotFound), answered && response.StatusCode == http.StatusNotFound:
		return ErrNotFound
	case answered:
		return &httpclient.StatusError{
			Host: message.Clip(response.URL.Host), Code: response.StatusCode,
			SentCredentials: r.hasCredentials, RetryAfter: r.responses.retryAfter,
		}
	case errors.Is(err, auth.ErrBasicCredentialNotFound):
		return &httpclient.StatusError{Host: r.Reference.Host(), Code: http.StatusUnauthorized}
	case errors.Is(err, http.ErrSchemeMismatch):
		return errors.New(`the registry speaks plain HTTP; to accept that, set the Secret's plainHTTP to "true"`)
	case httpclient.IsTransportError(err):
		return httpclient.Cause(err)
	}
	return fmt.Errorf("the registry's answer cannot be used: %s", message.WithoutQuotes(err.Error()))
}
