package main

import (
	"errors"
	"io"
	"os"
	"path/filepath"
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

func (r *rig) removePrograms() {
	_ = os.RemoveAll(r.program("")) // What remains goes with the logs.
}
