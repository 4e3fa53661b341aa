package apply

import (
	"strings"
	"testing"
	"time"

	"github.com/nave-gitops/nave/apply/internal/health"
)

func TestAWorkloadStaysHealthyWhileOthersScaleIt(t *testing.T) {
	// A step is a minute, and has the available and the wanted Pods. A star is a new manifest, and an
	// exclamation mark a failure. Want has a y for each step that counts as healthy.
	for name, c := range map[string]struct{ steps, want string }{
		"a Pod at a time":           {"2/2 2/3 3/4 4/5 5/6 6/7 7/7", "yyyyyyy"},
		"down and up":               {"4/4 4/2 2/3 3/3", "yyyy"},
		"a Pod is lost":             {"2/2 1/2 1/3 3/3", "ynny"},
		"a Pod is lost on the way":  {"2/2 2/4 3/4 2/4 3/4", "yyynn"},
		"the new Pods never come":   {"2/2 2/3 2/4 2/5 2/6 3/6", "yyyynn"},
		"never healthy":             {"1/2 2/3", "nn"},
		"from nothing":              {"0/0 0/1 1/1", "yny"},
		"with a new manifest":       {"2/2 *2/3 *3/4", "ynn"},
		"past the rollout deadline": {"2/2 2/3 !2/3", "yyn"},
	} {
		var s scaling
		var got strings.Builder
		now := time.Unix(0, 0)
		for step := range strings.FieldsSeq(c.steps) {
			counts := strings.TrimLeft(step, "*!")
			is := health.Replicas{Counted: true, Available: int32(counts[0] - '0'), Wanted: int32(counts[2] - '0')}
			state, digest := health.Progressing, strings.Repeat("new", strings.Count(step, "*"))
			if step[0] == '!' {
				state = health.Failed
			} else if is.Available == is.Wanted {
				state = health.Healthy
			}
			now = now.Add(time.Minute)
			s = s.next("uid", digest, is, state, now)
			got.WriteString(map[bool]string{true: "y", false: "n"}[state == health.Healthy || !s.until.IsZero()])
		}
		if got.String() != c.want {
			t.Errorf("%s: got %s, want %s", name, &got, c.want)
		}
	}
}
