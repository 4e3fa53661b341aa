package ui

import (
	"bufio"
	"errors"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
)

const shopPath = "/syncs/nave-system/shop"

func ask(t *testing.T, s *Local, method, host, path string) *httptest.ResponseRecorder {
	t.Helper()
	w := httptest.NewRecorder()
	s.ServeHTTP(w, httptest.NewRequestWithContext(t.Context(), method, "http://"+host+s.visitor.prefix+path, nil))
	return w
}

// get returns a page without the token in its links. It must have the status and hold the texts.
func get(t *testing.T, s *Local, path string, status int, texts ...string) string {
	t.Helper()
	w := ask(t, s, http.MethodGet, "localhost", path)
	if w.Code != status {
		t.Fatalf("%s: got status %d, want %d\n%s", path, w.Code, status, w.Body)
	}
	page := strings.ReplaceAll(w.Body.String(), s.visitor.prefix+"/", "/")
	for _, text := range texts {
		if !strings.Contains(page, text) {
			t.Errorf("%s lacks %q\n%s", path, text, w.Body)
		}
	}
	return page
}

func TestOnlyRequestsAddressedToLoopbackAreAnswered(t *testing.T) {
	s := newWorld(1, "shop").serve()
	for _, c := range []struct {
		method, host, path string
		want               int
	}{
		{"GET", "127.0.0.1:6283", "/", 200},
		{"GET", "[::1]:6283", "/static/ui.js", 200},
		{"HEAD", "LOCALHOST:9000", shopPath, 200},
		{"GET", "example.com:6283", "/", 421},
		{"GET", "localhost.example.com", "/static/ui.js", 421},
		{"GET", "127.0.0.1.example.com", "/", 421},
		{"GET", "0.0.0.0:6283", "/", 421},
		{"POST", "localhost", "/", 405},
		{"OPTIONS", "localhost", "/", 405},
		{"GET", "localhost", "/nowhere", 404},
		{"GET", "localhost", "/syncs/nave-system/nothing", 404},
		{"GET", "localhost", shopPath + "/clusters/nowhere", 404},
	} {
		w := ask(t, s, c.method, c.host, c.path)
		if w.Code != c.want {
			t.Errorf("%+v: got %d", c, w.Code)
		}
		policy := w.Header().Get("Content-Security-Policy")
		if !strings.HasPrefix(policy, "default-src 'none';") || strings.Contains(policy, "unsafe") || w.Header().Get("X-Content-Type-Options") != "nosniff" {
			t.Errorf("%+v: the headers are %v", c, w.Header())
		}
	}
}

func TestNothingIsServedWithoutTheToken(t *testing.T) {
	s := newWorld(1, "shop").serve()
	ours := s.visitor.prefix
	for _, prefix := range []string{"", NewLocal(nil, nil).visitor.prefix, ours[:len(ours)-1], ours + "x", "/static/.."} {
		for _, path := range []string{"/", shopPath, shopPath + "/clusters/c-0001", "/static/ui.js", "/nowhere"} {
			for _, accept := range []string{"text/html", eventStream} {
				w, r := httptest.NewRecorder(), httptest.NewRequestWithContext(t.Context(), "GET", "http://localhost"+prefix+path, nil)
				r.Header.Set("Accept", accept)
				s.ServeHTTP(w, r)
				if body := w.Body.String(); w.Code != http.StatusForbidden || strings.Contains(body, "shop") || strings.Contains(body, ours) {
					t.Errorf("%s as %s: got %d\n%s", prefix+path, accept, w.Code, body)
				}
			}
		}
	}
}

func TestTheTokenIsInEveryLinkAndLeavesInNoReferer(t *testing.T) {
	s, links := newWorld(60, "shop").serve(), regexp.MustCompile(`(?:href|src|action)="([^"#][^"]*)"`)
	for _, path := range []string{"/?cluster=c", shopPath, shopPath + "/clusters/c-0001", "/nowhere"} {
		w := ask(t, s, http.MethodGet, "localhost", path)
		if policy := w.Header().Get("Referrer-Policy"); policy != "no-referrer" {
			t.Errorf("%s has the referrer policy %q", path, policy)
		}
		found := find(links, w.Body.String())
		if len(found) == 0 {
			t.Errorf("%s has no links", path)
		}
		for _, link := range found {
			if !strings.HasPrefix(link, s.visitor.prefix+"/") {
				t.Errorf("%s links to %s", path, link)
			}
		}
	}
}

