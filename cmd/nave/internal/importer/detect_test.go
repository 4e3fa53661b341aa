package importer

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

func parse(t *testing.T, text string) Values {
	t.Helper()
	values, err := ParseValues([]byte(text))
	if err != nil {
		t.Fatal(text, err)
	}
	return values
}

func TestWhatMayBeSecretIsSplitFromValues(t *testing.T) {
	d := Detector{rendered: []string{"user=admin;code=from-a-secret"}}
	d.Learn(map[string][]byte{"a": []byte("learned-text\n"), "port": []byte("5432")})
	for text, want := range map[string]string{
		"{replicas: 2, image: {tag: v1}, port: '5432', auth: {enabled: true, username: shop}}":                          "",
		"{auth: {existingSecret: db, secretKeys: {userPasswordKey: ''}}, imagePullSecrets: [a]}":                        "",
		"{tolerations: [{key: gpu, operator: Exists}], env: [{name: A, valueFrom: {secretKeyRef: {name: a, key: b}}}]}": "",

		"{auth: {password: x, user: shop}, adminPass: x, apiKey: 1234}":                             "adminPass apiKey auth.password",
		"{bindPW: x, hmacKey: x, args: [--password, x], keyFile: /etc/key, credentialsFile: '{x}'}": "args bindPW credentialsFile hmacKey",
		"{users: {learned-text: admin}}":                                                            "users.…",
		"{secrets: {db: x}}":                                                                        "secrets.db",
		"{env: [{name: DB_PASSWORD, value: x}]}":                                                    "env",
		"{extra: [{kind: Secret, data: {a: eA==}}]}":                                                "extra",
		"{database: 'postgres://shop:x@db/shop'}":                                                   "database",
		"{config: \"[smtp]\\npassword = x\\n\"}":                                                    "config",
		"{cert: '-----BEGIN RSA PRIVATE KEY-----'}":                                                 "cert",
		"{motto: 'it is learned-text', b: from-a-secret}":                                           "b motto",
	} {
		values := parse(t, text)
		secret, paths := d.Split(values)
		if got := strings.Join(paths, " "); got != want {
			t.Errorf("%s loses %q, want %q", text, got, want)
		}
		if !reflect.DeepEqual(Merge(secret, values), parse(t, text)) {
			t.Errorf("%s has become %v and %v", text, values, secret)
		}
		if rest, _ := json.Marshal(values); strings.Contains(string(rest), `"x"`) {
			t.Errorf("%s leaves %s", text, rest)
		}
	}
}

func TestAnAddressLosesItsCredentials(t *testing.T) {
	for given, want := range map[string][2]string{
		"https://example.com/a.git":            {"https://example.com/a.git", ""},
		"ssh://git@example.com/a.git":          {"ssh://git@example.com/a.git", ""},
		"git@example.com:acme/a.git":           {"git@example.com:acme/a.git", ""},
		"registry.example.com/charts":          {"registry.example.com/charts", ""},
		"https://bot:sesame@example.com/a.git": {"https://example.com/a.git", "sesame"},
		"https://sesame@example.com/a.git":     {"https://example.com/a.git", "sesame"},
		"https://example.com/a?token=sesame":   {},
		"https://bot:ses%me@example.com/a.git": {},
		"https://ses/ame@example.com/a.git":    {},
		"bot:sesame@example.com/charts":        {},
	} {
		if url, login, err := SplitURL(given); url != want[0] || (err != nil) != (url == "") || string(login["password"]) != want[1] {
			t.Errorf("%s gives %s and %q", given, url, login)
		}
	}
}

func TestAPatchIsReadForSecrets(t *testing.T) {
	for text, want := range map[string]bool{
		"spec: {values: {replicas: 5, auth: {existingSecret: login}}}": false,
		"[{op: replace, path: /spec/tls/0/secretName, value: shop}]":   false,
		"spec: {env: [{value: x, name: DB_PASSWORD}]}":                 true,
		"[{value: x, op: add, path: /spec/values/password}]":           true,
		"{kind: Secret, data: {a: eA==}}":                              true,
		"a: b # password: x":                                           true,
	} {
		if got := new(Detector).patch(v1alpha1.Patch{Patch: text}); got != want {
			t.Errorf("%s holds a secret: %t", text, got)
		}
	}
}
