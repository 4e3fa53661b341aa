package message

import (
	"strings"
	"testing"
)

func TestTextBecomesOneShortPrintableLine(t *testing.T) {
	long := strings.Repeat("a", maxLength-1)
	for text, want := range map[string]string{
		"\n first\r\nsecond": "first",
		"bad \x1b[2J\xff":    "bad [2J",
		long + "b":           long + "b",
		long + "é":           long + "...",
	} {
		if got := Clip(text); got != want {
			t.Errorf("Clip(%q) is %q, want %q", text, got, want)
		}
	}
}
