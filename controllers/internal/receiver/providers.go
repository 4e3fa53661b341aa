package receiver

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"net/http"
	"slices"
	"strings"
)

// provider is how one kind of server announces and signs a push.
type provider struct {
	name string
	// eventHeader names the event, and pushes are its values for a change of refs.
	eventHeader string
	pushes      []string
	// verify reports whether the sender had the token.
	verify func(m message, token string) bool
}

// message is a request. Its document is its body, unless that is a form.
type message struct {
	header         http.Header
	body, document []byte
}

// Gitea comes before GitHub, whose headers it sends too. Forgejo sends Gitea's.
var providers = []provider{
	{"gitea", "X-Gitea-Event", []string{"push", "create", "delete"}, verifyGitea},
	{"github", "X-GitHub-Event", []string{"push"}, verifyHex("X-Hub-Signature-256")},
	{"gitlab", "X-Gitlab-Event", []string{"Push Hook", "Tag Push Hook"}, verifyGitLab},
	{"bitbucket", "X-Event-Key", []string{"repo:push", "repo:refs_changed", "mirror:repo_synchronized"}, verifyHex("X-Hub-Signature")},
	{"generic", "", []string{""}, verifyHex("X-Signature", "X-Hub-Signature-256")},
}

func providerOf(header http.Header) provider {
	return providers[slices.IndexFunc(providers, func(p provider) bool { return p.eventHeader == "" || header.Get(p.eventHeader) != "" })]
}

func providerNames() (names []string) {
	for _, p := range providers {
		names = append(names, p.name)
	}
	return names
}

// verifyHex checks "sha256=HEX" in the first of the headers that is present.
func verifyHex(headers ...string) func(message, string) bool {
	return func(m message, token string) bool {
		var signature string
		for _, name := range headers {
			signature = cmp.Or(signature, m.header.Get(name))
		}
		return isHexOf(signature, mac([]byte(token), m.body))
	}
}

// verifyGitea checks the document, since Gitea signs it before it makes a form of it.
func verifyGitea(m message, token string) bool {
	return isHexOf(cmp.Or(m.header.Get("X-Gitea-Signature"), m.header.Get("X-Hub-Signature-256")), mac([]byte(token), m.document))
}

// verifyGitLab takes a secret token, which is sent as it is, or a signing token.
func verifyGitLab(m message, token string) bool {
	// As digests, so that the time does not depend on the token's length either.
	sent, wanted := sha256.Sum256([]byte(m.header.Get("X-Gitlab-Token"))), sha256.Sum256([]byte(token))
	if hmac.Equal(sent[:], wanted[:]) {
		return true
	}
	encoded, isSigning := strings.CutPrefix(token, "whsec_")
	key, err := base64.StdEncoding.DecodeString(encoded)
	if !isSigning || err != nil || len(key) == 0 {
		return false
	}
	sum := mac(key, []byte(m.header.Get("Webhook-Id")+"."+m.header.Get("Webhook-Timestamp")+"."), m.body)
	right := []byte("v1," + base64.StdEncoding.EncodeToString(sum))
	return slices.ContainsFunc(strings.Fields(m.header.Get("Webhook-Signature")), func(signature string) bool {
		return hmac.Equal([]byte(signature), right)
	})
}

func mac(key []byte, parts ...[]byte) []byte {
	h := hmac.New(sha256.New, key)
	for _, part := range parts {
		h.Write(part)
	}
	return h.Sum(nil)
}

func isHexOf(signature string, sum []byte) bool {
	sent, err := hex.DecodeString(strings.TrimPrefix(signature, "sha256="))
	return err == nil && hmac.Equal(sent, sum)
}
