package relay

import (
	"bytes"
	"crypto/rand"
	"io"
	"net"
	"testing"
	"time"
)

// connect returns a connection to an echo server, through a new Relay.
func connect(t *testing.T, delay time.Duration) (*Relay, net.Conn) {
	t.Helper()
	server, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { server.Close() })
	go func() {
		if conn, err := server.Accept(); err == nil {
			defer conn.Close()
			_, _ = io.Copy(conn, conn) // The client sees what is missing.
		}
	}()
	r, err := Start(t.Context(), server.Addr().String(), delay)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.Close)
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", r.Address())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return r, conn
}

func TestBytesComeBackWholeAndNoSoonerThanTwoDelays(t *testing.T) {
	const delay = 25 * time.Millisecond
	_, conn := connect(t, delay)
	sent, got := make([]byte, 1<<20), make([]byte, 1<<20)
	rand.Read(sent)
	began := time.Now()
	go conn.Write(sent) //nolint:errcheck // The reads fail too.
	if _, err := io.ReadFull(conn, got[:1]); err != nil || time.Since(began) < 2*delay {
		t.Errorf("got the first byte after %s: %v", time.Since(began), err)
	}
	if _, err := io.ReadFull(conn, got[1:]); err != nil || !bytes.Equal(got, sent) {
		t.Errorf("other bytes came back: %v", err)
	}
}

func TestCloseBreaksConnections(t *testing.T) {
	r, conn := connect(t, 0)
	if _, err := conn.Write([]byte("x")); err != nil {
		t.Fatal(err)
	}
	if _, err := conn.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	r.Close()
	if _, err := conn.Read(make([]byte, 1)); err == nil {
		t.Error("the connection is open")
	}
}
