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

// holdsCertificate reports whether a text has a certificate that was drawn, or its key.
func holdsCertificate(text string, draws answers.Draws) bool {
	blocks := pemIn(text)
	for _, draw := range draws {
		if blocks != "" && len(draw.Values) > 1 &&
			slices.ContainsFunc(draw.Values, func(value string) bool { return strings.Contains(blocks, strings.TrimSpace(value)) }) {
			return true
		}
	}
	return false
}

// sameCertificates reports whether two texts differ only in keys, and in certificates for the same names.
func sameCertificates(a, b string) bool {
	outline := func(text string) string {
		return strings.TrimSpace(pemBlock.ReplaceAllStringFunc(pemIn(text), func(encoded string) string {
			block, _ := pem.Decode([]byte(encoded))
			if block == nil {
				return encoded
			}
			certificate, err := x509.ParseCertificate(block.Bytes)
			if err != nil {
				return "key"
			}
			return fmt.Sprint(certificate.Subject, certificate.DNSNames, certificate.IPAddresses)
		}))
	}
	return outline(a) == outline(b)
}
