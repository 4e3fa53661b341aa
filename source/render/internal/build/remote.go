package build

import (
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/resource"

	"github.com/nave-gitops/nave/source/render/internal/tree"
	"github.com/nave-gitops/nave/source/render/manifest"
)

var (
	urlStart = lazy(`(?i)^(https?:|(git::)?[a-z][a-z0-9+.-]*://)`)
	webStart = lazy(`(?i)^https?://`)
	// repositoryMark matches what ends a repository's part of a URL.
	repositoryMark = lazy(`^[^?]*([^:]//|/_git/|\.git(/|\?|$))`)
	password       = lazy(`://[^/:@]*:([^/]*|\d*[^/\d].*)@`)
)

func isURL(ref string) bool { return strings.Contains(ref, ":") && urlStart().MatchString(ref) }

// isRepository reports whether kustomize would clone ref, unless it is a file.
func isRepository(ref string) bool { return parseRepository(ref).Repo != "" }

func parseRepository(ref string) *resource.Origin {
	// This is the only way into kustomize's own parser of Git addresses.
	origin := new(resource.Origin).Append(ref)
	if origin.Path == "notCloned" && !strings.Contains(ref, origin.Path) {
		origin.Path = "" // Its word for the top of the repository.
	}
	return origin
}

// resolveRemote looks up an address. Like kustomize, it takes a URL for a file
// first and for a repository second, but spares the attempt that must fail.
func resolveRemote(repo repository, at position, ref string, allowFolder bool) (target, error) {
	mayClone, isWeb := allowFolder && isRepository(ref), webStart().MatchString(ref)
	switch {
	case password().MatchString(ref):
		return target{}, remoteError(at, ref, "its URL holds a password; move that to a Secret in spec.credentials")
	case !isWeb && !mayClone:
		return target{}, remoteError(at, ref,
			"a file needs an http or https URL, and a base one of those or an SSH address")
	case !isWeb, mayClone && repositoryMark().MatchString(ref):
		return resolveClone(repo, at, ref)
	}
	file := repo.lookup(fileMount(ref))
	if mayClone && !hasManifestExtension(ref) && !holdsObjects(file.Data, repo.fileBytes) {
		base, err := resolveClone(repo, at, ref)
		// Either may have been meant, so both causes are told, unless they are one.
		cause := file.Refusal[strings.LastIndex(file.Refusal, ":")+1:]
		if err != nil && !strings.HasSuffix(err.Error(), cause) {
			err = fmt.Errorf("%w; as a file: %s", err, file.Refusal)
		}
		return base, err
	}
	if file.Refusal != "" {
		return target{}, remoteError(at, ref, file.Refusal)
	}
	return file, nil
}

func resolveClone(repo repository, at position, ref string) (target, error) {
	origin := parseRepository(ref)
	mount := tree.Remote{Kind: tree.RemoteRepository, URL: origin.Repo, Version: origin.Ref}.Mount()
	t := repo.lookup(path.Join(mount, origin.Path))
	if t.Refusal != "" {
		return target{}, remoteError(at, ref, strings.TrimPrefix(t.Refusal, mount+"/"))
	}
	t.cloned = true
	return t, nil
}

// fileMount spells a URL as kustomize's request will.
func fileMount(ref string) string {
	if u, err := url.ParseRequestURI(ref); err == nil {
		ref = u.String()
	}
	return tree.Remote{Kind: tree.RemoteFile, URL: ref}.Mount()
}

func hasManifestExtension(ref string) bool {
	name, _, _ := strings.Cut(ref, "?")
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(name)))
}

// holdsObjects tells manifests from the page that a Git host shows for a folder.
func holdsObjects(data []byte, fileBytes int64) bool {
	parsed, err := manifest.Parse(data, fileBytes)
	if err != nil {
		return false
	}
	objects, err := parsed.Objects()
	return err == nil && len(objects) > 0
}

func remoteError(at position, ref, cause string) error {
	return at.errorf("%s is remote: %s", tree.WithoutCredentials(ref), cause)
}

// crossesMounts reports whether a path from dir leads into or out of a remote repository.
func crossesMounts(dir, name string) bool {
	from, _ := tree.RemoteAt(dir)
	to, _ := tree.RemoteAt(name)
	return from != to
}
