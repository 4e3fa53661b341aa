package plan

import (
	"strings"
	"testing"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

func TestTheNearestVersionStandsForAStoredRelease(t *testing.T) {
	release := &v1alpha1.SyncReleaseSpec{Renders: []v1alpha1.Render{
		{Input: "a@v1.10.0"}, {Input: "a@v1.8.0-gke.1"}, {Input: "a@v1.9.0"}, {Input: "b"}, {Input: "c@v1.9.5"},
	}}
	for asked, want := range map[string]int{
		"a@v1.9.0": 2, "b@v1.9.0": 3, "b@": 3, "a@v1.11.0": 0, "a@v1.9.7": 2, "a@v1.8.0-gke.2": 1, "a@v1.7.0": 1,
		"a@": -1, "d@v1.9.0": -1,
	} {
		cluster := spoke("eu", "prod")
		var in Input
		in.Key, cluster.Status.KubernetesVersion, _ = strings.Cut(asked, "@")
		if got := RenderFor(release, in, cluster); got != want {
			t.Errorf("%s: got %d, want %d", asked, got, want)
		}
	}
}

func TestWhatMakesARelease(t *testing.T) {
	// Each word is INPUT=BUNDLE or INPUT=BUNDLE+SECRETS, and an input without a Bundle has failed.
	parse := func(word string) v1alpha1.Render {
		input, rest, _ := strings.Cut(word, "=")
		bundle, secrets, _ := strings.Cut(rest, "+")
		return v1alpha1.Render{Input: input, Bundle: bundle, SecretValues: secrets}
	}
	for name, tt := range map[string]struct {
		had, now string
		number   int64
		want     string
	}{
		"nothing":                     {"a=x+1", "a=x+1", 1, "a=x+1"},
		"another Bundle":              {"a=x", "a=y", 2, "a=y"},
		"other secret values":         {"a=x+1", "a=x+2", 2, "a=x+2"},
		"another input":               {"a=x", "a=x b=y", 1, "a=x b=y"},
		"a failure":                   {"a=x b=y", "a= b=z", 2, "a=x b=z"},
		"one render for all versions": {"a@v1.1.0=x a@v1.2.0=y", "a=z", 2, "a=z"},
		"a failure of that":           {"a@v1.1.0=x a@v1.2.0=y b=y", "a= b=z", 2, "a@v1.1.0=x a@v1.2.0=y b=z"},
	} {
		t.Run(name, func(t *testing.T) {
			latest, rendered := &v1alpha1.SyncReleaseSpec{Number: 1}, map[string]v1alpha1.Render{}
			for word := range strings.FieldsSeq(tt.had) {
				latest.Renders = append(latest.Renders, parse(word))
			}
			var inputs []string
			for word := range strings.FieldsSeq(tt.now) {
				r := parse(word)
				if inputs = append(inputs, r.Input); r.Bundle != "" {
					rendered[r.Input] = r
				}
			}
			next := NextRelease(latest, &v1alpha1.Sync{}, Commit{}, inputs, rendered)
			var got []string
			for _, r := range next.Renders {
				got = append(got, strings.TrimSuffix(r.Input+"="+r.Bundle+"+"+r.SecretValues, "+"))
			}
			if next.Number != tt.number || strings.Join(got, " ") != tt.want {
				t.Errorf("got release %d with %v, want %d with %s", next.Number, got, tt.number, tt.want)
			}
		})
	}
}
