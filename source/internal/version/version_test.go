package version

import (
	"cmp"
	"strings"
	"testing"

	"github.com/Masterminds/semver/v3"
)

func TestVersionsAscend(t *testing.T) {
	all := strings.Fields(`1.0.0-rc.1+99 1.0.0 1.0.0+9 1.0.0+010 1.0.0+10.1 1.0.0+99999999999999999999
		1.0.0+build.9 1.0.0+build.10 1.0.0+k3s2 1.0.0+k3s10 1.0.1`)
	for i, a := range all {
		for j, b := range all {
			if got := Compare(semver.MustParse(a), semver.MustParse(b)); got != cmp.Compare(i, j) {
				t.Errorf("%s against %s gives %d", a, b, got)
			}
		}
	}
}
