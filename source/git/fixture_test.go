package git

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/nave-gitops/nave/e2e/local/gitserver"
)

// A fixture is a repository on a real server, and a Fetcher for it.
type fixture struct {
	t       *testing.T
	server  *gitserver.Server
	repo    *gitserver.Repo
	fetcher *Fetcher
	remote  Remote
	// version0 says that the server does not speak protocol 2.
	version0 bool
}

func start(t *testing.T, opts gitserver.Options) *fixture {
	t.Helper()
	server := must(gitserver.Start(t.TempDir(), opts))(t)
	t.Cleanup(func() { server.Close() })
	repo := must(server.Create(t.Context(), "fleet"))(t)
	f := &fixture{t: t, server: server, repo: repo, fetcher: NewFetcher(Limits{}), remote: Remote{URL: repo.URL()}, version0: opts.Version0}
	if opts.SSH {
		f.remote = Remote{URL: repo.SSHURL(), Secret: secret{"identity": server.Identity(), "known_hosts": server.KnownHosts()}}
	}
	return f
}

// transports gain SSH with the build tag "servers".
var transports = map[string]gitserver.Options{"http": {}}

// overEach runs a test over each transport, in both versions of Git's protocol.
func overEach(t *testing.T, test func(*testing.T, *fixture)) {
	t.Helper()
	for name, opts := range transports {
		for version, old := range map[string]bool{"0": true, "2": false} {
			opts.Version0 = old
			t.Run(name+" in protocol "+version, func(t *testing.T) { test(t, start(t, opts)) })
		}
	}
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

type files = map[string]string

func (f *fixture) push(content files, remove ...string) string {
	f.t.Helper()
	return must(f.repo.Push(f.t.Context(), "Change\n\n"+rand.Text(), content, remove...))(f.t)
}

func (f *fixture) git(args ...string) string {
	f.t.Helper()
	return must(f.repo.Git(f.t.Context(), args...))(f.t)
}

func (f *fixture) serverGit(args ...string) {
	f.t.Helper()
	must(f.repo.ServerGit(f.t.Context(), args...))(f.t)
}

// importHistory writes commits to the server's main, far quicker than push can.
func (f *fixture) importHistory(commits int, changes func(commit int) files) {
	f.t.Helper()
	var stream bytes.Buffer
	for i := range commits {
		fmt.Fprintf(&stream, "commit refs/heads/main\ncommitter Nave <nave@example.com> %d +0000\ndata 0\n", 1e9+i)
		for name, content := range changes(i) {
			fmt.Fprintf(&stream, "M 644 inline %s\ndata %d\n%s\n", name, len(content), content)
		}
	}
	cmd := exec.CommandContext(f.t.Context(), "git", "fast-import", "--quiet")
	cmd.Dir, cmd.Stdin = f.git("remote", "get-url", "--push", "origin"), &stream
	cmd.Env = []string{"GIT_CONFIG_NOSYSTEM=1", "PATH=" + os.Getenv("PATH")}
	if out, err := cmd.CombinedOutput(); err != nil {
		f.t.Fatalf("%v: %s", err, out)
	}
}

func (f *fixture) fetch(have ...*Snapshot) *Snapshot {
	f.t.Helper()
	return must(f.fetcher.Fetch(f.t.Context(), f.remote, have...))(f.t)
}

func (f *fixture) wantCommit(have *Snapshot, hash, ref string) *Snapshot {
	f.t.Helper()
	s := f.fetch(have)
	if got, want := s.Commit(), (Commit{Hash: hash, Ref: ref, Subject: s.Commit().Subject, Author: "Nave"}); got != want {
		f.t.Fatalf("fetched %+v, want %+v", got, want)
	}
	return s
}

// wantFailure fetches twice, because the text must not change.
func (f *fixture) wantFailure(kind error, text string) {
	f.t.Helper()
	_, err := f.fetcher.Fetch(f.t.Context(), f.remote, nil)
	wantError(f.t, err, kind, text)
	if _, again := f.fetcher.Fetch(f.t.Context(), f.remote, nil); again == nil || again.Error() != err.Error() {
		f.t.Errorf("the error changed from %q to %q", err, again)
	}
}

func (f *fixture) wantFetches(want int) {
	f.t.Helper()
	if got := f.server.Fetches(); got != want {
		f.t.Errorf("the server saw %d fetches, want %d", got, want)
	}
}

// password is in every credential that must stay out of errors.
const password = "hunter2"

// wantError checks that err is of that kind and no other; nil means of none.
func wantError(t *testing.T, err, kind error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v, want one with %q", err, text)
	}
	for _, k := range []error{ErrAuth, ErrInvalid, ErrRefNotFound, ErrEmptyRepository, ErrTooLarge, ErrUnverified, os.ErrNotExist} {
		if errors.Is(err, k) != errors.Is(kind, k) {
			t.Errorf("errors.Is(%q, %q) is %t", err, k, errors.Is(err, k))
		}
	}
	if text := err.Error(); len(text) > 400 || strings.Contains(text, "\n") || strings.Contains(text, password) {
		t.Errorf("the error %q is not fit for a condition", text)
	}
}

func wantFile(t *testing.T, s *Snapshot, name, want string) {
	t.Helper()
	if got, err := s.ReadFile(name); err != nil || string(got) != want {
		t.Errorf("%s holds %.40q (%v), want %.40q", name, got, err, want)
	}
}

// noise does not compress.
func noise(size int) string {
	b := make([]byte, size)
	rand.Read(b)
	return string(b)
}

// onFetch lets edit see and replace each request for objects. If it returns
// nothing, it has answered.
func onFetch(edit func(w http.ResponseWriter, request string) string) gitserver.Options {
	return gitserver.Options{Middleware: func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if gitserver.IsFetch(r) {
				body, _ := io.ReadAll(r.Body)
				request := edit(w, string(body))
				if request == "" {
					return
				}
				r.Body = io.NopCloser(strings.NewReader(request))
			}
			next.ServeHTTP(w, r)
		})
	}}
}

// silentServer accepts connections and hands them over unanswered.
func silentServer(t *testing.T) (address string, accept func() net.Conn) {
	t.Helper()
	l := must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))(t)
	t.Cleanup(func() { l.Close() })
	return l.Addr().String(), func() net.Conn {
		c := must(l.Accept())(t)
		t.Cleanup(func() { c.Close() })
		return c
	}
}
