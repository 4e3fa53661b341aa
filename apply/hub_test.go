package apply

import (
	"errors"
	"testing"
	"time"

	"github.com/nave-gitops/nave/apply/internal/inventory"
)

func TestWhoseAnInventoryIs(t *testing.T) {
	early := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	late := early.Add(time.Hour)
	for name, test := range map[string]struct {
		stored    inventory.Header
		takeovers map[string]time.Time
		ours      bool
	}{
		"without an identity":          {ours: true},
		"this hub's":                   {stored: inventory.Header{Hub: "a"}, ours: true},
		"another's":                    {stored: inventory.Header{Hub: "b"}},
		"another's, and accepted":      {inventory.Header{Hub: "b"}, map[string]time.Time{"b": early}, true},
		"a third's":                    {inventory.Header{Hub: "c"}, map[string]time.Time{"b": early}, false},
		"taken back since":             {inventory.Header{Hub: "b", TakenOver: late}, map[string]time.Time{"b": early}, false},
		"taken back, and then again":   {inventory.Header{Hub: "b", TakenOver: early}, map[string]time.Time{"b": late}, true},
		"both approved at one instant": {inventory.Header{Hub: "b", TakenOver: late}, map[string]time.Time{"b": late}, false},
	} {
		header, err := Hub{ID: "a", Takeovers: test.takeovers}.claim(test.stored)
		if test.ours && (err != nil || header.Hub != "a") || !test.ours && !errors.Is(err, OtherHubError{test.stored.Hub}) {
			t.Errorf("%s: the inventory would be %q's, with the error %v", name, header.Hub, err)
		}
	}
}
