package reasons

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestTheManualSaysWhichReasonsStall(t *testing.T) {
	text, err := os.ReadFile("../../docs/sync.md")
	if err != nil {
		t.Fatal(err)
	}
	_, rows, _ := strings.Cut(string(text), "| Reason | Cause | Stalled |\n|---|---|---|\n")
	rows, _, _ = strings.Cut(rows, "\n\n")
	checked := 0
	for row := range strings.Lines(rows) {
		cells := strings.Split(row, "|")
		stalls := strings.TrimSpace(cells[3]) == "yes"
		for _, reason := range regexp.MustCompile(`\w+`).FindAllString(cells[1], -1) {
			checked++
			if got := Of(reason).Final; got != stalls {
				t.Errorf("%s: the table has final %t, and the manual %t", reason, got, stalls)
			}
		}
	}
	if checked == 0 {
		t.Error("the manual has no table of reasons")
	}
}
