package tree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"helm.sh/helm/v4/pkg/ignore"

	"github.com/nave-gitops/nave/api/charset"
)

// A chartScanner finds the files that Helm would load from a chart's folder.
type chartScanner struct {
	*Reader
	root    string
	rules   *ignore.Rules
	scanned int
	open    []string // the folders being scanned, outermost first
	found   []string
}

// scanChart lists the files below dir that its .helmignore leaves in. Their links
// are not resolved, since a template knows a file by the name that leads to it.
func (r *Reader) scanChart(ctx context.Context, dir string) ([]string, error) {
	rules, err := r.ignoreRules(path.Join(dir, ignore.HelmIgnore))
	if err != nil {
		return nil, err
	}
	rules.AddDefaults()
	s := chartScanner{Reader: r, root: dir, rules: rules}
	err = s.folder(ctx, dir, ".")
	return s.found, err
}

func (r *Reader) ignoreRules(name string) (*ignore.Rules, error) {
	resolved, folder, err := r.resolve(name)
	if refusal, ok := errors.AsType[*refusalError](err); folder || ok && refusal.missing {
		return ignore.Empty(), nil
	}
	if err != nil {
		return nil, err
	}
	data, err := r.read(resolved)
	if err != nil {
		return nil, err
	}
	text, err := charset.Decode(data)
	if e, ok := errors.AsType[*charset.Error](err); ok {
		return nil, refuse(fmt.Sprintf("%s:%d", name, e.Line), "%s", e.Reason)
	}
	rules, err := ignore.Parse(bytes.NewReader(text))
	if err != nil {
		return nil, refuse(name, "%v", err)
	}
	return rules, nil
}

// folder scans dir, which the scan reached by the path rel.
func (s *chartScanner) folder(ctx context.Context, dir, rel string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	entries, err := fs.ReadDir(s.fsys, dir)
	if err != nil {
		return err
	}
	if s.scanned += len(entries); s.scanned > maxScanned {
		return refuse(s.root, "holds more than %d files and folders; list some in .helmignore", maxScanned)
	}
	s.open = append(s.open, dir)
	for _, e := range entries {
		if err := s.entry(ctx, path.Join(dir, e.Name()), path.Join(rel, e.Name())); err != nil {
			return err
		}
	}
	s.open = s.open[:len(s.open)-1]
	return nil
}

func (s *chartScanner) entry(ctx context.Context, name, rel string) error {
	resolved, folder, err := s.resolve(name)
	_, refused := errors.AsType[*refusalError](err)
	switch {
	case err != nil && !refused:
		return err
	// A working tree has .git, and a commit does not. A broken link could have been a file or a folder.
	case path.Base(rel) == ".git", s.rules.Ignore(rel, kind{folder: folder}), refused && s.rules.Ignore(rel, kind{folder: true}):
		return nil
	case refused:
		return err
	case folder && slices.Contains(s.open, resolved):
		return refuse(name, "leads back to a folder that holds it: a loop of symbolic links")
	case folder:
		return s.folder(ctx, resolved, rel)
	}
	s.found = append(s.found, path.Join(s.root, rel))
	return nil
}

// A kind is all that Helm's rules ask about a file.
type kind struct {
	fs.FileInfo
	folder bool
}

func (k kind) IsDir() bool { return k.folder }
