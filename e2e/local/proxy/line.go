package proxy

import (
	"context"
	"io"
	"net"
	"sync"
	"sync/atomic"
)

// A Line passes TCP connections on to the first of some servers that accepts them, as a load
// balancer would. It can be cut or stalled, as a site's uplink can. It is safe for concurrent use.
type Line struct {
	listener net.Listener

	mu      sync.Mutex
	servers func() []string
	cut     bool
	// open maps each connection to whether it is stalled.
	open map[net.Conn]*atomic.Bool
}

// StartLine listens on loopback. Servers returns their addresses at each new connection.
func StartLine(ctx context.Context, servers func() []string) (*Line, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	l := &Line{listener: listener, servers: servers, open: map[net.Conn]*atomic.Bool{}}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go l.serve(context.WithoutCancel(ctx), conn)
		}
	}()
	return l, nil
}

// Address is where it listens.
func (l *Line) Address() string { return l.listener.Addr().String() }

// LeadTo breaks the connections, and passes new ones on to these servers.
func (l *Line) LeadTo(servers ...string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.servers = func() []string { return servers }
	l.closeAll()
}

// Cut breaks every connection, and each new one, until Mend.
func (l *Line) Cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cut = true
	l.closeAll()
}

// Mend undoes Cut.
func (l *Line) Mend() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cut = false
}

// Stall drops all that is sent on the open connections from now on, and tells
// neither end, as a NAT does that has forgotten them. New connections work.
func (l *Line) Stall() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, stalled := range l.open {
		stalled.Store(true)
	}
}

// Close ends the Line.
func (l *Line) Close() {
	l.listener.Close()
	l.Cut()
}

func (l *Line) closeAll() {
	for conn := range l.open {
		conn.Close()
	}
}

func (l *Line) serve(ctx context.Context, client net.Conn) {
	defer client.Close()
	stalled := &atomic.Bool{}
	l.mu.Lock()
	cut, servers := l.cut, l.servers
	l.open[client] = stalled
	l.mu.Unlock()
	defer func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.open, client)
	}()
	if cut {
		return
	}
	for _, address := range servers() {
		if server, err := new(net.Dialer).DialContext(ctx, "tcp", address); err == nil {
			defer server.Close()
			go func() {
				// The client of a stalled connection does not learn that the server has closed it.
				if _, _ = io.Copy(dropping{client, stalled}, server); !stalled.Load() {
					client.Close()
				}
			}()
			_, _ = io.Copy(dropping{server, stalled}, client) // Either end may break off.
			return
		}
	}
}

type dropping struct {
	to      io.Writer
	stalled *atomic.Bool
}

func (d dropping) Write(data []byte) (int, error) {
	if d.stalled.Load() {
		return len(data), nil
	}
	return d.to.Write(data)
}
