package tree

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"strings"
	"syscall"
)

// maxLinks is how many links one path may lead through, as on Linux.
const maxLinks = 40

// resolve follows the links in name, one component at a time, so that the tree
// is never asked for a path that leads through one.
func (r *Reader) resolve(name string) (resolved string, folder bool, err error) {
	resolved, folder = ".", true
	rest := strings.Split(name, "/")
	link, links := "", 0
	for len(rest) > 0 {
		part := rest[0]
		rest = rest[1:]
		if !folder {
			return "", false, missing(name, link)
		}
		next := path.Join(resolved, part)
		if next == ".." {
			return "", false, outside(cmp.Or(link, name))
		}
		mode, err := r.mode(next)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return "", false, missing(name, link)
		case err != nil:
			return "", false, err
		case mode&fs.ModeSymlink == 0:
			resolved, folder = next, mode.IsDir()
			continue
		}

		link = next
		if links++; links > maxLinks {
			return "", false, refuse(name, "is a loop of symbolic links, or a chain of more than %d", maxLinks)
		}
		target, err := fs.ReadLink(r.fsys, link)
		if err != nil {
			return "", false, err
		}
		if path.IsAbs(target) {
			return "", false, refuse(link, "leads out of the repository: it is a symbolic link to an absolute path")
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	return resolved, folder, nil
}

// mode returns the type of a file, folder or link, and refuses anything else.
func (r *Reader) mode(name string) (fs.FileMode, error) {
	if mode, ok := r.modes[name]; ok {
		return mode, nil
	}
	if !fs.ValidPath(name) || strings.ContainsRune(name, 0) {
		return 0, refuse(name, "is not a valid name; use UTF-8")
	}
	info, err := fs.Lstat(r.fsys, name)
	if errors.Is(err, syscall.ENAMETOOLONG) {
		return 0, fs.ErrNotExist
	}
	if err != nil {
		return 0, err
	}
	switch mode := info.Mode().Type(); {
	case mode&fs.ModeIrregular != 0:
		return 0, refuse(name, "is a Git submodule, whose files were not fetched; set the GitSource's spec.submodules")
	case mode&^(fs.ModeDir|fs.ModeSymlink) != 0:
		return 0, refuse(name, "is not a file, a folder or a symbolic link")
	default:
		r.modes[name] = mode
		return mode, nil
	}
}

func outside(name string) error {
	err := refuse(name, "leads out of the repository")
	err.outside = true
	return err
}

func missing(name, link string) error {
	err := refuse(name, "does not exist")
	if link != "" {
		err = refuse(name, "does not exist where the symbolic link %s leads", link)
	}
	if link == name {
		err = refuse(name, "is a symbolic link to something that does not exist")
	}
	err.missing = true
	return err
}
