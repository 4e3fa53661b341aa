package tunnel

import (
	"crypto/ed25519"
	"errors"
	"io"
	"net"
	"os"
	"time"

	"github.com/gliderlabs/ssh"
	gossh "golang.org/x/crypto/ssh"
)

// Serve is the far end, on standard input and output. It listens and dials on
// loopback alone, and returns once the near end is gone.
func Serve() error {
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return err
	}
	signer, err := gossh.NewSignerFromKey(key)
	if err != nil {
		return err
	}
	onLoopback := func(_ ssh.Context, host string, _ uint32) bool { return net.ParseIP(host).IsLoopback() }
	listen := new(ssh.ForwardedTCPHandler).HandleSSHRequest
	server := &ssh.Server{
		HostSigners:                   []ssh.Signer{signer},
		ChannelHandlers:               map[string]ssh.ChannelHandler{"direct-tcpip": ssh.DirectTCPIPHandler},
		RequestHandlers:               map[string]ssh.RequestHandler{"tcpip-forward": listen, "cancel-tcpip-forward": listen},
		LocalPortForwardingCallback:   onLoopback,
		ReversePortForwardingCallback: onLoopback,
		ConnectionFailedCallback:      func(_ net.Conn, cause error) { err = cause },
	}
	server.HandleConn(pipes{os.Stdin, &outbox{WriteCloser: os.Stdout}})
	return err
}

// pipes is as much of a net.Conn as SSH needs.
type pipes struct {
	io.ReadCloser
	io.WriteCloser
}

func (p pipes) Close() error                   { return errors.Join(p.WriteCloser.Close(), p.ReadCloser.Close()) }
func (pipes) LocalAddr() net.Addr              { return &net.UnixAddr{} }
func (pipes) RemoteAddr() net.Addr             { return &net.UnixAddr{} }
func (pipes) SetDeadline(time.Time) error      { return os.ErrNoDeadline }
func (pipes) SetReadDeadline(time.Time) error  { return os.ErrNoDeadline }
func (pipes) SetWriteDeadline(time.Time) error { return os.ErrNoDeadline }
