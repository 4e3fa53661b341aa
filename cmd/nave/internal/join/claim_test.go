package join

import (
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
)

func TestWhichAccountsARegistrationMayRevoke(t *testing.T) {
	me := owner{"hub", "eu-1"}
	of := func(o owner) account { return account{name: "a", uid: "1", owner: o} }
	westward := account{name: "b", uid: "2", owner: owner{"west", "europe"}}
	for name, test := range map[string]struct {
		claim   claim
		account account
		beside  []account
		own     bool
		kept    string
	}{
		"its own":                    {account: of(me), own: true},
		"its own, beside other hubs": {claim: claim{hubs: 1}, account: of(me), own: true},
		"another hub's":              {account: of(owner{"west", "eu-1"}), kept: "another hub"},
		"another name's":             {claim: claim{registered: sets.New("eu-2")}, account: of(owner{"hub", "eu-2"})},
		"a deleted name's":           {account: of(owner{"hub", "eu-2"}), own: true},
		"its own before a restore":   {claim: claim{token: "1"}, account: of(owner{"lost", "eu-1"}), own: true},
		"used by another name": {
			claim: claim{users: map[types.UID]string{"1": "eu-2"}}, account: of(me), kept: "eu-2 uses it",
		},
		"made by hand": {
			claim: claim{token: "1"}, account: account{name: "a", uid: "1", foreign: true}, kept: "did not make",
		},
		"an export":                   {account: of(owner{"", "eu-1"}), own: true},
		"an export for another name":  {account: of(owner{"", "eu-2"})},
		"an export, with other hubs":  {claim: claim{hubs: 1}, account: of(owner{"", "eu-1"}), kept: "another hub"},
		"an export that this hub has": {claim: claim{hubs: 1, token: "1"}, account: of(owner{"", "eu-1"}), own: true},
		"unowned, with its token":     {claim: claim{token: "1"}, account: of(owner{}), own: true},
		"unowned, on its spoke":       {claim: claim{presumed: true}, account: of(owner{}), own: true},
		"unowned and unknown":         {account: of(owner{}), kept: "no record"},
		"unowned and shared":          {claim: claim{token: "1", hubs: 1}, account: of(owner{}), kept: "another hub"},
		"unowned, and the other hub has moved": {
			claim: claim{token: "1", hubs: 1}, account: of(owner{}), beside: []account{westward}, own: true,
		},
	} {
		test.claim.owner = me
		own, kept := test.claim.partition(append(test.beside, test.account))
		why := strings.Join(kept, "")
		explained := (why == "") == (test.kept == "") && strings.Contains(why, test.kept)
		if (len(own) == 1) != test.own || len(own) > 1 || !explained {
			t.Errorf("%s: got %v and %q, want %t and %q", name, own, why, test.own, test.kept)
		}
	}
}

func TestOtherHubsShowInTheInventories(t *testing.T) {
	for owners, want := range map[string]int{
		"":                             0,
		"nave/n/here nave/m/here":      0,
		"nave/n/here west/n/here":      1,
		"nave/n/here nave/n/elsewhere": 0,
		"west/n/elsewhere":             1,
		"nave/n/here west/n/here west/n/elsewhere east/n/elsewhere": 2,
	} {
		isHere := func(sync string) bool { return strings.HasSuffix(sync, "/here") }
		if got := otherHubs(strings.Fields(owners), isHere); got != want {
			t.Errorf("%q: got %d, want %d", owners, got, want)
		}
	}
}

func TestAJoinKeepsTheRoleOfTheAccountInUse(t *testing.T) {
	with := func(uid types.UID, role string) account {
		return account{uid: uid, bindings: []rbacv1.ClusterRoleBinding{{RoleRef: rbacv1.RoleRef{Name: role}}}}
	}
	narrow, wide, dangling := with("1", "narrow"), with("2", "cluster-admin"), with("", "cluster-admin")
	for name, test := range map[string]struct {
		token types.UID
		own   []account
		want  string
	}{
		"a first join":                       {},
		"beside a wider export":              {token: "1", own: []account{narrow, wide}, want: "narrow"},
		"beside the binding of a former one": {own: []account{dangling, narrow}, want: "narrow"},
		"with its account deleted":           {own: []account{with("", "narrow")}, want: "narrow"},
		"with no way to tell":                {own: []account{narrow, wide}, want: "--cluster-role"},
	} {
		got, err := claim{token: test.token}.earlierRole(test.own, test.own)
		if err != nil && (test.want != "--cluster-role" || !strings.Contains(err.Error(), test.want)) || err == nil && got != test.want {
			t.Errorf("%s: got %q and %v, want %q", name, got, err, test.want)
		}
	}
}
