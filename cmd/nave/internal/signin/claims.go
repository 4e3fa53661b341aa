package signin

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/golang-jwt/jwt/v5"
)

// Mapping says how the claims of an ID token become a user of the hub.
type Mapping struct {
	UsernameClaim, UsernamePrefix string
	GroupsClaim, GroupsPrefix     string
}

// reserved begins the names to which Kubernetes gives rights of its own.
const reserved = "system:"

func (m Mapping) personOf(claims map[string]json.RawMessage) (p Person, _ error) {
	var name string
	if json.Unmarshal(claims[m.UsernameClaim], &name) != nil || name == "" {
		return p, fmt.Errorf("the provider's token has no text in the claim %s, which --oidc-username-claim names", m.UsernameClaim)
	}
	// Many providers let their users enter any address.
	if verified, said := claims["email_verified"]; m.UsernameClaim == "email" && said && strings.Trim(string(verified), `"`) != "true" {
		return p, fmt.Errorf("the provider has not verified the address %s", name)
	}
	if p.Name = m.UsernamePrefix + name; !usable(p.Name) {
		return p, fmt.Errorf("%q cannot be the name of a user", p.Name)
	}
	var groups jwt.ClaimStrings
	if raw, has := claims[m.GroupsClaim]; has && json.Unmarshal(raw, &groups) != nil {
		return p, fmt.Errorf("the claim %s, which --oidc-groups-claim names, is neither text nor a list of texts", m.GroupsClaim)
	}
	for _, group := range groups {
		if group != "" && usable(m.GroupsPrefix+group) {
			p.Groups = append(p.Groups, m.GroupsPrefix+group)
		}
	}
	slices.Sort(p.Groups)
	return p, nil
}

// usable refuses blanks at the ends, since a header loses them and would then name somebody else.
func usable(name string) bool {
	return !strings.HasPrefix(name, reserved) && name == strings.TrimSpace(name) && !strings.ContainsFunc(name, unicode.IsControl)
}
