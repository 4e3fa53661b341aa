package signin

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestClaimsNameAPersonOrNobody(t *testing.T) {
	usual, bare := Mapping{"email", "oidc:", "groups", "oidc:"}, Mapping{"name", "", "groups", ""}
	for _, c := range []struct {
		mapping      Mapping
		claims, want string
	}{
		{usual, `{"email": "a@example.com", "groups": ["y", "x"]}`, "{oidc:a@example.com [oidc:x oidc:y]}"},
		{usual, `{"email": "a@example.com", "email_verified": "true", "groups": "x"}`, "{oidc:a@example.com [oidc:x]}"},
		{usual, `{"email": "a@example.com", "groups": null}`, "{oidc:a@example.com []}"},
		{usual, `{"email": "a@example.com", "email_verified": false}`, "has not verified"},
		{usual, `{"email": "", "groups": ["x"]}`, "no text in the claim email"},
		{usual, `{"email": 7}`, "no text in the claim email"},
		{usual, `{}`, "no text in the claim email"},
		{usual, `{"email": "a@example.com", "groups": {}}`, "neither text nor a list"},
		{bare, `{"name": "a", "groups": ["system:masters", " system:masters", "", "x\n", "x"]}`, "{a [x]}"},
		{bare, `{"name": "system:admin"}`, "cannot be the name"},
		{bare, `{"name": "admin "}`, "cannot be the name"},
	} {
		var claims map[string]json.RawMessage
		if err := json.Unmarshal([]byte(c.claims), &claims); err != nil {
			t.Fatal(err)
		}
		person, err := c.mapping.personOf(claims)
		got := fmt.Sprint(person)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", c.claims, got, c.want)
		}
	}
}
