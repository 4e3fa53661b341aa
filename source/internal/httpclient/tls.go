package httpclient

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"reflect"
	"slices"

	"github.com/nave-gitops/nave/source/internal/message"
)

// tlsKeys are the part of a Secret that TLS needs, as PEM.
type tlsKeys struct {
	// authoritiesKey names the key of the Secret that authorities came from.
	authorities, authoritiesKey string
	certificate, privateKey     string
}

func readTLSKeys(secret Secret) (tlsKeys, error) {
	k := tlsKeys{certificate: string(secret.Text("tls.crt")), privateKey: string(secret.Text("tls.key"))}
	for _, key := range []string{"caFile", "ca.crt"} {
		if value := secret.Text(key); len(value) > 0 {
			k.authorities, k.authoritiesKey = string(value), key
		}
	}
	if (k.certificate == "") != (k.privateKey == "") {
		return tlsKeys{}, errors.New("the Secret has only one of tls.crt and tls.key")
	}
	return k, nil
}

func (k tlsKeys) withoutClientCertificate() tlsKeys {
	k.certificate, k.privateKey = "", ""
	return k
}

func (k tlsKeys) config() (*tls.Config, error) {
	config := &tls.Config{}
	if k.authorities != "" {
		var err error
		if config.RootCAs, err = x509.SystemCertPool(); err != nil {
			config.RootCAs = x509.NewCertPool()
		}
		if !config.RootCAs.AppendCertsFromPEM([]byte(k.authorities)) {
			return nil, fmt.Errorf("the Secret's %s holds no PEM certificate", k.authoritiesKey)
		}
	}
	if k.certificate != "" {
		pair, err := tls.X509KeyPair([]byte(k.certificate), []byte(k.privateKey))
		if err != nil {
			return nil, errors.New("the Secret's tls.crt and tls.key are not a PEM certificate and its unencrypted key")
		}
		// Config.Certificates would withhold it from a server that lists other authorities, and hide why that refuses.
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
	}
	return config, nil
}

// CertificateError reports that one side of a TLS handshake does not trust the other.
type CertificateError struct{ Reason string }

func certificateErrorf(format string, args ...any) error {
	return &CertificateError{fmt.Sprintf(format, args...)}
}

func (e *CertificateError) Error() string { return e.Reason }
func (*CertificateError) class() class    { return unauthorized }

// handshakeError returns nil unless err shows that a TLS handshake with host cannot succeed.
func handshakeError(host string, err error) error {
	// The library's message for this has the present time.
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return certificateErrorf("the certificate of %s has expired or is not yet valid", host)
	}
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return certificateErrorf("the certificate of %s is not trusted (a private authority goes in the Secret's ca.crt): %s",
			host, message.Clip(untrusted.Err.Error()))
	}
	if alert, ok := certificateAlert(err); ok {
		return certificateErrorf("%s wants a valid client certificate in the Secret's tls.crt and tls.key (%s)", host, alert)
	}
	if record, ok := errors.AsType[tls.RecordHeaderError](err); ok && string(record.RecordHeader[:]) == "HTTP/" {
		return &PermanentError{http.ErrSchemeMismatch}
	}
	return nil
}

// certificateAlerts are those of RFC 8446, section 6, with which a server objects to a client's certificate:
// bad, unsupported, revoked, expired, unknown, from an unknown authority, or missing.
var certificateAlerts = []tls.AlertError{42, 43, 44, 45, 46, 48, 116}

// certificateAlert returns a server's objection to the client's certificate, if err is one.
func certificateAlert(err error) (_ tls.AlertError, ok bool) {
	op, ok := errors.AsType[*net.OpError](err)
	if !ok || op.Op != "remote error" {
		return 0, false
	}
	// Outside QUIC, crypto/tls gives the alert's number in a type that it does not export.
	number := reflect.ValueOf(op.Err)
	if number.Kind() != reflect.Uint8 {
		return 0, false
	}
	alert := tls.AlertError(number.Uint())
	return alert, slices.Contains(certificateAlerts, alert)
}
