//go:build servers

package servers

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/provider"
	"github.com/nave-gitops/nave/e2e/local"
)

// siteVariable holds the folder of a site, in the process that plays it.
const siteVariable = "NAVE_TEST_SITE"

// gatewayInside is where a site finds the gateway. Nothing else listens in its network.
const gatewayInside = "127.0.0.1:8443"

// The site has a network namespace with nothing but its own loopback. Two sockets in its folder cross
// that wall: one takes its connections out to the gateway, and one lets the test in as its administrator.
func TestAnAgentServesAClusterThatTheHubCannotDial(t *testing.T) {
	if dir := os.Getenv(siteVariable); dir != "" {
		playSite(t, dir)
		return
	}
	f := harness.NewFleet(t, harness.Options{})
	dir := must(os.MkdirTemp("", "nave-site-"))(t) //nolint:usetesting // The path of a socket must be short.
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	relay(t, "unix", filepath.Join(dir, "uplink"), "tcp", f.Controller.GatewayAddress())
	exported := f.Nave("join", "shop-17", "--agent", "--gateway=https://"+gatewayInside, "--export").OK("works once")
	check(t, errors.Join(os.WriteFile(filepath.Join(dir, "agent.yaml"), []byte(exported.Stdout), 0o600), os.Symlink(harness.Binary(t), filepath.Join(dir, "nave"))))
	registration := f.Hub.Object("SpokeCluster", "", "shop-17")
	registration.WaitValue(readyReason, v1alpha1.ReasonAgentNotJoined)

	startSite(t, dir)
	registration.WaitValue(readyReason, v1alpha1.ReasonSucceeded)
	kubeconfig := filepath.Join(dir, "kubeconfig")
	f.Nave("join", "dialled", "--spoke-kubeconfig", kubeconfig).Exits(1, "the spoke")

	config := must(clientcmd.BuildConfigFromFlags("", kubeconfig))(t)
	config.Dial = func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", filepath.Join(dir, "door"))
	}
	app := f.NewApp(colour("green"))
	app.WaitReady()
	app.Push(colour("red"))
	app.WaitReady()
	settings := must(must(typedcorev1.NewForConfig(config))(t).ConfigMaps(app.Namespace).Get(t.Context(), "settings", metav1.GetOptions{}))(t)
	if settings.Data["colour"] != "red" {
		t.Errorf("the site has %v", settings.Data)
	}
}

// startSite runs this test again in new namespaces, until the test ends.
func startSite(t *testing.T, dir string) {
	t.Helper()
	var output bytes.Buffer
	site := exec.CommandContext(context.WithoutCancel(t.Context()), must(os.Executable())(t), "-test.run=^"+t.Name()+"$")
	site.Dir, site.Stdout, site.Stderr = "servers", &output, &output
	site.Env = append(os.Environ(), siteVariable+"="+dir, "KUBEBUILDER_ASSETS="+must(local.Binaries(t.Context(), io.Discard))(t))
	site.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
	if os.Geteuid() != 0 {
		site.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		site.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		site.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	stdin := must(site.StdinPipe())(t)
	check(t, site.Start())
	t.Cleanup(func() {
		if err := errors.Join(stdin.Close(), site.Wait()); err != nil || t.Failed() {
			t.Errorf("the site ended with %v:\n%s", err, &output)
		}
	})
}

// playSite runs a cluster and its agent until standard input ends.
func playSite(t *testing.T, dir string) {
	t.Helper()
	socket := must(unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0))(t)
	loopback := must(unix.NewIfreq("lo"))(t)
	loopback.SetUint16(unix.IFF_UP)
	check(t, errors.Join(unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback), unix.Close(socket)))
	relay(t, "tcp", gatewayInside, "unix", filepath.Join(dir, "uplink"))

	machine := must(provider.StartLocal(t.Context(), filepath.Join(dir, "clusters"), filepath.Join(dir, "nave")))(t)
	defer machine.Close()
	cluster := must(machine.NewCluster(t.Context(), "shop-17", false))(t)
	relay(t, "unix", filepath.Join(dir, "door"), "tcp", strings.TrimPrefix(cluster.Config().Host, "https://"))
	check(t, os.WriteFile(filepath.Join(dir, "kubeconfig"), cluster.Kubeconfig(), 0o600))
	harness.Run(t, machine.Kubectl(), "--kubeconfig", cluster.KubeconfigPath(), "--cache-dir", filepath.Join(dir, "cache"), "apply", "-f", filepath.Join(dir, "agent.yaml")).OK()

	agent := machine.NewAgent(cluster)
	check(t, agent.Start(t.Context(), "--leader-elect"))
	must(io.Copy(io.Discard, os.Stdin))(t)
	check(t, errors.Join(agent.Err(), agent.Stop()))
}

// relay passes connections on, until the test ends.
func relay(t *testing.T, network, address, toNetwork, to string) {
	t.Helper()
	listener := must(new(net.ListenConfig).Listen(t.Context(), network, address))(t)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for in, err := listener.Accept(); err == nil; in, err = listener.Accept() {
			if out, err := new(net.Dialer).DialContext(t.Context(), toNetwork, to); err == nil {
				go splice(in, out)
			} else {
				in.Close()
			}
		}
	}()
}