func TestForeignTextStaysText(t *testing.T) {
	const (
		hostile = "\"><script>x</script>\x1b[2J\u202e\r"
		shown   = `&#34;&gt;&lt;script&gt;x&lt;/script&gt;\x1b[2J\u202e\r`
	)
	w := newWorld(2, "shop")
	w.awaitShop(hostile)
	target := w.report("shop", 1, v1alpha1.ReasonApplyFailed, hostile)
	target.Status.Errors = []v1alpha1.ObjectMessage{{Object: v1alpha1.ObjectRef{Kind: "ConfigMap", Name: hostile}, Message: hostile}}
	target.Status.Drift = []v1alpha1.Drift{{Fields: []v1alpha1.DriftedField{{Path: hostile, Manager: hostile}}}}
	for _, path := range []string{"/", shopPath, shopPath + "/clusters/c-0001"} {
		if page := get(t, w.serve(), path, 200, shown); strings.Contains(page, "<script>") || strings.ContainsAny(page, "\x1b\u202e\r") {
			t.Errorf("%s lets it through:\n%s", path, page)
		}
	}
}

func TestPagesSayWhatIsMissing(t *testing.T) {
	s := NewLocal(NewServer(nil), nil)
	get(t, s, "/", 200, "Reading the hub")
	s.server.publish(news{refusal: "syncs are forbidden"})
	get(t, s, shopPath, 403, "syncs are forbidden")
	s.server.show(&newWorld(0).Snapshot)
	get(t, s, "/", 200, "No Syncs yet", "nave join")

	tenant := newWorld(2, "shop")
	tenant.Clusters, tenant.Forbidden = nil, []string{"SpokeCluster"}
	s.server.show(&tenant.Snapshot)
	get(t, s, shopPath+"/clusters/c-0001", 200, "may not read them: SpokeClusters")
	get(t, s, "/?labels=env", 400, "their labels cannot be selected")
	s.server.setOutage(errors.New("connection refused"))
	get(t, s, "/", 200, "Lost the hub", "connection refused", "c-0001")
}

func TestAPageIsLiveOnlyWhileTheControllerReconciles(t *testing.T) {
	s := NewLocal(NewServer(nil), nil)
	for _, c := range []struct {
		controller fleet.Controller
		says       string
		live       bool
	}{
		{fleet.Controller{State: fleet.ControllerRunning}, "c-0001", true},
		{fleet.Controller{State: fleet.ControllerNotRunning, Message: "it <stopped>"}, "it &lt;stopped", false},
		{fleet.Controller{State: fleet.ControllerStuck, Message: "it is stuck"}, "Nothing is reconciling", false},
		{fleet.Controller{State: fleet.ControllerUnknown}, "not known whether the controller runs", true},
	} {
		w := newWorld(2, "shop")
		w.Controller = c.controller
		s.server.show(&w.Snapshot)
		for _, path := range []string{"/", shopPath} {
			if page := get(t, s, path, 200, c.says); strings.Contains(page, `id="live"`) != c.live {
				t.Errorf("with a controller that is %s, want %s to be live: %t", c.controller.State, path, c.live)
			}
		}
	}
}

func TestAStreamSendsThePageAgainWhenItChanges(t *testing.T) {
	s := newWorld(1, "shop").serve()
	server := httptest.NewServer(s)
	defer server.Close()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL+s.visitor.prefix+shopPath, nil)
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Accept", eventStream)
	response, err := server.Client().Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	lines := bufio.NewScanner(response.Body)
	next := func() (event string) {
		for lines.Scan() && lines.Text() != "" {
			data, ok := strings.CutPrefix(lines.Text(), "data: ")
			if !ok {
				t.Fatalf("a line is not data: %q", lines.Text())
			}
			event += data
		}
		return event
	}
	if event := next(); !strings.Contains(event, "Add shop") || !strings.Contains(event, s.visitor.prefix+"/") {
		t.Fatalf("the first event is %q", event)
	}
	later := newWorld(1, "shop")
	later.release("shop", 2, "One\n\nevent: two")
	s.server.show(&later.Snapshot)
	if event := next(); !strings.Contains(event, "Oneevent: two") {
		t.Errorf("the second event is %q", event)
	}
}
