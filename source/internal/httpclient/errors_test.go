package httpclient

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"syscall"
	"testing"
)

// wantFailure checks the class and the words of an error, and that it does not hold the tests' one secret.
func wantFailure(t *testing.T, err error, want class, words string) {
	t.Helper()
	if err == nil {
		t.Errorf("got no error, want %q", words)
		return
	}
	err = Cause(err)
	if IsTemporary(err) != (want == temporary) || IsUnauthorized(err) != (want == unauthorized) {
		t.Errorf("%q is of the class %d, want %d", err, classOf(err), want)
	}
	if !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "s3cret") {
		t.Errorf("got %q, want %q and no secret", err, words)
	}
}

func TestAFailureIsClassifiedByItsTypeAndWordedTheSameEachTime(t *testing.T) {
	reset := &net.OpError{Op: "read", Source: &net.TCPAddr{Port: 50123}, Addr: &net.TCPAddr{}, Err: syscall.ECONNRESET}
	expired := x509.CertificateInvalidError{Reason: x509.Expired, Detail: "current time 12:00:01"}
	alert := func(op string, number tls.AlertError) error { return &net.OpError{Op: op, Err: number} }
	for _, c := range []struct {
		err   error
		class class
		want  string
	}{
		{reset, temporary, "read: connection reset by peer"},
		{errors.New("lost: read tcp 10.0.0.1:50123->10.0.0.2:22: reset"), temporary, "lost: read tcp 10.0.0.2:22: reset"},
		{errors.New("stream error: stream ID 7; INTERNAL_ERROR"), temporary, "stream error: INTERNAL_ERROR"},
		{errors.New(`GOAWAY; LastStreamID=3, debug="s3cret"`), temporary, "GOAWAY; debug="},
		{fmt.Errorf("%q is malformed", strings.Repeat("s3cret", 100)), temporary, "is malformed"},
		{io.ErrUnexpectedEOF, temporary, "the server's answer ended early"},
		{&net.OpError{Op: "dial", Err: &net.DNSError{Name: "a", Err: reset.Error()}}, temporary, "cannot look up the host a"},
		{&net.DNSError{Name: "a", IsNotFound: true}, temporary, "no such host: a"},
		{&tls.CertificateVerificationError{Err: expired}, unauthorized, "the certificate of a has expired or is not yet valid"},
		{alert("remote error", 116), unauthorized,
			"a wants a valid client certificate in the Secret's tls.crt and tls.key (tls: certificate required)"},
		{alert("remote error", 80), temporary, "remote error: tls: internal error"},
		{alert("local error", 42), temporary, "local error: tls: bad certificate"},
		{errors.New("remote error: tls: bad certificate"), temporary, "remote error: tls: bad certificate"},
		{tls.RecordHeaderError{RecordHeader: [5]byte([]byte("HTTP/"))}, permanent, http.ErrSchemeMismatch.Error()},
	} {
		err := &url.Error{Op: "Get", URL: "https://a?s3cret", Err: classify("a", c.err)}
		wantFailure(t, err, c.class, c.want)
		if got := Cause(err).Error(); got != c.want {
			t.Errorf("got %q, want exactly %q", got, c.want)
		}
	}
}
