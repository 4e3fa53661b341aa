package expand

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/vars"
)

const (
	// maxVisited bounds a search, since Git's shared subtrees let a small repository hold any number of paths.
	maxVisited = 200_000
	maxLinks   = 40
)

// ErrPattern reports a pattern or a glob that is malformed.
var ErrPattern = errors.New("is malformed")

var wildcard = regexp.MustCompile(`\{([A-Za-z]\w*)\}|\*`)

// A segment matches the name of one folder.
type segment struct {
	*regexp.Regexp
	// hidden says that it is for a name with a leading dot.
	hidden bool
}

func parsePattern(pattern string) (segments []segment, _ error) {
	keys := sets.New("path")
	for part := range strings.SplitSeq(path.Clean(strings.TrimLeft(pattern, "/")), "/") {
		if strings.ContainsAny(wildcard.ReplaceAllString(part, ""), "{}$") || strings.Contains(part, "**") || part == "." || part == ".." {
			return nil, fmt.Errorf("paths.pattern %w at %q: write names, {KEY} and *, as in apps/{app}", ErrPattern, part)
		}
		literals := wildcard.Split(part, -1)
		expression := []string{"(?s)^", regexp.QuoteMeta(literals[0])}
		for i, match := range wildcard.FindAllStringSubmatch(part, -1) {
			switch key := match[1]; {
			case key == "":
				expression = append(expression, ".*")
			case keys.Has(key):
				return nil, fmt.Errorf("paths.pattern %w: the key %s is taken", ErrPattern, key)
			default:
				keys.Insert(key)
				expression = append(expression, "(?P<"+key+">.+)")
			}
			expression = append(expression, regexp.QuoteMeta(literals[i+1]))
		}
		segments = append(segments, segment{regexp.MustCompile(strings.Join(expression, "") + "$"), strings.HasPrefix(part, ".")})
	}
	return segments, nil
}

func parseGlobs(exclude []string) (globs []string, _ error) {
	for _, given := range exclude {
		glob := strings.TrimSuffix(given, "/")
		if !strings.Contains(glob, "/") {
			glob = "**/" + glob
		}
		if glob = strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/"); given == "" || !doublestar.ValidatePattern(glob) {
			return nil, fmt.Errorf("paths.exclude %w at %q", ErrPattern, given)
		}
		globs = append(globs, glob)
	}
	return globs, nil
}

// Folders returns the items of the folders that match, sorted by path. Any folder that cannot be read is an error.
func Folders(files fs.FS, spec *v1alpha1.PathItems) ([]Item, error) {
	segments, err := parsePattern(spec.Pattern)
	if err != nil {
		return nil, err
	}
	s := &search{files: files}
	if s.exclude, err = parseGlobs(spec.Exclude); err != nil {
		return nil, err
	}
	if err := s.in(".", ".", segments, vars.Item{}); err != nil {
		return nil, err
	}
	return s.found, nil
}

type search struct {
	files   fs.FS
	exclude []string

	visited int
	found   []Item
}

// in looks below a folder that is at dir, and that the search knows by a name, which differs behind a link.
func (s *search) in(dir, name string, rest []segment, known vars.Item) error {
	if len(rest) == 0 {
		known["path"] = name
		s.found = append(s.found, Item{ID: name, Vars: known, name: "folder " + name})
		if len(s.found) > MaxItems {
			return fmt.Errorf("more than %d folders match", MaxItems)
		}
		return nil
	}
	entries, err := fs.ReadDir(s.files, dir)
	if err != nil {
		return err
	}
	if s.visited += len(entries); s.visited > maxVisited {
		return fmt.Errorf("the pattern leads through more than %d files and folders", maxVisited)
	}
	for _, entry := range entries {
		values, below := rest[0].match(entry.Name()), path.Join(name, entry.Name())
		if values == nil || slices.ContainsFunc(s.exclude, func(glob string) bool { return doublestar.MatchUnvalidated(glob, below) }) {
			continue
		}
		folder, err := s.follow(path.Join(dir, entry.Name()), entry.Type())
		if folder != "" {
			maps.Copy(values, known)
			err = s.in(folder, below, rest[1:], values)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// match returns nil for a name that does not.
func (s segment) match(name string) vars.Item {
	match := s.FindStringSubmatch(name)
	if match == nil || strings.HasPrefix(name, ".") && !s.hidden {
		return nil
	}
	values := vars.Item{}
	for i, key := range s.SubexpNames()[1:] {
		values[key] = match[i+1]
	}
	return values
}

// follow returns the folder that an entry is or leads to, or "" for a file. A submodule that was not fetched
// counts as a folder, so that it gives an error later and is not taken for gone.
func (s *search) follow(name string, mode fs.FileMode) (string, error) {
	at := name
	for range maxLinks {
		switch {
		case mode.IsRegular():
			return "", nil
		case mode&fs.ModeSymlink == 0:
			return at, nil
		}
		target, err := fs.ReadLink(s.files, at)
		if err != nil {
			return "", err
		}
		at = path.Join(path.Dir(at), target)
		info, err := fs.Lstat(s.files, at)
		if err != nil || path.IsAbs(target) {
			break
		}
		mode = info.Mode().Type()
	}
	return "", fmt.Errorf("the symbolic link %s leads to nothing that can be read; mend it, or add it to paths.exclude", name)
}
