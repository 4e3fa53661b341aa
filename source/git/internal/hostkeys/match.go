package hostkeys

import (
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"strings"
)

// matches reports whether one of a line's patterns selects name, and no negated one does.
func matches(patterns []string, name string) bool {
	found := false
	for _, pattern := range patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if match(pattern, name) {
			if negated {
				return false
			}
			found = true
		}
	}
	return found
}

func match(pattern, name string) bool {
	if hashed, ok := strings.CutPrefix(pattern, "|1|"); ok {
		return matchHash(hashed, name)
	}
	if strings.HasPrefix(pattern, "[") && strings.HasSuffix(pattern, "]:22") {
		pattern = strings.TrimSuffix(pattern[1:], "]:22")
	}
	return matchWildcards(strings.ToLower(pattern), name)
}

func matchHash(hashed, name string) bool {
	encodedSalt, sum, _ := strings.Cut(hashed, "|")
	// Without this, four bytes of text would cost a whole HMAC.
	if len(sum) != base64.StdEncoding.EncodedLen(sha1.Size) {
		return false
	}
	salt, err := base64.StdEncoding.DecodeString(encodedSalt)
	if err != nil {
		return false
	}
	mac := hmac.New(sha1.New, salt)
	mac.Write([]byte(name))
	return sum == base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

// matchWildcards knows only * and ?, since brackets enclose a host that has a port.
//
// After a mismatch it returns to the last * alone, which can take whatever an
// earlier one could. So it needs no more steps than the pattern's length and
// the square of the name's, however many wildcards there are.
func matchWildcards(pattern, name string) bool {
	p, n := 0, 0
	afterStar, starEnd := -1, 0
	for n < len(name) {
		switch {
		case p < len(pattern) && pattern[p] == '*':
			p++
			afterStar, starEnd = p, n
		case p < len(pattern) && (pattern[p] == '?' || pattern[p] == name[n]):
			p++
			n++
		case afterStar < 0:
			return false
		default:
			starEnd++
			p, n = afterStar, starEnd
		}
	}
	return strings.TrimLeft(pattern[p:], "*") == ""
}
