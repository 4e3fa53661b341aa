package httpclient

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"regexp"

	"github.com/nave-gitops/nave/source/internal/message"
)

// A failure is any of this package's errors.
type failure interface {
	error
	class() class
}

type class int

const (
	permanent class = iota
	temporary
	unauthorized
)

func classOf(err error) class {
	if f, ok := errors.AsType[failure](err); ok {
		return f.class()
	}
	return permanent
}

// IsTemporary reports whether err is an outage or a rate limit. It then says
// nothing about the content or the right to it, and a later attempt may succeed.
func IsTemporary(err error) bool { return classOf(err) == temporary }

// IsUnauthorized reports whether a server or a proxy wants other credentials, or a certificate is not trusted.
func IsUnauthorized(err error) bool { return classOf(err) == unauthorized }

// IsTransportError reports whether a library's error comes from a client or a
// connection, and not from the library's reading of an answer.
func IsTransportError(err error) bool {
	_, typed := errors.AsType[failure](err)
	_, network := errors.AsType[net.Error](err)
	return typed || network || isEOF(err)
}

// Cause returns this package's error within err, without the URL that net/http
// and other libraries put around it. Any other error becomes an UnreachableError.
func Cause(err error) error {
	if f, ok := errors.AsType[failure](err); ok {
		return f
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		return unreachable(request.Err)
	}
	// What such an error quotes is no URL, and helps the reader.
	return &UnreachableError{message.Clip(describe(err))}
}

// classify gives its type to a failure of a connection to host.
func classify(host string, err error) error {
	if f, ok := errors.AsType[failure](err); ok {
		return f
	}
	if refusal := handshakeError(message.Clip(host), err); refusal != nil {
		return refusal
	}
	return unreachable(err)
}

// PermanentError is a failure that will repeat until somebody changes something,
// such as a host that is not allowed or a redirect that is not followed.
type PermanentError struct{ Err error }

// Permanentf returns a PermanentError, formatted as by fmt.Errorf.
func Permanentf(format string, args ...any) error {
	return &PermanentError{fmt.Errorf(format, args...)}
}

func (e *PermanentError) Error() string { return e.Err.Error() }
func (e *PermanentError) Unwrap() error { return e.Err }
func (*PermanentError) class() class    { return permanent }

// UnreachableError reports that a server could not be reached, or did not finish its answer.
type UnreachableError struct{ Reason string }

func (e *UnreachableError) Error() string { return e.Reason }
func (*UnreachableError) class() class    { return temporary }

func unreachable(err error) error {
	return &UnreachableError{message.WithoutQuotes(describe(err))}
}

// volatile matches what differs between two attempts that fail alike: a
// connection's local end and the numbers of HTTP/2 streams.
var volatile = regexp.MustCompile(`\S+:\d+->|stream ID \d+; |LastStreamID=\d+, `)

// describe words a failure the same way on every attempt.
func describe(err error) string {
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		if dns.IsNotFound {
			return "no such host: " + dns.Name
		}
		return "cannot look up the host " + dns.Name
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		// The address is left out, since a name may lead to another each time.
		return op.Op + ": " + describe(op.Err)
	}
	if isEOF(err) {
		return "the server's answer ended early"
	}
	return volatile.ReplaceAllString(err.Error(), "")
}

func isEOF(err error) bool { return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) }
