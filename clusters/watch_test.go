package clusters_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/nave-gitops/nave/e2e/local"
)

func TestSubscribersShareAWatchThatEndsWithTheLast(t *testing.T) {
	f := newFixture(t, common)
	f.paint("wall", "red")
	var lists atomic.Int32
	streams := make(chan context.Context, 10)
	session := f.connect(tapped(common.Config(), func(r *http.Request) {
		if isWatch(r) {
			streams <- r.Context()
		} else if strings.HasSuffix(r.URL.Path, "/configmaps") {
			lists.Add(1)
		}
	}))
	w := f.watch(session, "a")
	if f.watch(session, "b") != w {
		t.Error("the second subscriber got another watch")
	}
	f.wantColour(w, "wall", "red")
	f.paint("wall", "blue")
	f.waitNews("red>blue [a b]")

	session.Retain("a", nil)
	session.Retain("b", []schema.GroupVersionResource{configMaps})
	f.erase("wall")
	f.waitNews("blue> [b]")
	f.wantColour(w, "wall", "")
	if lists.Load() != 1 || len(streams) != 1 {
		t.Errorf("there were %d lists and %d streams, want one of each", lists.Load(), len(streams))
	}

	session.Retain("b", nil)
	if (<-streams).Err() == nil {
		t.Error("the stream outlived its subscribers")
	}
	f.paint("door", "green")
	f.wantColour(f.watch(session, "c"), "door", "green")
}

func TestAWatchThatHasMissedNothingIsVerifiedByOneList(t *testing.T) {
	f := newFixture(t, common)
	f.paint("wall", "red")
	var lists atomic.Int32
	w := f.watch(f.connect(tapped(common.Config(), func(r *http.Request) {
		if !isWatch(r) && strings.HasSuffix(r.URL.Path, "/configmaps") {
			lists.Add(1)
		}
	})), "a")
	changes := w.Changes()
	_, err := w.Verify(t.Context(), 0)
	must(t, err)
	if lists.Load() != 2 || w.Changes() != changes {
		t.Errorf("opening and verifying took %d lists, and made %d changes", lists.Load(), w.Changes()-changes)
	}
}

func TestAListOfSeveralPagesIsReadWhole(t *testing.T) {
	const objects = 251
	f := newFixture(t, common)
	for i := range objects {
		f.paint(fmt.Sprint("tile-", i), "white")
	}
	w := f.watch(f.connect(common.Config()), "a")
	for i := range objects {
		f.wantColour(w, fmt.Sprint("tile-", i), "white")
	}
}

// holdFirstStream keeps the first watch request from the server until resume.
func holdFirstStream(change func(*http.Request)) (hold func(*http.Request), resume func()) {
	var taken atomic.Bool
	resumed := make(chan struct{})
	return func(r *http.Request) {
		if isWatch(r) && !taken.Swap(true) {
			select {
			case <-resumed:
				change(r)
			case <-r.Context().Done():
			}
		}
	}, sync.OnceFunc(func() { close(resumed) })
}

func TestAnExpiredWatchListsAgainAndReportsWhatItMissed(t *testing.T) {
	t.Parallel()
	// Unlike the first cluster on an etcd, this one does not remember version 1.
	cluster, err := plane.NewCluster(t.Context(), "late", local.Options{})
	must(t, err)
	t.Cleanup(cluster.Close)
	f := newFixture(t, cluster)
	f.paint("wall", "red")
	f.paint("door", "green")
	hold, resume := holdFirstStream(func(r *http.Request) {
		query := r.URL.Query()
		query.Set("resourceVersion", "1")
		r.URL.RawQuery = query.Encode()
	})
	w := f.watch(f.connect(tapped(cluster.Config(), hold)), "a")
	f.paint("wall", "pink")
	f.paint("wall", "blue")
	f.paint("roof", "black")
	f.erase("door")

	resume()
	for _, news := range []string{"red>blue [a]", ">black [a]", "green> [a]"} {
		f.waitNews(news)
	}
	f.paint("roof", "grey")
	f.waitNews("black>grey [a]")
	f.wantColour(w, "door", "")
}

