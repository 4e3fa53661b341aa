package plan

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/vars"
)

// A Probe asks that a check be measured for one cluster, from now on. Probes with equal checks share their measurements.
type Probe struct {
	// ID changes whenever earlier measurements stop counting.
	ID string
	// Check has its variables resolved, unless Err says why that has failed.
	Check v1alpha1.Check
	Err   error
	Soak  time.Duration
}

// A Reading sums up the measurements of a Probe. The zero Reading is that of one without any.
type Reading struct {
	// Last is the latest measurement, or else the one with which the check has failed.
	Last v1alpha1.CheckResult
	// Passed says that it has held for a whole soak, and Failed that it has missed its limit too often.
	Passed, Failed bool
	// Since is when the present run of measurements with Last's verdict began.
	Since time.Time
	// FirstGap is when it first had no value, if it has not passed since.
	FirstGap time.Time
}

// patienceEnd returns when a check without a value needs a person. Short gaps that keep spoiling its soak count too.
func (r Reading) patienceEnd(timeout, soak time.Duration) time.Time {
	if end := r.FirstGap.Add(soak + timeout); !r.FirstGap.IsZero() && end.Before(r.Since.Add(timeout)) {
		return end
	}
	return r.Since.Add(timeout)
}

// plainValue matches what cannot end a string in a query, or lead a URL elsewhere.
var plainValue = regexp.MustCompile(`^[\w.:-]*$`)

// resolveCheck puts a cluster's variables into a check.
func resolveCheck(check v1alpha1.Check, values vars.Values) (_ v1alpha1.Check, err error) {
	check = *check.DeepCopy()
	server := check.Server()
	// A variable at the start is a whole address.
	base, rest := "", server.URL
	if end := strings.IndexByte(rest, '}'); strings.HasPrefix(rest, "${") && end > 0 {
		if base, err = values.Expand(rest[:end+1]); err != nil {
			return check, fmt.Errorf("url: %w", err)
		}
		rest = rest[end+1:]
	}
	if rest, err = expandPlain(rest, values); err != nil {
		return check, fmt.Errorf("url: %w", err)
	}
	server.URL = base + rest
	if check.Prometheus != nil {
		if check.Prometheus.Query, err = expandPlain(check.Prometheus.Query, values); err != nil {
			return check, fmt.Errorf("query: %w", err)
		}
	}
	return check, nil
}

func expandPlain(text string, values vars.Values) (string, error) {
	for _, name := range vars.Mentions(text) {
		if !plainValue.MatchString(values[name]) {
			return "", fmt.Errorf("${%s} may hold only letters, digits and . _ : - here", name)
		}
	}
	return values.Expand(text)
}

// ofWholeWave reports whether a check names no variable, and so says the same of every cluster.
func ofWholeWave(check v1alpha1.Check) bool {
	text := check.Server().URL
	if check.Prometheus != nil {
		text += check.Prometheus.Query
	}
	return len(vars.Mentions(text)) == 0
}

func validateCheck(check v1alpha1.Check) error {
	// Every variable has a value, so that only a slip in its spelling is an error.
	values, texts := vars.Values{}, check.Server().URL
	if p := check.Prometheus; p != nil {
		texts += p.Query
		least, minErr := strconv.ParseFloat(p.Min, 64)
		if most, err := strconv.ParseFloat(p.Max, 64); err == nil && minErr == nil && least > most {
			return errors.New("min: is above max, so no value holds")
		}
	}
	for _, name := range vars.Mentions(texts) {
		values[name] = "1"
	}
	_, err := resolveCheck(check, values)
	return err
}
