//go:build servers

// Package servers tests Nave against Gitea, OpenSSH, nginx, Prometheus, a registry, the tools that publish to it, and other projects' CRDs. Start it with `make servers`.
package servers

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"k8s.io/client-go/util/cert"

	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
	"github.com/nave-gitops/nave/e2e/local"
)

func TestMain(m *testing.M) { os.Exit(harness.MainBelow(m, harness.DefaultProvider)) }

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func colour(value string) harness.Files {
	return harness.Files{"settings.yaml": manifest.ConfigMap("settings", "colour", value)}
}

// nobody is the user and the group that a server has in place of root's.
const nobody = "65534"

// A server is a program with a folder, an address on loopback and a certificate for that, in tls.crt and tls.key.
type server struct {
	t            *testing.T
	dir, address string
	ca           []byte
}

func newServer(t *testing.T) server {
	t.Helper()
	dir := must(os.MkdirTemp("", "nave-server-"))(t) //nolint:usetesting // Another user must be able to enter it.
	address, release, err := local.ReserveAddress(t.Context())
	check(t, err)
	t.Cleanup(func() {
		release()
		check(t, os.RemoveAll(dir))
	})
	chain, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	check(t, err)
	s := server{t: t, dir: dir, address: address, ca: chain}
	s.write("tls.crt", chain)
	s.write("tls.key", key)
	return s
}

func (s server) url() string             { return "https://" + s.address }
func (s server) path(file string) string { return filepath.Join(s.dir, file) }

func (s server) write(file string, data []byte) {
	s.t.Helper()
	check(s.t, os.WriteFile(s.path(file), data, 0o700))
}

// command returns a program and its arguments. For root it has nobody run a copy of the program, as Gitea demands.
func (s server) command(name string, args ...string) (program string, _ []string) {
	s.t.Helper()
	program = must(exec.LookPath(name))(s.t)
	if os.Geteuid() != 0 {
		return program, args
	}
	if _, err := os.Stat(s.path(name)); err != nil {
		s.write(name, must(os.ReadFile(program))(s.t))
	}
	harness.Run(s.t, "chown", "-R", nobody+":"+nobody, s.dir).OK()
	as := []string{"--reuid", nobody, "--regid", nobody, "--clear-groups", "--pdeathsig", "keep", "env", "HOME=" + s.dir, "USER=nobody", s.path(name)}
	return "setpriv", append(as, args...)
}

// start returns once the server listens. It ends with the test.
func (s server) start(name string, args ...string) {
	s.t.Helper()
	program, args := s.command(name, args...)
	process := must(local.StartProcess(program, args, nil, s.path("log")))(s.t)
	s.t.Cleanup(func() {
		if process.Kill(); s.t.Failed() {
			s.t.Log(process.Tail())
		}
	})
	harness.Eventually(s.t, func() error {
		check(s.t, process.Err())
		conn, err := new(net.Dialer).DialContext(s.t.Context(), "tcp", s.address)
		if err != nil {
			return err
		}
		return conn.Close()
	})
}
