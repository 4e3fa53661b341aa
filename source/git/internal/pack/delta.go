package pack

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"

	"github.com/go-git/go-git/v5/plumbing/format/packfile"
)

// A delta is a stream of instructions that build an object from its base, by
// copying a range of the base or inserting bytes.
type delta struct {
	stream         io.Closer
	instructions   *bufio.Reader
	baseSize, size int64
}

func openDelta(scanner *packfile.Scanner, o *Object) (*delta, error) {
	if _, err := scanner.SeekObjectHeader(o.offset); err != nil {
		return nil, err
	}
	stream, err := scanner.ReadObject()
	if err != nil {
		return nil, err
	}
	d := &delta{stream: stream, instructions: bufio.NewReaderSize(stream, 256)}
	for _, size := range []*int64{&d.baseSize, &d.size} {
		n, err := binary.ReadUvarint(d.instructions)
		if err != nil {
			d.close()
			return nil, invalidDelta(err)
		}
		*size = int64(min(n, math.MaxInt64))
	}
	return d, nil
}

func (d *delta) close() { d.stream.Close() }

// apply writes exactly d.size bytes, or fails. It needs a buffered writer, since
// an instruction may yield a single byte and the result may go to a file.
func (d *delta) apply(w *bufio.Writer, base *io.SectionReader) error {
	if base.Size() != d.baseSize {
		return packfile.ErrInvalidDelta
	}
	for left := d.size; ; {
		op, err := d.instructions.ReadByte()
		if errors.Is(err, io.EOF) && left == 0 {
			return w.Flush()
		}
		if err != nil {
			return invalidDelta(err)
		}
		read, offset, length := d.readInserted, int64(0), int64(op)
		if op&0x80 != 0 {
			read = base.ReadAt
			offset, length, err = d.copyRange(op)
		}
		switch {
		case err != nil:
			return err
		case length == 0, length > left, op&0x80 != 0 && offset+length > d.baseSize:
			return packfile.ErrInvalidDelta
		}
		if err := transfer(w, read, offset, length); err != nil {
			return err
		}
		left -= length
	}
}

// readInserted reads the bytes that follow an insertion, in the form of ReadAt.
func (d *delta) readInserted(p []byte, _ int64) (int, error) {
	n, err := io.ReadFull(d.instructions, p)
	if err != nil {
		return n, invalidDelta(err)
	}
	return n, nil
}

// invalidDelta explains a failure to read instructions, where a bare EOF would
// look like a connection that was cut.
func invalidDelta(err error) error {
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		return err
	}
	return fmt.Errorf("%w: %s", packfile.ErrInvalidDelta, err.Error())
}

// transfer reads straight into the buffer of w, so that it allocates nothing.
func transfer(w *bufio.Writer, readAt func([]byte, int64) (int, error), offset, length int64) error {
	for end := offset + length; offset < end; {
		if w.Available() == 0 {
			if err := w.Flush(); err != nil {
				return err
			}
		}
		part := w.AvailableBuffer()[:min(int64(w.Available()), end-offset)]
		if n, err := readAt(part, offset); n < len(part) {
			return err
		}
		if _, err := w.Write(part); err != nil {
			return err
		}
		offset += int64(len(part))
	}
	return nil
}

// copyRange reads a copy's operands. The low bits of op say which of the four
// bytes of offset and three of length are present.
func (d *delta) copyRange(op byte) (offset, length int64, err error) {
	var operands int64
	for i := range 7 {
		if op&(1<<i) == 0 {
			continue
		}
		b, err := d.instructions.ReadByte()
		if err != nil {
			return 0, 0, invalidDelta(err)
		}
		operands |= int64(b) << (8 * i)
	}
	if offset, length = operands&math.MaxUint32, operands>>32; length == 0 {
		length = 1 << 16
	}
	return offset, length, nil
}
