package main

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
)

// program returns where one of the contender's binaries runs from.
func (r *rig) program(name string) string { return filepath.Join(r.dir, "bin", name) }

// contends reports whether a command line is that of one of the contender's controllers.
func (r *rig) contends(argv []string) bool { return argv[0] == r.program(filepath.Base(argv[0])) }

// unpack copies a binary, as a node does from an image. How many of its pages a
// process maps depends on how they came into the page cache, so that must be
// the same for all contenders.
func (r *rig) unpack(from, name string) error {
	original, err := os.Open(from)
	if err != nil {
		return err
	}
	defer original.Close()
	if err := os.MkdirAll(r.program(""), 0o700); err != nil {
		return err
	}
	unpacked, err := os.OpenFile(r.program(name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o700)
	if err != nil {
		return err
	}
	// The wrappers force plain writes, as from an archive. A file system could else share the original's blocks.
	_, err = io.Copy(struct{ io.Writer }{unpacked}, struct{ io.Reader }{original})
	return errors.Join(err, unpacked.Sync(), unpacked.Close())
}

// unpackAll keeps two names of one file so, since their processes then share its pages.
func (r *rig) unpackAll(folder string, names []string) error {
	var originals []os.FileInfo
	for _, name := range names {
		original, err := os.Stat(filepath.Join(folder, name))
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(originals, func(other os.FileInfo) bool { return os.SameFile(original, other) }); i >= 0 {
			err = os.Link(r.program(names[i]), r.program(name))
		} else {
			err = r.unpack(filepath.Join(folder, name), name)
		}
		if originals = append(originals, original); err != nil {
			return err
		}
	}
	return nil
}

func (r *rig) removePrograms() {
	_ = os.RemoveAll(r.program("")) // What remains goes with the logs.
}
