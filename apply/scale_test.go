package apply

import "testing"

func TestWhichChangesOfOrdinalsLoseAPod(t *testing.T) {
	for name, test := range map[string]struct {
		before, after ordinals
		loses         bool
	}{
		"the same":      {ordinals{0, 3}, ordinals{0, 3}, false},
		"more":          {ordinals{0, 3}, ordinals{0, 4}, false},
		"from none":     {ordinals{0, 0}, ordinals{5, 6}, false},
		"fewer":         {ordinals{0, 3}, ordinals{0, 2}, true},
		"none":          {ordinals{0, 1}, ordinals{0, 0}, true},
		"a later start": {ordinals{0, 3}, ordinals{1, 4}, true},
	} {
		if loses := !test.after.covers(test.before); loses != test.loses {
			t.Errorf("%s: got %t, want %t", name, loses, test.loses)
		}
	}
}
