package pack

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// A spool holds bytes in memory and moves them, once they outgrow their room,
// to a file that has no name. The kernel frees that file when the spool is
// closed or collected, or when the process dies.
type spool struct {
	room   int64
	size   int64
	memory []byte
	file   *os.File
}

func (s *spool) Write(p []byte) (int, error) {
	offset := s.size
	s.size += int64(len(p))
	if s.size <= s.room {
		s.memory = append(s.memory, p...)
		return len(p), nil
	}
	if offset <= s.room {
		if err := s.spill(); err != nil {
			return 0, storageError(err)
		}
	}
	n, err := s.file.WriteAt(p, offset)
	return n, storageError(err)
}

func (s *spool) spill() (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "nave-git-"); err != nil {
			return err
		}
		if err := os.Remove(s.file.Name()); err != nil {
			return err
		}
	}
	if len(s.memory) > 0 {
		_, err = s.file.WriteAt(s.memory, 0)
		s.memory = nil
	}
	return err
}

// reader returns a reader with a position of its own.
func (s *spool) reader() *io.SectionReader {
	if s.size > s.room {
		return io.NewSectionReader(s.file, 0, s.size)
	}
	return io.NewSectionReader(bytes.NewReader(s.memory), 0, s.size)
}

func (s *spool) close() {
	if s.file != nil {
		s.file.Close()
	}
}

// storageError drops the file's random name, and the error's identity: a
// missing folder must not pass for a file that the commit lacks.
func storageError(err error) error {
	if path, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("temporary file in %s: %s", os.TempDir(), path.Err.Error())
	}
	return err
}
