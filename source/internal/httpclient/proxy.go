package httpclient

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	socks "golang.org/x/net/proxy"

	"github.com/nave-gitops/nave/source/egress"
)

var errProxyAuth = errors.New("it wants a valid username and password")

// ProxyError reports that a proxy gave no connection.
type ProxyError struct {
	Host string
	Err  error
}

func (e *ProxyError) Error() string { return fmt.Sprintf("proxy %s: %v", e.Host, e.Err) }

func (e *ProxyError) class() class {
	if errors.Is(e.Err, errProxyAuth) {
		return unauthorized
	}
	return classOf(e.Err)
}

// ParseProxy reads the keys address, username and password of a proxy's
// Secret. It returns nil for a nil Secret.
func ParseProxy(secret Secret) (*url.URL, error) {
	if secret == nil {
		return nil, nil
	}
	if secret.Word("address") == "" {
		return nil, errors.New("the proxy's Secret has no address")
	}
	u, err := url.Parse(secret.Word("address"))
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" && !isSOCKS(u) ||
		strings.Trim(u.Path, "/") != "" || u.RawQuery != "" || u.Fragment != "" {
		return nil, errors.New("the proxy's address must have the form " +
			"http://host:port, https://host:port or socks5://host:port")
	}
	switch user, password := secret.Line("username"), secret.Line("password"); {
	case user != "":
		u.User = url.UserPassword(user, password)
	case password != "":
		return nil, errors.New("the proxy's Secret has a password but no username")
	}
	return u, nil
}

func isSOCKS(proxy *url.URL) bool { return proxy.Scheme == "socks5" || proxy.Scheme == "socks5h" }

// Dial connects to address for another protocol than HTTP, through proxy unless that is
// nil. A proxy resolves the host's name itself. Once Dial has returned, ctx no longer matters.
func Dial(ctx context.Context, address string, proxy *url.URL) (net.Conn, error) {
	return dial(ctx, address, proxy, nil)
}

// dial checks an HTTPS proxy against roots, or the system's if that is nil.
func dial(ctx context.Context, address string, proxy *url.URL, roots *x509.CertPool) (net.Conn, error) {
	if proxy == nil {
		return new(net.Dialer).DialContext(ctx, "tcp", address)
	}
	conn, err := dialThrough(ctx, address, proxy, roots)
	if err == nil {
		return conn, nil
	}
	if !errors.Is(err, errProxyAuth) {
		err = classify(proxy.Host, err)
	}
	return nil, &ProxyError{Host: proxy.Host, Err: err}
}

func dialThrough(ctx context.Context, address string, proxy *url.URL, roots *x509.CertPool) (conn net.Conn, _ error) {
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(proxy.Hostname(), egress.Port(proxy)))
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, func() { socket.Close() })
	switch {
	case isSOCKS(proxy):
		conn, err = socket, connectSOCKS(socket, address, proxy)
	case proxy.Scheme == "https":
		config := &tls.Config{ServerName: proxy.Hostname(), RootCAs: roots}
		conn, err = connectHTTP(tls.Client(socket, config), address, proxy.User)
	default:
		conn, err = connectHTTP(socket, address, proxy.User)
	}
	if !stop() {
		return nil, ctx.Err()
	}
	if err != nil {
		socket.Close()
	}
	return conn, err
}

func connectHTTP(conn net.Conn, address string, user *url.Userinfo) (net.Conn, error) {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address}
	if user != nil {
		password, _ := user.Password()
		login := Login{User: user.Username(), Password: password}
		request.Header = http.Header{"Proxy-Authorization": {login.Authorization()}}
	}
	if err := request.Write(conn); err != nil {
		return nil, err
	}
	answer := bufio.NewReader(io.LimitReader(conn, maxHeaderBytes))
	response, err := http.ReadResponse(answer, request) //nolint:bodyclose // The body is the tunnel.
	if err != nil {
		return nil, err
	}
	if response.StatusCode/100 != 2 {
		return nil, tunnelError(&StatusError{Code: response.StatusCode}, address)
	}
	// An SSH server speaks first, so its greeting may have come with the answer.
	return &tunnel{Conn: conn, from: io.MultiReader(io.LimitReader(answer, int64(answer.Buffered())), conn)}, nil
}

// tunnelError is no StatusError, which callers would take for the answer of the server behind the proxy.
func tunnelError(status *StatusError, address string) error {
	err := fmt.Errorf("it answered %s when asked for %.100s", status.Status(), address)
	switch {
	case status.Code == http.StatusProxyAuthRequired:
		return errProxyAuth
	case IsTemporary(status):
		return &UnreachableError{err.Error()}
	}
	return &PermanentError{err}
}

type tunnel struct {
	net.Conn
	from io.Reader
}

func (t *tunnel) Read(p []byte) (int, error) { return t.from.Read(p) }

func connectSOCKS(socket net.Conn, address string, proxy *url.URL) error {
	handshake := &socksHandshake{Conn: socket}
	dialer, err := socks.FromURL(proxy, handshake)
	if err != nil {
		return err
	}
	if _, err = dialer.Dial("tcp", address); err != nil && handshake.refusedLogin() {
		return errProxyAuth
	}
	return err
}

// socksHandshake records a SOCKS proxy's replies, since the library has no type for a refused login.
type socksHandshake struct {
	net.Conn
	replies []byte
}

// Dial gives the library the connection that is open already.
func (h *socksHandshake) Dial(_, _ string) (net.Conn, error) { return h, nil }

func (h *socksHandshake) Read(p []byte) (int, error) {
	n, err := h.Conn.Read(p)
	h.replies = append(h.replies, p[:n]...)
	return n, err
}

// refusedLogin looks for "no acceptable methods" of RFC 1928, or a failed login of RFC 1929.
func (h *socksHandshake) refusedLogin() bool {
	const version, passwordMethod, noMethod, success = 5, 2, 0xff, 0
	r := h.replies
	return slices.Equal(r, []byte{version, noMethod}) || len(r) == 4 && r[1] == passwordMethod && r[3] != success
}
