package agentproto

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"filippo.io/age"
	"github.com/golang-jwt/jwt/v5"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

const (
	audience = "nave-gateway"
	// tokenLife is how long the token of a request holds, and leeway how far a corrected clock may still be off.
	tokenLife = time.Minute
	leeway    = time.Minute
)

// ErrWrongTime means that a token is the agent's, and does not hold now.
var ErrWrongTime = errors.New("the request's token does not hold at the hub's time")

// Keys are an agent's. They never leave its cluster.
type Keys struct {
	signing ed25519.PrivateKey
	opening *age.X25519Identity
}

// NewKeys makes keys.
func NewKeys() (*Keys, error) {
	_, signing, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	opening, err := age.GenerateX25519Identity()
	return &Keys{signing, opening}, err
}

// Text returns the private keys, for ParseKeys.
func (k *Keys) Text() string {
	return base64.RawURLEncoding.EncodeToString(k.signing.Seed()) + " " + k.opening.String()
}

// ParseKeys undoes Keys.Text. Its error quotes nothing.
func ParseKeys(text string) (*Keys, error) {
	encoded, identity, _ := strings.Cut(strings.TrimSpace(text), " ")
	seed, seedErr := base64.RawURLEncoding.DecodeString(encoded)
	opening, err := age.ParseX25519Identity(identity)
	if seedErr != nil || err != nil || len(seed) != ed25519.SeedSize {
		return nil, errors.New("they are not an agent's keys")
	}
	return &Keys{ed25519.NewKeyFromSeed(seed), opening}, nil
}

// Public returns the halves that the hub stores.
func (k *Keys) Public() PublicKeys {
	verifying := k.signing.Public().(ed25519.PublicKey)
	return PublicKeys(base64.RawURLEncoding.EncodeToString(verifying) + " " + k.opening.Recipient().String())
}

// Token returns a bearer token for the requests of a cluster's agent, at a time of the hub's.
func (k *Keys) Token(cluster string, now time.Time) (string, error) {
	return jwt.NewWithClaims(jwt.SigningMethodEdDSA, jwt.RegisteredClaims{
		Subject: cluster, Audience: jwt.ClaimStrings{audience},
		IssuedAt: jwt.NewNumericDate(now), ExpiresAt: jwt.NewNumericDate(now.Add(tokenLife)),
	}).SignedString(k.signing)
}

// Open undoes PublicKeys.Seal.
func (k *Keys) Open(sealed []byte) ([]byte, error) {
	plain, err := age.Decrypt(bytes.NewReader(sealed), k.opening)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(plain)
}

// PublicKeys are an Ed25519 key in base64url and an age recipient, with a space between.
type PublicKeys string

// KeysOf returns those that a SpokeCluster accepts, or "".
func KeysOf(cluster *v1alpha1.SpokeCluster) PublicKeys {
	if cluster.Spec.Agent == nil {
		return ""
	}
	return PublicKeys(cluster.Annotations[v1alpha1.AgentKeyAnnotation])
}

func (p PublicKeys) parse() (ed25519.PublicKey, *age.X25519Recipient, error) {
	encoded, recipient, _ := strings.Cut(string(p), " ")
	verifying, keyErr := base64.RawURLEncoding.DecodeString(encoded)
	sealing, err := age.ParseX25519Recipient(recipient)
	if keyErr != nil || err != nil || len(verifying) != ed25519.PublicKeySize {
		return nil, nil, errors.New("they are not an agent's public keys")
	}
	return verifying, sealing, nil
}

// Validate reports keys that are malformed.
func (p PublicKeys) Validate() error {
	_, _, err := p.parse()
	return err
}

// Seal encrypts data, so that only the holder of the Keys can read it.
func (p PublicKeys) Seal(plain []byte) ([]byte, error) {
	_, recipient, err := p.parse()
	if err != nil {
		return nil, err
	}
	sealed, err := age.EncryptReader(bytes.NewReader(plain), recipient)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(sealed)
}

// Authenticate returns the cluster whose agent has signed a token, given the keys of each cluster.
func Authenticate(token string, keysOf func(cluster string) PublicKeys, now time.Time) (cluster string, _ error) {
	var claims jwt.RegisteredClaims
	_, err := jwt.ParseWithClaims(token, &claims, func(*jwt.Token) (any, error) {
		verifying, _, err := keysOf(claims.Subject).parse()
		return verifying, err
	}, jwt.WithValidMethods([]string{jwt.SigningMethodEdDSA.Alg()}), jwt.WithoutClaimsValidation())
	switch end := claims.ExpiresAt; {
	case err != nil:
		return "", err
	case !slices.Contains(claims.Audience, audience) || end == nil:
		return "", errors.New("the token is not for a gateway")
	// The second half keeps whoever had the key for a moment from making tokens for later.
	case now.After(end.Add(leeway)) || end.After(now.Add(tokenLife+leeway)):
		return "", ErrWrongTime
	}
	return claims.Subject, nil
}
