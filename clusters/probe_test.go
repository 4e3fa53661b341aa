package clusters

import (
	"net/http"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyAQuickClusterIsGivenUpQuickly(t *testing.T) {
	for took, want := range map[time.Duration]time.Duration{
		time.Millisecond: 5 * time.Second, 2 * time.Second: 5 * time.Second,
		3 * time.Second: 10 * time.Second, 15 * time.Second: 10 * time.Second,
	} {
		if got := timeoutAfter(took); got != want {
			t.Errorf("after a probe of %s the next has %s, want %s", took, got, want)
		}
	}
}

func TestASuccessPutsAProbeOffOnce(t *testing.T) {
	const s = time.Second
	for name, c := range map[string]struct {
		status, failures int
		answersAt        []time.Duration
		want             time.Duration
	}{
		"silence":                {want: 10 * s},
		"a success":              {status: http.StatusOK, answersAt: []time.Duration{4 * s}, want: 14 * s},
		"successes without end":  {status: http.StatusOK, answersAt: []time.Duration{9 * s, 18 * s, 27 * s}, want: 19 * s},
		"the error of a proxy":   {status: http.StatusBadGateway, answersAt: []time.Duration{4 * s}, want: 10 * s},
		"a success, after fails": {status: http.StatusOK, failures: 10, answersAt: []time.Duration{4 * s}, want: 10 * s},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p := prober[string]{conn: &conn[string]{opts: &Options[string]{ProbeInterval: 10 * s}}, failures: c.failures}
				p.answers.next = answering(c.status)
				for _, at := range c.answersAt {
					defer time.AfterFunc(at, func() {
						if response, err := p.answers.RoundTrip(nil); err == nil {
							response.Body.Close()
						}
					}).Stop()
				}
				began := time.Now()
				p.await(t.Context())
				if took, jitter := time.Since(began), s+minProbeGap; took < c.want || took > c.want+jitter {
					t.Errorf("the probe came after %s, want %s", took, c.want)
				}
			})
		})
	}
}

// answering is a server that gives one status.
type answering int

func (a answering) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: int(a), Body: http.NoBody}, nil
}
