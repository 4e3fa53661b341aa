package tunnel

import (
	"io"
	"testing"
)

func TestAnOutboxTakesWritesThatNobodyReadsYetAndKeepsTheirOrder(t *testing.T) {
	reader, writer := io.Pipe()
	box := &outbox{WriteCloser: writer}
	defer box.Close()

	const want = "in this order"
	reused := make([]byte, 1)
	for _, reused[0] = range []byte(want) {
		if _, err := box.Write(reused); err != nil {
			t.Fatal(err)
		}
	}
	got := make([]byte, len(want))
	if _, err := io.ReadFull(reader, got); err != nil || string(got) != want {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
}
