package hostkeys

import (
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// allocated counts for the whole process, so no test of this package runs in parallel.
func allocated(run func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	run()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}

func TestTheLargestTextTakesMemoryInProportion(t *testing.T) {
	signer, key := newSigner(t)
	host := strings.Repeat("a", 253)
	for name, c := range map[string]struct {
		line   string
		factor int
	}{
		"blank lines":    {"\n", 1},
		"hashed names":   {knownhosts.HashHostname("other.test") + " " + key, 24},
		"broken hashes":  {strings.Repeat("|1|,", 10_000) + " " + key, 12},
		"empty patterns": {strings.Repeat(",", 60_000) + " " + key, 24},
		"many wildcards": {strings.Repeat("*a", 100) + "b " + key, 12},
		"a long pattern": {"*" + strings.Repeat("a", 60_000) + "b " + key, 4},
		"the same key":   {"* " + key, 24},
	} {
		text := []byte(strings.Repeat(c.line, (1<<20-400)/len(c.line)) + host + " " + key)
		var algorithms []string
		got := allocated(func() {
			h, err := Parse(text, host+":22")
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			if err := h.Check(host+":22", nil, signer.PublicKey()); err != nil {
				t.Errorf("%s: %v", name, err)
			}
			algorithms = h.Algorithms()
		})
		t.Logf("%s: allocated %d KiB", name, got>>10)
		if got > c.factor*len(text) {
			t.Errorf("%s: allocated %d times the text, want at most %d", name, got/len(text), c.factor)
		}
		// They all go into one packet, whose size servers limit.
		if !slices.Equal(algorithms, []string{ssh.KeyAlgoED25519}) {
			t.Errorf("%s: %d algorithms are offered, want one", name, len(algorithms))
		}
	}
}

func TestInputPastALimitIsRefusedUnparsed(t *testing.T) {
	_, key := newSigner(t)
	for want, c := range map[string]struct{ text, host string }{
		"it is above 1 MiB":       {strings.Repeat("git.test "+key, 20_000), "git.test"},
		"line 2 is above 64 KiB":  {"\ngit.test" + strings.Repeat(" a", 400_000), "git.test"},
		"longer than a host name": {"*" + strings.Repeat("a", 5000) + "b " + key, strings.Repeat("a", 10_000)},
	} {
		text := []byte(c.text)
		var err error
		got := allocated(func() { _, err = Parse(text, c.host+":22") })
		if err == nil || !strings.Contains(err.Error(), want) || got > 256<<10 {
			t.Errorf("got %v after allocating %d KiB, want %q", err, got>>10, want)
		}
	}
}
