package remote

import (
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	orascontent "oras.land/oras-go/v2/content"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/artifact"
	"github.com/nave-gitops/nave/source/egress"
	"github.com/nave-gitops/nave/source/internal/cosign"
	"github.com/nave-gitops/nave/source/internal/httpclient"
	"github.com/nave-gitops/nave/source/internal/message"
)

const (
	// unpackAnnotation marks the layer that oras makes of a folder.
	unpackAnnotation = "io.deis.oras.content.unpack"
	provenanceType   = "application/vnd.cncf.helm.chart.provenance.v1.prov"
	maxLayers        = 1000
)

// ErrInvalidSpec reports an address, a range or a Secret that cannot be used.
var ErrInvalidSpec = errors.New("invalid source")

func invalidSpec(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrInvalidSpec, err)
}

// IsUnauthorized reports whether a server wants other credentials, or is not trusted.
func IsUnauthorized(err error) bool {
	return httpclient.IsUnauthorized(err) || errors.Is(err, errNoLogin)
}

// IsTemporary reports an outage or a rate limit, which says nothing about the content.
func IsTemporary(err error) bool { return httpclient.IsTemporary(err) }

// A Pull says which artifact to get from a registry.
type Pull struct {
	// URL is the repository, as oci://host/path.
	URL string
	// Ref has at most one field set. None means the tag latest.
	Ref v1alpha1.OCIRef
	// Secret is the data of a Secret, or nil.
	Secret map[string][]byte
	// Keys, unless empty, refuse an artifact that none of them has signed, before any layer is downloaded.
	Keys   Keys
	Policy egress.Policy
}

// CheckURL fails if the URL itself would be refused. It reads no Secret, so a caller can ask before it does.
func (p Pull) CheckURL() error {
	a, err := parseAddress(p.URL, "oci")
	if err != nil {
		return invalidSpec(err)
	}
	return p.Policy.Allow(a.url)
}

// An Artifact is the unpacked layers of a manifest.
type Artifact struct {
	*artifact.Tree
	url, revision, subject string
	signatures             []cosign.Signature
}

// ID implements artifact.Artifact.
func (a *Artifact) ID() string { return a.revision }

// Revision returns the manifest's digest.
func (a *Artifact) Revision() string { return a.revision }

// Parent is empty, since a registry keeps no history.
func (*Artifact) Parent() string { return "" }

// Subject names the tag, and the commit that the artifact says it was made from.
func (a *Artifact) Subject() string { return a.subject }

// Author is empty, since the tools that push artifacts record none.
func (*Artifact) Author() string { return "" }

// Verify judges the signature that the artifact was accepted with, and names its key. It makes no request.
func (a *Artifact) Verify(keys Keys) (signer string, _ error) { return keys.Verify(a.signatures) }

// Artifact returns what a Pull selects now. It always asks the registry. It downloads no
// layer if have, which may be nil, is that artifact, and returns have itself if nothing has changed.
func (f *Fetcher) Artifact(ctx context.Context, pull Pull, have *Artifact) (*Artifact, error) {
	a, err := parseAddress(pull.URL, "oci")
	if err != nil {
		return nil, invalidSpec(err)
	}
	t := &transfer{Fetcher: f, policy: pull.Policy}
	r, err := t.registry(a, pull.Secret)
	if err != nil {
		return nil, invalidSpec(err)
	}
	reference, err := r.choose(ctx, pull.Ref)
	if err != nil {
		return nil, err
	}
	// A HEAD request does not count against Docker Hub's limit on pulls.
	descriptor, err := r.Resolve(ctx, reference)
	if err != nil {
		if err = r.explain(err); errors.Is(err, ErrNotFound) {
			err = fmt.Errorf("%s has no %s: %w", a, reference, err)
		}
		return nil, err
	}
	next := Artifact{url: pull.URL, revision: descriptor.Digest.String()}
	if have != nil && have.url == next.url && have.revision == next.revision {
		next = *have
		if _, err := have.Verify(pull.Keys); err == nil || len(pull.Keys) == 0 {
			return have, nil
		}
	}
	if len(pull.Keys) > 0 {
		if next.signatures, err = r.verify(ctx, descriptor, pull.Keys); err != nil {
			return nil, fmt.Errorf("%s: %w", v1alpha1.ShortRevision(next.revision), err)
		}
	}
	if next.Tree != nil {
		return &next, nil
	}
	release, err := f.downloads.Acquire(ctx, a.Endpoint)
	if err != nil {
		return nil, err
	}
	defer release()
	return r.download(ctx, next, reference, cmp.Or(f.options.Limits.FetchBytes, 1<<30))
}