func TestAWorkerReadsItsOwnWritesButRevivesNothing(t *testing.T) {
	f := newFixture(t, common)
	hold, resume := holdFirstStream(func(*http.Request) {})
	w := f.watch(f.connect(tapped(common.Config(), hold)), "a")
	red, blue := f.paint("wall", "red"), f.paint("wall", "blue")
	w.Observe(blue)
	w.Observe(red)
	f.wantColour(w, "wall", "blue")

	resume()
	f.erase("wall")
	f.waitNews("blue> [a]")
	w.Observe(blue)
	f.wantColour(w, "wall", "")
	if f.heard("blue>red [a]") {
		t.Error("an event that was behind a response counted as a change")
	}
}

func TestWhereWatchingIsForbiddenVerifyFindsChanges(t *testing.T) {
	f := newFixture(t, common)
	f.paint("wall", "red")
	w := f.watch(f.connect(f.limited("list")), "a")
	eventually(t, "the watch is refused", func() bool {
		requests, err := common.Requests()
		must(t, err)
		return slices.ContainsFunc(requests, func(r local.Request) bool {
			return r.Impersonated == f.name && r.Verb == "watch" && r.Code == http.StatusForbidden
		})
	})
	f.paint("wall", "blue")
	_, err := w.Verify(t.Context(), time.Hour)
	must(t, err)
	f.wantColour(w, "wall", "red")

	_, err = w.Verify(t.Context(), 0)
	must(t, err)
	f.wantColour(w, "wall", "blue")
	f.erase("wall")
	_, err = w.Verify(t.Context(), 0)
	must(t, err)
	f.wantColour(w, "wall", "")
}

func TestWhereListingIsForbiddenOnlyResponsesAreKnownAndNotForLong(t *testing.T) {
	f := newFixture(t, common)
	wall := f.paint("wall", "red")
	w := f.watch(f.connect(f.limited("get")), "a")
	f.wantColour(w, "wall", "")
	w.Observe(wall)
	f.wantColour(w, "wall", "red")

	_, err := w.Verify(t.Context(), 0)
	must(t, err)
	f.wantColour(w, "wall", "")
	f.waitNews("red> [a]")
}

func TestAFailedListIsAnErrorAndIsTriedAgain(t *testing.T) {
	f := newFixture(t, common)
	f.paint("wall", "red")
	var revoked atomic.Bool
	session := f.connect(tapped(common.Config(), func(r *http.Request) {
		if revoked.Load() && strings.HasSuffix(r.URL.Path, "/configmaps") {
			r.Header.Set("Authorization", "Bearer revoked")
		}
	}))
	revoked.Store(true)
	if _, err := session.Watch(t.Context(), "a", configMaps); err == nil {
		t.Fatal("a refused token gave an empty watch")
	}
	revoked.Store(false)
	w := f.watch(session, "a")

	revoked.Store(true)
	if _, err := w.Verify(t.Context(), 0); err == nil {
		t.Error("a refused token verified the watch")
	}
	f.wantColour(w, "wall", "red")
}

// An API server that has restarted refuses everyone until it has loaded its roles.
func TestAWatchThatIsRefusedJustAfterItBrokeGoesOn(t *testing.T) {
	t.Parallel()
	f := newFixture(t, common)
	var streams atomic.Int32
	w := f.watch(f.connect(tapped(common.Config(), func(r *http.Request) {
		if !isWatch(r) {
			return
		}
		switch streams.Add(1) {
		case 1:
			r.URL.RawQuery = "timeoutSeconds=1&" + r.URL.RawQuery
		case 2:
			r.Header.Set("Impersonate-User", "nobody")
		}
	})), "a")
	eventually(t, "the watch is refused", func() bool { return streams.Load() >= 2 })
	f.paint("late", "red")
	eventually(t, "the watch delivers", func() bool { got, _, _ := w.Get(f.name, "late"); return got == "red" })
}
