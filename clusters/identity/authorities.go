package identity

import (
	"encoding/base64"
	"errors"
	"strings"

	"k8s.io/client-go/util/cert"
)

// authorities returns the PEM in spec.endpoint.caData.
func authorities(caData string) ([]byte, error) {
	if strings.TrimSpace(caData) == "" {
		return nil, nil
	}
	pem, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(caData), ""))
	if err != nil {
		pem = []byte(caData) // PEM is never base64, as it has dashes.
	}
	if _, err := cert.ParseCertsPEM(pem); err != nil {
		return nil, errors.New("caData holds no certificate, as PEM or as PEM in base64")
	}
	return pem, nil
}
