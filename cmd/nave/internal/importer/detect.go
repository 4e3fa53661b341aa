package importer

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

const secretWord = `(passw(or)?d|passphrase|pass\b|pwd|secret|token|credential|(api|access|account|app|auth|client|crypto|deploy|encryption|gpg|hmac|jwt|license|master|private|root|routing|service|session|shared|sign(ing)?|ssh|tls)[-_.]?key|webhook[-_]?url|api[-_]?url|\bdsn|connection[-_]?string|cookie|salt|dockerconfig|kubeconfig)`

var (
	secretKey = regexp.MustCompile(`(?i)` + secretWord + `|^(key|auth|authorization|stringData)$|[_-](key|pass|pw|dsn)$|(?-i:[a-z](Pass|Pw|PW|Dsn|DSN))$`)
	// reference matches a key that names where a secret is, or says how it is handled.
	reference = regexp.MustCompile(`(?i)^existing|(secret|configmap|file)(name|namespace|ref|keyref|keys)s?$|(file|path|dir|ttl|type|policy|pullsecrets?)$`)
	// secretText matches a key in PEM or age, a URL with a password or a webhook's token, and a line that sets a password.
	secretText = regexp.MustCompile(`PRIVATE KEY|AGE-SECRET-KEY-|://[^/\s:@]*:[^/\s@]+@|hooks\.slack\.com/|\b(Bearer|Basic) [\w+/=.-]{12,}|` +
		`\b(gh[pousr]_|github_pat_|glpat-|xox[abps]-|AKIA|eyJ)[\w-]{16,}|\$2[aby]\$\d\d\$|` +
		`(?i:` + secretWord + `s?["']?[ \t]*[:=][ \t]*["']?[^\s"'{$])`)
)

// Shorter values of Secrets, such as "true" or a port, occur everywhere by chance.
const minKnown = 5

// A Detector tells what may be secret: by its name, by its form, or because a Secret holds it. It errs toward yes.
type Detector struct {
	// known are secret wherever they occur. Whatever occurs in one of rendered has gone into a Secret.
	known    sets.Set[string]
	rendered []string
}

// Learn takes the values of a Secret.
func (d *Detector) Learn(data map[string][]byte) {
	if d.known == nil {
		d.known = sets.New[string]()
	}
	for _, value := range data {
		if text := strings.TrimSpace(string(value)); len(text) >= minKnown {
			d.known.Insert(text, base64.StdEncoding.EncodeToString(value))
		}
	}
}

// Mask replaces the known secrets in a message.
func (d *Detector) Mask(message string) string {
	for _, secret := range slices.SortedFunc(slices.Values(d.known.UnsortedList()), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		message = strings.ReplaceAll(message, secret, "…")
	}
	return message
}

func (d *Detector) isKnown(text string) bool {
	for secret := range d.known {
		if strings.Contains(text, secret) {
			return true
		}
	}
	return false
}

// Text reports whether a text may hold a secret, whatever its name.
func (d *Detector) Text(text string) bool {
	return d.isKnown(text) || secretText.MatchString(text) ||
		len(text) >= minKnown && slices.ContainsFunc(d.rendered, func(secret string) bool { return strings.Contains(secret, text) })
}

// Value reports whether a value under some key may be, or hold, a secret.
func (d *Detector) Value(key string, value any) bool {
	return d.holds(namesSecret(key, false), value)
}

// namesSecret reports whether a key's value is secret. Below is true for a key beneath one that is.
func namesSecret(key string, below bool) bool {
	return !reference.MatchString(key) && (secretKey.MatchString(key) || below && key != "name" && key != "namespace")
}

// isContent reports whether a key such as credentialsFile has the file itself, and not its name.
func isContent(key string, value any) bool {
	text, _ := value.(string)
	return secretKey.MatchString(key) && strings.ContainsAny(text, "{\n")
}

func (d *Detector) holds(named bool, value any) bool {
	switch value := value.(type) {
	case nil, bool:
		return false
	case []any:
		// Among a program's arguments, a value follows its flag.
		flag := ""
		for _, item := range value {
			if d.holds(named || strings.HasPrefix(flag, "-") && !strings.Contains(flag, "=") && namesSecret(flag, false), item) {
				return true
			}
			flag, _ = item.(string)
		}
		return false
	case map[string]any:
		// An entry of env has its name beside its value. The key of a selector or a toleration is no secret.
		name, _ := value["name"].(string)
		_, selects := value["operator"]
		for key, child := range value {
			secret := namesSecret(key, named) || key == "value" && namesSecret(name, false) || key == "data" && value["kind"] == "Secret"
			if d.isKnown(key) || isContent(key, child) || d.holds(secret && !selects && (key != "key" || name == ""), child) {
				return true
			}
		}
		return false
	}
	text := fmt.Sprint(value)
	return named && text != "" || d.Text(text)
}

// Split moves what may be secret out of a chart's values, and returns it with its paths. A list moves as a whole.
func (d *Detector) Split(values map[string]any) (secret map[string]any, paths []string) {
	secret, paths = d.split(values, "", false)
	slices.Sort(paths)
	return secret, paths
}

func (d *Detector) split(values map[string]any, prefix string, below bool) (secret map[string]any, paths []string) {
	secret = map[string]any{}
	for key, value := range values {
		named := namesSecret(key, below)
		if d.isKnown(key) {
			secret[key], paths = value, append(paths, prefix+"…")
			delete(values, key)
		} else if inner, isMap := value.(map[string]any); isMap {
			if part, more := d.split(inner, prefix+key+".", named && key != "auth"); len(part) > 0 {
				secret[key], paths = part, append(paths, more...)
				if len(inner) == 0 {
					delete(values, key)
				}
			}
		} else if isContent(key, value) || d.holds(named, value) {
			secret[key], paths = value, append(paths, prefix+key)
			delete(values, key)
		}
	}
	return secret, paths
}

func (d *Detector) learnLeaves(value any) {
	switch value := value.(type) {
	case string:
		d.Learn(map[string][]byte{"": []byte(value)})
	case []any:
		for _, item := range value {
			d.learnLeaves(item)
		}
	case map[string]any:
		for _, child := range value {
			d.learnLeaves(child)
		}
	}
}
