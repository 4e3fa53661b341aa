package charset_test

import (
	"strings"
	"testing"

	"github.com/nave-gitops/nave/api/charset"
)

func TestDecodeGivesUTF8WithoutMarks(t *testing.T) {
	for name, c := range map[string]struct{ data, want string }{
		"nothing":         {"", ""},
		"only a mark":     {"\xff\xfe", ""},
		"UTF-8":           {"é\r\n\uFFFD", "é\r\n\uFFFD"},
		"UTF-8, marked":   {"\uFEFFé", "é"},
		"joined files":    {"\uFEFFa\n\uFEFFb\uFEFF", "a\nb\uFEFF"},
		"UTF-16LE":        {"\xff\xfe\xe9\x00\x3d\xd8\x00\xde", "é😀"},
		"UTF-16BE":        {"\xfe\xff\x00\xe9\xd8\x3d\xde\x00", "é😀"},
		"Latin-1 is kept": {"# \xe9", "# \xe9"},
	} {
		if got, err := charset.Decode([]byte(c.data)); err != nil || string(got) != c.want {
			t.Errorf("%s: got %q and the error %v, want %q", name, got, err, c.want)
		}
	}
}

func TestDecodeRefusesWhatItWouldMisread(t *testing.T) {
	for name, c := range map[string]struct{ data, want string }{
		"UTF-16LE, no mark": {"a\x00", "line 1: holds a NUL"},
		"UTF-16BE, no mark": {"\x00a", "line 1: holds a NUL"},
		"UTF-32LE":          {"\xff\xfe\x00\x00a\x00\x00\x00", "line 1: holds a NUL"},
		"UTF-32BE":          {"\x00\x00\xfe\xff\x00\x00\x00a", "line 1: holds a NUL"},
		"UTF-16 appended":   {"a\nb\x00", "line 2: holds a NUL"},
		"half a character":  {"\xff\xfe\n\x00a", "line 2: invalid UTF-16"},
		"half a pair":       {"\xff\xfe\x3d\xd8a\x00", "line 1: invalid UTF-16"},
	} {
		if _, err := charset.Decode([]byte(c.data)); err == nil || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("%s: got the error %v, want %q", name, err, c.want)
		}
	}
}
