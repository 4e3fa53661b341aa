package agentproto

import (
	"bytes"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

func newKeys(t *testing.T) *Keys {
	t.Helper()
	keys, err := NewKeys()
	if err != nil {
		t.Fatal(err)
	}
	return keys
}

func TestOnlyAFreshTokenOfTheClustersOwnKeyHolds(t *testing.T) {
	own, other, now := newKeys(t), newKeys(t), time.Now()
	keysOf := func(cluster string) PublicKeys {
		return map[string]PublicKeys{"shop": own.Public(), "factory": other.Public()}[cluster]
	}
	sign := func(keys *Keys, cluster string, at time.Duration) string {
		token, err := keys.Token(cluster, now.Add(at))
		if err != nil {
			t.Fatal(err)
		}
		return token
	}
	unsigned, err := jwt.NewWithClaims(jwt.SigningMethodNone, jwt.RegisteredClaims{
		Subject: "shop", Audience: jwt.ClaimStrings{audience}, ExpiresAt: jwt.NewNumericDate(now.Add(time.Minute)),
	}).SignedString(jwt.UnsafeAllowNoneSignatureType)
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct{ token, want string }{
		"fresh":                        {sign(own, "shop", 0), "shop"},
		"half a minute early":          {sign(own, "shop", 30*time.Second), "shop"},
		"ten minutes old":              {sign(own, "shop", -10*time.Minute), "wrong time"},
		"made for later":               {sign(own, "shop", 10*time.Minute), "wrong time"},
		"for another cluster":          {sign(own, "factory", 0), "refused"},
		"for another cluster, and old": {sign(own, "factory", -time.Hour), "refused"},
		"for an unknown cluster":       {sign(own, "nowhere", 0), "refused"},
		"unsigned":                     {unsigned, "refused"},
		"empty":                        {"", "refused"},
	} {
		got, err := Authenticate(c.token, keysOf, now)
		if errors.Is(err, ErrWrongTime) {
			got = "wrong time"
		} else if err != nil {
			got = "refused"
		}
		if got != c.want {
			t.Errorf("%s: got %s (%v), want %s", name, got, err, c.want)
		}
	}
}

func TestOnlyTheAgentOpensWhatIsSealedToIt(t *testing.T) {
	own := newKeys(t)
	sealed, err := own.Public().Seal([]byte("hunter2"))
	if err != nil || bytes.Contains(sealed, []byte("hunter2")) {
		t.Fatalf("sealed %q, %v", sealed, err)
	}
	stored, err := ParseKeys(own.Text() + "\n")
	if err != nil {
		t.Fatal(err)
	}
	if plain, err := stored.Open(sealed); string(plain) != "hunter2" {
		t.Errorf("opened %q, %v", plain, err)
	}
	if _, err := newKeys(t).Open(sealed); err == nil {
		t.Error("other keys open it")
	}
}

// The sample is format 1 of an agent's keys, and of the annotation that holds their public halves.
func TestStoredKeysOpen(t *testing.T) {
	text, err := os.ReadFile("testdata/keys-1.txt")
	if err != nil {
		t.Fatal(err)
	}
	private, public, _ := strings.Cut(strings.TrimSpace(string(text)), "\n")
	if keys, err := ParseKeys(private); err != nil || keys.Public() != PublicKeys(public) {
		t.Errorf("the keys are not those of %s: %v", public, err)
	}
}
