package cosign

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"strings"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func publicPEM(signer crypto.Signer) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: must(x509.MarshalPKIXPublicKey(signer.Public()))}))
}

func TestEachKindOfKeyVerifiesOnlyItsMessage(t *testing.T) {
	for name, c := range map[string]struct {
		signer crypto.Signer
		hash   crypto.Hash
	}{
		"P-256":     {must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)), crypto.SHA256},
		"P-384":     {must(ecdsa.GenerateKey(elliptic.P384(), rand.Reader)), crypto.SHA384},
		"RSA":       {must(rsa.GenerateKey(rand.Reader, 2048)), crypto.SHA256},
		"Ed25519":   {ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), 0},
		"Ed25519ph": {ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), crypto.SHA512},
	} {
		key := must(ParseKeys(map[string][]byte{"cosign.pub": []byte(publicPEM(c.signer))}))[0]
		signature := must(crypto.SignMessage(c.signer, rand.Reader, []byte("this"), c.hash))
		if own, other := key.signed([]byte("this"), signature), key.signed([]byte("that"), signature); !own || other {
			t.Errorf("%s verifies its message: %t; another: %t", name, own, other)
		}
	}
}

func TestEveryValueOfTheSecretMustBeAKey(t *testing.T) {
	key := publicPEM(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	private := string(pem.EncodeToMemory(&pem.Block{Type: "ENCRYPTED SIGSTORE PRIVATE KEY", Bytes: []byte("{}")}))
	for text, want := range map[string]string{
		key + key: "",
		"\ufeff" + strings.ReplaceAll(key+key, "\n", "\r\n"): "",
		"sesame":      "b in the Secret is not a public key",
		key + private: "use cosign.pub alone",
	} {
		keys, err := ParseKeys(map[string][]byte{"a": []byte(key), "b": []byte(text)})
		if want == "" && len(keys) != 3 || want != "" && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%q gives %d keys and %v, want %q", text, len(keys), err, want)
		}
	}
	if _, err := ParseKeys(nil); err == nil {
		t.Error("an empty Secret passes")
	}
}
