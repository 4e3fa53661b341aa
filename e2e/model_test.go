package e2e

import (
	"errors"
	"flag"
	"fmt"
	"regexp"
	"strconv"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/model"
	"github.com/nave-gitops/nave/e2e/internal/model/mistakes"
)

const usualModelSteps, usualModelSeed = 100, 1

var (
	modelSteps = flag.Int("model.steps", usualModelSteps, "the least number of random steps to play")
	modelSeed  = flag.Uint64("model.seed", usualModelSeed, "the seed of the first history; each further one has the next")
)

func TestSpokesFollowTheModelThroughRandomHistories(t *testing.T) {
	f := harness.NewFleet(t, harness.Options{Spokes: model.Spokes, Flags: []string{"--probe-interval=500ms"}})
	playHistories(t, model.Draw, func(t *testing.T, history model.History) {
		t.Helper()
		playHistory(t, f.For(t), history)
	})
}

func TestMistakesLoseNothingThroughRandomHistories(t *testing.T) {
	f := harness.NewFleet(t, harness.Options{Spokes: mistakes.Spokes, Workloads: true, Dialled: true}) // Some mistakes are in kubeconfigs.
	installGizmos(f)
	second := newSecondHub(f)
	made, kills := map[mistakes.Kind]int{}, 0
	playHistories(t, mistakes.Draw, func(t *testing.T, history mistakes.History) {
		t.Helper()
		playMistakes(t, f.For(t), second.For(t), history)
		for _, step := range history.Steps {
			if step.Mistake != "" {
				made[step.Mistake]++
			}
			if step.Kill != mistakes.Never {
				kills++
			}
		}
	})
	t.Logf("with %d kills, and these mistakes: %v", kills, made)
	usual := *modelSeed == usualModelSeed && *modelSteps >= usualModelSteps
	if usual && (len(made) < len(mistakes.Kinds) || kills == 0) {
		t.Errorf("the usual seeds must have a kill and each of %q", mistakes.Kinds)
	}
}

type randomHistory interface{ Len() int }

// playHistories plays one history for each seed, until they add up to -model.steps.
func playHistories[H randomHistory](t *testing.T, draw func(*rapid.T) H, play func(*testing.T, H)) {
	t.Helper()
	if *modelSteps < 1 || *modelSeed < 1 {
		t.Fatal("-model.steps and -model.seed must be at least 1")
	}
	steps, seed := 0, *modelSeed
	for ; steps < *modelSteps; seed++ {
		if !t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { steps += checkHistory(t, seed, draw, play) }) {
			t.Fatalf("failed after %d steps; to play this history again: make soak ONLY=%s SEED=%d STEPS=1",
				steps, t.Name(), seed)
		}
	}
	t.Logf("passed %d steps, with the seeds %d to %d", steps, *modelSeed, seed-1)
}

var (
	configureRapid = sync.OnceValue(func() error {
		return errors.Join(
			flag.Set("rapid.checks", "1"), flag.Set("rapid.steps", "50"), flag.Set("rapid.nofailfile", "true"))
	})
	// rapidSeed is held from setting -rapid.seed until rapid has read it, since parallel tests share that flag.
	rapidSeed sync.Mutex
)

// checkHistory plays the history of one seed, and returns its length. After a
// failure, rapid looks for a shorter one until -rapid.shrinktime has passed.
func checkHistory[H randomHistory](t *testing.T, seed uint64, draw func(*rapid.T) H, play func(*testing.T, H)) int {
	t.Helper()
	rapidSeed.Lock()
	seedRead := sync.OnceFunc(rapidSeed.Unlock)
	defer seedRead()
	if err := errors.Join(configureRapid(), flag.Set("rapid.seed", strconv.FormatUint(seed, 10))); err != nil {
		t.Fatal(err)
	}
	// Rapid repeats a failure several times, and discards one that a race does
	// not bring back. So each history is played once, and its verdict stands.
	passed, steps := map[string]bool{}, 0
	rapid.Check(quietRapid{t}, func(rt *rapid.T) {
		seedRead()
		history := draw(rt)
		key := fmt.Sprint(history)
		if _, played := passed[key]; !played {
			steps = history.Len()
			passed[key] = t.Run(fmt.Sprint("steps=", steps), func(t *testing.T) { play(t, history) })
		}
		if !passed[key] {
			rt.Fatalf("the history failed")
		}
	})
	return steps
}

// quietRapid drops rapid's list of the numbers that it drew, and its advice on
// flags that this test sets itself. A history that fails lists its steps.
type quietRapid struct{ *testing.T }

func (quietRapid) Logf(string, ...any) {}

func (q quietRapid) Errorf(format string, args ...any) {
	q.Error(regexp.MustCompile(`\nTo reproduce.*|\nFailed test output:`).ReplaceAllString(fmt.Sprintf(format, args...), ""))
}
