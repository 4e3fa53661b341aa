package charts

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/nave-gitops/nave/source/render/answers"
)

const pemStart = "-----BEGIN "

var (
	pemBlock    = regexp.MustCompile(`(?s)-----BEGIN .*?-----END [A-Z ]+-----`)
	indentation = regexp.MustCompile(`(?m)^[ \t]+`)
)

// pemIn returns the layer of a text that has PEM blocks, without its indentation, or "".
func pemIn(text string) string {
	for _, layer := range layersOf(text) {
		if strings.Contains(layer, pemStart) {
			return indentation.ReplaceAllString(layer, "")
		}
	}
	return ""
}

// authoritiesIn names the issuers of the drawn certificates that a text has, or has the key of. A key without one is its own.
func authoritiesIn(text string, draws answers.Draws) (authorities []string) {
	blocks := pemIn(text)
	holds := func(value string) bool {
		return strings.HasPrefix(value, pemStart) && strings.Contains(blocks, strings.TrimSpace(value))
	}
	for site, draw := range draws {
		if blocks == "" || !slices.ContainsFunc(draw.Values, holds) {
			continue
		}
		if certificate := parseCertificate(draw.Values[0]); certificate != nil {
			site = certificate.Issuer.String()
		}
		authorities = append(authorities, site)
	}
	return authorities
}

// parseCertificate returns nil unless a text starts with one.
func parseCertificate(text string) *x509.Certificate {
	block, _ := pem.Decode([]byte(text))
	if block == nil {
		return nil
	}
	certificate, _ := x509.ParseCertificate(block.Bytes) // It may be a key.
	return certificate
}

// sameCertificates reports whether two texts differ only in keys, and in certificates for the same names.
func sameCertificates(a, b string) bool {
	outline := func(text string) string {
		return strings.TrimSpace(pemBlock.ReplaceAllStringFunc(pemIn(text), func(encoded string) string {
			certificate := parseCertificate(encoded)
			if certificate == nil {
				return "key"
			}
			return fmt.Sprint(certificate.Subject, certificate.DNSNames, certificate.IPAddresses)
		}))
	}
	return outline(a) == outline(b)
}