// choose returns a tag or a digest.
func (r *registry) choose(ctx context.Context, ref v1alpha1.OCIRef) (string, error) {
	if ref.SemVer == "" {
		return cmp.Or(ref.Digest, ref.Tag, "latest"), nil
	}
	want, err := parseVersions(ref.SemVer)
	if err != nil {
		return "", invalidSpec(err)
	}
	versions, err := r.versions(ctx)
	if err != nil {
		return "", fmt.Errorf("listing the tags: %w", err)
	}
	releases := make([]release, len(versions))
	for i, version := range versions {
		releases[i].version = version
	}
	chosen, err := want.choose(releases)
	if err != nil {
		return "", noTagError{want.text}
	}
	return strings.ReplaceAll(chosen.version, "+", "_"), nil
}

type noTagError struct{ versions string }

func (e noTagError) Error() string {
	return fmt.Sprintf("no tag is in the range %q", message.Clip(e.versions))
}
func (noTagError) Is(target error) bool { return target == ErrNotFound }

// download fills in the files of an artifact. It asks by digest, since the tag may have moved after the verification.
func (r *registry) download(ctx context.Context, a Artifact, reference string, most int64) (*Artifact, error) {
	_, manifest, err := r.manifest(ctx, a.revision)
	if err != nil {
		return nil, err
	}
	layers := slices.DeleteFunc(manifest.Layers, func(layer ocispec.Descriptor) bool { return layer.MediaType == provenanceType })
	if err := checkLayers(layers, most); err != nil {
		return nil, err
	}
	a.Tree = artifact.NewTree(most)
	for _, layer := range layers {
		if err := r.unpack(ctx, layer, a.Tree); err != nil {
			a.Close()
			return nil, err
		}
	}
	if a.subject = reference; reference == a.revision {
		a.subject = "pinned by its digest"
	}
	if commit := manifest.Annotations[ocispec.AnnotationRevision]; commit != "" {
		a.subject += ", made from " + message.Clip(commit)
	}
	return &a, nil
}

func checkLayers(layers []ocispec.Descriptor, most int64) error {
	switch {
	case len(layers) == 0:
		return fmt.Errorf("%w: it has no layers, as an index of images has none", artifact.ErrInvalid)
	case len(layers) > maxLayers:
		return fmt.Errorf("%w: it has more than %d layers; push a folder", artifact.ErrTooLarge, maxLayers)
	}
	left := most
	for _, layer := range layers {
		if layer.Size < 0 || layer.Size > left {
			return fmt.Errorf("%w: its layers exceed --max-fetch-size (%d bytes)", artifact.ErrTooLarge, most)
		}
		left -= layer.Size
	}
	return nil
}

// formatOf tells how a layer holds files. Oras gives a single file the media type of a tar archive, so a title decides.
func formatOf(layer ocispec.Descriptor) (isArchive, isCompressed bool) {
	title := layer.Annotations[ocispec.AnnotationTitle]
	isCompressed = strings.HasSuffix(layer.MediaType, "gzip") || layer.Annotations[unpackAnnotation] == "true" ||
		strings.HasSuffix(title, ".tar.gz") || strings.HasSuffix(title, ".tgz")
	return isCompressed || title == "" || strings.HasSuffix(title, ".tar"), isCompressed
}

// unpack streams a layer into a tree, which must be dropped if that fails: the digest is known only at the end.
func (r *registry) unpack(ctx context.Context, layer ocispec.Descriptor, into *artifact.Tree) error {
	body, err := r.Blobs().Fetch(ctx, layer)
	if err != nil {
		return r.explain(err)
	}
	defer body.Close()
	verified := orascontent.NewVerifyReader(body, layer)
	unusable := addLayer(into, layer, verified)
	if errors.Is(unusable, artifact.ErrTooLarge) {
		return unusable
	}
	// What arrived damaged says nothing about the artifact.
	if _, err = io.Copy(io.Discard, verified); err == nil {
		err = verified.Verify()
	}
	_, local := errors.AsType[*fs.PathError](unusable)
	switch {
	case err != nil:
		return readError(err, layer)
	case unusable == nil, local, errors.Is(unusable, artifact.ErrInvalid):
		return unusable
	}
	return fmt.Errorf("%w: a layer of the type %s is damaged, or no archive", artifact.ErrInvalid, message.Clip(layer.MediaType))
}

func addLayer(into *artifact.Tree, layer ocispec.Descriptor, content io.Reader) (err error) {
	isArchive, isCompressed := formatOf(layer)
	if !isArchive {
		return into.AddFile(layer.Annotations[ocispec.AnnotationTitle], layer.Size, content)
	}
	if isCompressed {
		if content, err = gzip.NewReader(content); err != nil {
			return err
		}
	}
	return into.Unpack(content)
}
