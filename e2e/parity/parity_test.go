package parity

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/e2e/internal/harness"
)

// patience covers a step of the largest charts, with all of Nave's waits for health.
const patience = 150 * time.Second

type step string

const (
	install step = "install"
	upgrade step = "upgrade"
	removal step = "removal"
)

// reference is the tool that Nave must equal.
type reference interface {
	// preview renders what a step would deliver, with new random values.
	preview(step) []*unstructured.Unstructured
	// perform returns once the step's hooks have ended.
	perform(step)
	// release describes what the latest step worked on.
	release() release
}

func TestParity(t *testing.T) {
	harness.LocalOnly(t, "API servers that call no webhooks")
	corpus := cmp.Or(os.Getenv("NAVE_PARITY_CORPUS"), filepath.Join("parity", "testdata"))
	names, program := entryNames(t, corpus), findHelm(t)
	// Entries take turns, since charts have objects outside their namespace.
	fleet := harness.NewFleet(t, harness.Options{Spokes: 2, Workloads: true, PublicCharts: true})
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			e := readEntry(t, filepath.Join(corpus, name))
			t.Run("lifecycle", func(t *testing.T) { testLifecycle(t, fleet.For(t), e, program) })
			if e.isChart() {
				t.Run("adoption", func(t *testing.T) { testAdoption(t, fleet.For(t), e, program) })
			}
		})
	}
}

// trial takes one entry through its steps on both clusters.
type trial struct {
	t         *testing.T
	cluster   *cluster // The reference's.
	reference reference
	nave      *nave
	random    randomFields
}

func testLifecycle(t *testing.T, f *harness.Fleet, e entry, program string) {
	t.Helper()
	f.Patience = patience
	namespace := f.NewName()
	c := borrow(t, f, f.Spokes[0], namespace)
	n := newNave(t, e, borrow(t, f, f.Spokes[1], namespace))
	tr := trial{t: t, cluster: c, nave: n, random: randomFields{}}
	if e.isChart() {
		tr.reference = &helm{program: program, repo: n.source.Repo.Dir(), cluster: c}
	} else {
		tr.reference = &kubectl{repo: n.source.Repo.Dir(), kustomize: e.kustomization() != "", cluster: c}
	}

	want, got := tr.play(install, state{}, state{})
	n.source.Commit(e.changed, e.removed...)
	want, got = tr.play(upgrade, want, got)
	tr.play(removal, want, got)
}

// play performs a step on both clusters at once, reports how they differ, and returns their new states.
func (tr trial) play(s step, wantBefore, gotBefore state) (wantAfter, gotAfter state) {
	t := tr.t
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	first := tr.reference.preview(s)
	var second []*unstructured.Unstructured
	if s != install {
		second = tr.reference.preview(s)
	}
	hooks := slices.DeleteFunc(slices.Clone(first), func(obj *unstructured.Unstructured) bool { return !isHook(obj) })
	wantRecorder, gotRecorder := record(ctx, tr.cluster, wantBefore, hooks), record(ctx, tr.nave.cluster, gotBefore, hooks)

	tr.nave.begin(s)
	tr.reference.perform(s)
	if s == install {
		// This render asks no cluster, so it can wait, and then also finds fields that follow the clock.
		second = tr.reference.preview(s)
	}
	// The chart's own kinds are served only now.
	tr.random.learn(tr.cluster, first, second)
	r := tr.reference.release()
	want := wantRecorder.outcome(r.hooks)
	if len(compareStates(tr.random.mask(want.before), tr.random.mask(want.after))) == 0 && s != removal {
		t.Fatalf("%s: the reference changed no object, so there is nothing to compare", s)
	}

	var (
		got         outcome
		differences []string
		applied     time.Time
	)
	tr.cluster.f.Eventually(func() error {
		done, err := tr.nave.progress(s)
		if err != nil {
			return err
		}
		applied = cmp.Or(applied, time.Now())
		got = gotRecorder.outcome(r.hooks)
		differences = compare(want, got, r, tr.random)
		// A Sync that never becomes Ready runs its last hooks and prunes when it stops waiting for health.
		if len(differences) > 0 && !done && time.Since(applied) < 2*healthTimeout {
			return errors.New(strings.Join(differences, "\n"))
		}
		return nil
	})
	if len(differences) > 0 {
		t.Errorf("%s: Nave differs:\n%s", s, strings.Join(differences, "\n"))
	} else {
		order := r.order(want.writes, tr.random.mask(want.before), tr.random.mask(want.after))
		t.Logf("%s: %d objects and %d hooks agree, with %d random fields, in the order %q",
			s, len(want.after), len(want.hooks), len(tr.random), order)
	}
	return want.after, got.after
}
