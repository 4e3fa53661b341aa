package parity

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
)

func TestComparisonAllowsOnlyTheStatedDifferences(t *testing.T) {
	var (
		job      = objectID{jobs, "shop", "migrate"}
		settings = objectID{schema.GroupResource{Resource: "configmaps"}, "shop", "settings"}
		secret   = objectID{schema.GroupResource{Resource: "secrets"}, "shop", "password"}
		r        = release{hooks: sets.New(job, settings), ordinary: sets.New(secret)}
		random   = randomFields{{secret, ".data.password"}: {}}
	)
	upgraded := func(password string) outcome {
		return outcome{
			before: state{settings: {".data.a": "1"}, secret: {".data.password": password, ".data.user": "old"}},
			after:  state{settings: {".data.a": "1"}, secret: {".data.password": password, ".data.user": "new"}},
			writes: []write{{settings, deleted}, {settings, created}, {job, created}, {job, deleted}, {secret, updated}},
			hooks:  state{job: {".spec.backoffLimit": "1"}},
		}
	}
	for name, c := range map[string]struct {
		change func(*outcome)
		want   string
	}{
		"another random value":         {func(*outcome) {}, ""},
		"an unchanged hook left alone": {func(o *outcome) { o.writes = o.writes[2:] }, ""},
		"a Job that runs twice":        {func(o *outcome) { o.writes = append(o.writes, write{job, created}) }, "order"},
		"a Job that does not run":      {func(o *outcome) { o.writes = o.writes[4:] }, "order"},
		"a pre-hook that runs last":    {func(o *outcome) { o.writes = []write{{secret, updated}, {job, created}} }, "order"},
		"another Job, since deleted":   {func(o *outcome) { o.hooks[job][".spec.backoffLimit"] = "2" }, "as created"},
		"a hook that stays":            {func(o *outcome) { o.after[job] = o.hooks[job] }, "only under Nave"},
		"a missing object":             {func(o *outcome) { delete(o.after, settings) }, "missing"},
		"another value":                {func(o *outcome) { o.after[secret][".data.user"] = "old" }, ".data.user is old"},
		"a missing random value":       {func(o *outcome) { delete(o.after[secret], ".data.password") }, "is unset"},
		"a password that is redrawn":   {func(o *outcome) { o.after[secret][".data.password"] = "z" }, "Helm kept"},
	} {
		t.Run(name, func(t *testing.T) {
			got := upgraded("y")
			c.change(&got)
			report := strings.Join(compare(upgraded("x"), got, r, random), "\n")
			if !strings.Contains(report, c.want) || c.want == "" && report != "" {
				t.Errorf("got the differences %q, want %q", report, c.want)
			}
		})
	}
}
