package hostkeys

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// fixedKey is the same in every process, as a saved input needs.
func fixedKey(f *testing.F, seed byte) (key ssh.PublicKey, line string) {
	f.Helper()
	key, err := ssh.NewPublicKey(ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, ed25519.SeedSize)).Public())
	if err != nil {
		f.Fatal(err)
	}
	return key, string(ssh.MarshalAuthorizedKey(key))
}

// FuzzParse checks what must hold for any text.
func FuzzParse(f *testing.F) {
	key, line := fixedKey(f, 1)
	_, otherLine := fixedKey(f, 2)
	f.Add("git.test "+line, "git.test:22")
	f.Add("# A comment.\r\n\n[*.test]:2222,!a.test\t"+line+"git.test "+otherLine, "git.test:2222")
	f.Add("* "+line+"@revoked other.test "+line, "[::1]:22")
	f.Add("@cert-authority *.test "+line+"@unknown * "+otherLine, "git.test:22")
	f.Add(knownhosts.HashHostname("git.test")+" "+line, "git.test:22")
	f.Fuzz(func(t *testing.T, text, address string) {
		var h *Host
		var err error
		got := allocated(func() { h, err = Parse([]byte(text), address) })
		if got > 1<<20+100*(len(text)+len(address)) {
			t.Errorf("allocated %d bytes for a text of %d", got, len(text))
		}
		if err != nil || len(text) > maxText/2 {
			return
		}
		accepted := h.Check(address, nil, key) == nil
		if accepted != accepts(t, text, address, key) {
			t.Error("the key is accepted, but its algorithm is not offered")
		}
		if accepted && !strings.Contains(text, base64.StdEncoding.EncodeToString(key.Marshal())) {
			t.Error("a key that is not in the text is accepted")
		}
		lines := strings.Split(text, "\n")
		slices.Reverse(lines)
		if accepted != accepts(t, strings.Join(lines, "\n"), address, key) {
			t.Error("the order of the lines matters")
		}
		if accepts(t, text+"\n@revoked * "+line, address, key) {
			t.Error("a revoked key is accepted")
		}
	})
}

// FuzzWildcards compares with a regular expression, which cannot backtrack.
func FuzzWildcards(f *testing.F) {
	f.Add("*.t?st", "git.test")
	f.Add(`[a-z]\*`, `[a-z]\`)
	f.Add("a*b*c**", "abcbc")
	f.Add(strings.Repeat("*a", 100)+"b", strings.Repeat("a", 250))
	f.Fuzz(func(t *testing.T, pattern, name string) {
		// A ? stands for a byte here and in OpenSSH, but for a rune in a regular expression.
		beyondASCII := func(r rune) bool { return r > unicode.MaxASCII }
		if len(pattern) > 1000 || strings.ContainsFunc(pattern+name, beyondASCII) {
			return
		}
		expression := strings.NewReplacer(`\*`, ".*", `\?`, ".", `\\`, `\\`).Replace(regexp.QuoteMeta(pattern))
		want := regexp.MustCompile("(?s)^" + expression + "$").MatchString(name)
		if got := matchWildcards(pattern, name); got != want {
			t.Errorf("%q matches %q: got %t, want %t", pattern, name, got, want)
		}
	})
}

// FuzzAgainstKnownHosts compares with x/crypto's matcher. That departs from
// OpenSSH in minding case, in matching ports apart from names, and in that a
// last * must match something. The expressions keep clear of these.
func FuzzAgainstKnownHosts(f *testing.F) {
	const name = `[a-z0-9.?*-]*[a-z0-9.?-]`
	plainPatterns := regexp.MustCompile(`^(!?` + name + `,)+$`)
	portPatterns := regexp.MustCompile(`^(!?\[` + name + `\]:(22|2222|443),)+$`)
	hostName := regexp.MustCompile(`^[a-z0-9.-]{1,30}$`)
	key, line := fixedKey(f, 1)
	file := filepath.Join(f.TempDir(), "known_hosts")

	f.Add("a.test,*.t?st,!b.test", "git.test", "a.test", false)
	f.Add("*.test,!git.test", "git.test", "", false)
	f.Add("[*.test]:2222,![a.test]:443", "git.test", "", true)
	f.Add("[git.test]:22", "git.test", "[git.test]:2222", true)
	f.Fuzz(func(t *testing.T, patterns, host, hashed string, otherPort bool) {
		// Each further * multiplies the time that x/crypto takes.
		if !hostName.MatchString(host) || len(patterns) > 1000 || strings.Count(patterns, "*") > 4 {
			return
		}
		address := host + ":22"
		if otherPort {
			address = host + ":2222"
		}
		text := knownhosts.HashHostname(hashed) + " " + line
		if portPatterns.MatchString(patterns+",") || !otherPort && plainPatterns.MatchString(patterns+",") {
			text += patterns + " " + line
		}
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		check, err := knownhosts.New(file)
		if err != nil {
			t.Fatal(err)
		}
		want := check(address, &net.TCPAddr{IP: net.IPv6loopback, Port: 22}, key) == nil
		if got := accepts(t, text, address, key); got != want {
			t.Errorf("%s for %s: accepted is %t, and %t by x/crypto", text, address, got, want)
		}
	})
}
