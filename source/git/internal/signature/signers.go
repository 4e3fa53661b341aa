package signature

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"
)

// An sshKey is a line of authorized_keys or of allowed_signers.
type sshKey struct {
	public        ssh.PublicKey
	comment       string
	principals    string // patterns, with commas between
	namespaces    string // likewise
	authority     bool
	after, before time.Time
}

var errDamagedSSH = errors.New("holds an SSH key that is damaged, " +
	"or neither in the form of authorized_keys nor of allowed_signers")

func (k *Keyring) addSSH(line string) error {
	if strings.HasPrefix(line, "#") || !looksLikeKey(line) {
		return nil
	}
	key := sshKey{namespaces: namespace}
	if first, rest := cutField(line); !isKeyType(first) && !isOptions(first) {
		key.principals, line = strings.Trim(first, `"`), rest
	}
	public, comment, options, _, err := ssh.ParseAuthorizedKey([]byte(line))
	// A marker of known_hosts, such as @revoked, must not pass for a principal.
	if err != nil || strings.HasPrefix(key.principals, "@") {
		return errDamagedSSH
	}
	key.public, key.comment = public, comment
	for _, option := range options {
		if err := key.set(option); err != nil {
			return err
		}
	}
	if matches(key.namespaces, namespace) {
		k.ssh = append(k.ssh, key)
	}
	return nil
}

// looksLikeKey tells a key, even a damaged one, from prose.
func looksLikeKey(line string) bool {
	fields := strings.Fields(line)
	i := slices.IndexFunc(fields, isKeyType)
	return i >= 0 && i+1 < len(fields) && strings.HasPrefix(fields[i+1], "AAAA")
}

func isKeyType(field string) bool {
	return slices.ContainsFunc([]string{"ssh-ed25519", "ssh-rsa", "ssh-dss", "ecdsa-sha2-", "sk-ssh-", "sk-ecdsa-"},
		func(prefix string) bool { return strings.HasPrefix(field, prefix) })
}

// isOptions tells the first field of authorized_keys from that of allowed_signers.
func isOptions(field string) bool {
	words := strings.Split(strings.ToLower(field), ",")
	return strings.Contains(field, `="`) || slices.ContainsFunc(words, func(word string) bool {
		return !strings.Contains(word, "@") &&
			(word == "cert-authority" || word == "restrict" || strings.HasPrefix(word, "no-") || strings.Contains(word, "="))
	})
}

// cutField cuts at the first blank outside quotes.
func cutField(line string) (first, rest string) {
	quoted := false
	for i, r := range line {
		if r == '"' {
			quoted = !quoted
		} else if !quoted && (r == ' ' || r == '\t') {
			return line[:i], line[i+1:]
		}
	}
	return line, ""
}

func (k *sshKey) set(option string) (err error) {
	name, value, _ := strings.Cut(option, "=")
	value = strings.Trim(value, `"`)
	switch name = strings.ToLower(name); name {
	case "cert-authority":
		k.authority = true
	case "namespaces":
		k.namespaces = value
	case "principals":
		k.principals = value
	case "valid-after":
		k.after, err = parseTime(value)
	case "valid-before", "expiry-time":
		k.before, err = parseTime(value)
	default:
		// The others of authorized_keys concern logins. Anything else may be a misspelt restriction.
		logins := []string{"agent-forwarding", "command", "environment", "from",
			"permitlisten", "permitopen", "port-forwarding",
			"pty", "restrict", "touch-required", "tunnel", "user-rc", "verify-required", "x11-forwarding"}
		if !slices.Contains(logins, strings.TrimPrefix(name, "no-")) {
			return errors.New("holds an SSH key with an unknown option")
		}
	}
	return err
}

// parseTime takes every time for UTC, where OpenSSH does so only after a Z.
func parseTime(value string) (time.Time, error) {
	for _, layout := range []string{"20060102", "200601021504", "20060102150405"} {
		if t, err := time.Parse(layout, strings.TrimSuffix(value, "Z")); err == nil {
			return t, nil
		}
	}
	return time.Time{}, errors.New("holds an SSH key with a time that is not YYYYMMDD[HHMM[SS]][Z]")
}

// matches applies a list of OpenSSH's patterns, which know *, ? and a leading !.
func matches(patterns, name string) bool {
	found := false
	for pattern := range strings.SplitSeq(patterns, ",") {
		pattern, negated := strings.CutPrefix(pattern, "!")
		expression := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(pattern))
		if ok, _ := regexp.MatchString("^"+expression+"$", name); ok {
			if negated {
				return false
			}
			found = true
		}
	}
	return found
}
