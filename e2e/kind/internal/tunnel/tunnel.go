// Package tunnel carries TCP connections over the standard input and output of
// a command, so that a container and this process can reach each other's
// loopback while neither listens anywhere else. It speaks SSH for its port
// forwarding alone: the pipes are private, so neither end proves who it is.
package tunnel

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os/exec"

	"golang.org/x/crypto/ssh"
)

// Tunnel is the near end. It is safe for concurrent use.
type Tunnel struct {
	cmd    *exec.Cmd
	client *ssh.Client
}

// Open starts cmd, which must call Serve.
func Open(cmd *exec.Cmd) (*Tunnel, error) {
	in, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	out, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	config := &ssh.ClientConfig{HostKeyCallback: ssh.InsecureIgnoreHostKey()}
	conn, channels, requests, err := ssh.NewClientConn(pipes{in, &outbox{WriteCloser: out}}, "", config)
	if err != nil {
		return nil, fmt.Errorf("open a tunnel through %s: %w", cmd, errors.Join(err, cmd.Wait()))
	}
	return &Tunnel{cmd: cmd, client: ssh.NewClient(conn, channels, requests)}, nil
}

// Export makes the far end listen at far, for the server at near.
func (t *Tunnel) Export(near, far string) (io.Closer, error) {
	listener, err := t.client.Listen("tcp", far)
	if err != nil {
		return nil, fmt.Errorf("listen at %s beyond the tunnel: %w", far, err)
	}
	go forward(listener, net.Dial, near)
	return listener, nil
}

// Import hands the connections of near to the server at far, until near is closed.
func (t *Tunnel) Import(near net.Listener, far string) { go forward(near, t.client.Dial, far) }

// Close ends the command, with its listeners and connections.
func (t *Tunnel) Close() {
	_ = t.client.Close()
	_ = t.cmd.Process.Kill()
	_ = t.cmd.Wait() // It was killed, or its container is gone.
}

func forward(listener net.Listener, dial func(network, address string) (net.Conn, error), address string) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer client.Close()
			server, err := dial("tcp", address)
			if err != nil {
				return
			}
			// However a copy ends, both peers learn of it by the close.
			go func() {
				defer server.Close()
				_, _ = io.Copy(server, client)
			}()
			_, _ = io.Copy(client, server)
		}()
	}
}
