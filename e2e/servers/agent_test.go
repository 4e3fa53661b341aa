//go:build servers

package servers

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/util/cert"

	"github.com/nave-gitops/nave/e2e/internal/harness"
)

// wantDelivery checks that pushes, repairs and live previews reach a cluster.
func wantDelivery(f *harness.Fleet, spoke *harness.Cluster) {
	app := f.NewApp(colour("green"))
	app.WaitReady()
	app.Push(colour("red"))
	app.WaitReady()
	wantRepair(app.Object(spoke, "ConfigMap", "settings"))
	app.Source.Draft(colour("blue"))
	app.Source.Nave("diff", "--live").Exits(1, "1 to update")
}

// The shipped example is used as it is, but for its addresses and paths.
func TestAnAgentJoinsThroughNginx(t *testing.T) {
	f := harness.NewFleet(t, harness.Options{})
	spoke, front := f.NewCluster(false), newServer(t)
	ca := f.Hub.Object("Secret", harness.Namespace, "nave-gateway").Value(`data.tls\.crt`)
	front.write("gateway.crt", must(base64.StdEncoding.DecodeString(ca))(t))
	example := strings.NewReplacer("listen 443", "listen "+front.address, "/etc/nginx/tls", front.dir, "nave-gateway.nave-system.svc", f.Controller.GatewayAddress()).
		Replace(string(must(os.ReadFile(filepath.Join(harness.Root, "config", "samples", "gateway", "nginx.conf")))(t)))
	head, _, _ := strings.Cut(nginxConfig, "  server {")
	front.write("nginx.conf", []byte(fmt.Sprintf(head, front.dir)+example+"}\n"))
	front.start("nginx", "-e", "stderr", "-c", front.path("nginx.conf"))

	spoke.JoinAgent("--gateway="+front.url(), "--wait=false").OK()
	spoke.Agent().WaitLog("unknown authority", "--gateway-ca")
	spoke.JoinAgent("--gateway="+front.url(), "--gateway-ca="+front.path("tls.key")).Exits(1, "private key")
	spoke.JoinAgent("--gateway="+front.url(), "--gateway-ca="+front.path("tls.crt")).OK()
	wantDelivery(f, spoke)
}

// The gateway's name resolves nowhere, and so only the proxy can take the agent there.
func TestAnAgentJoinsThroughAnHTTPProxyThatWantsAPassword(t *testing.T) {
	const name = "gateway.example.test"
	f := harness.NewFleet(t, harness.Options{})
	spoke, dir := f.NewCluster(false), t.TempDir()
	chain, key, err := cert.GenerateSelfSignedCertKey(name, nil, nil)
	check(t, errors.Join(err, os.WriteFile(filepath.Join(dir, "tls.crt"), chain, 0o600), os.WriteFile(filepath.Join(dir, "tls.key"), key, 0o600)))
	f.Controller.Restart("--gateway-cert-dir=" + dir)

	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect || r.Host != name+":443" || r.Header.Get("Proxy-Authorization") != "Basic "+base64.StdEncoding.EncodeToString([]byte("shop:hunter2")) {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		gateway, err := new(net.Dialer).DialContext(r.Context(), "tcp", f.Controller.GatewayAddress())
		if err != nil {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		defer gateway.Close()
		if agent, _, err := http.NewResponseController(w).Hijack(); err == nil {
			fmt.Fprint(agent, "HTTP/1.1 200 OK\r\n\r\n")
			splice(agent, gateway)
		}
	}))
	t.Cleanup(proxy.Close)
	through := "--gateway-proxy=" + strings.Replace(proxy.URL, "//", "//shop:hunter2@", 1)
	joined := spoke.JoinAgent("--gateway=https://"+name, through, "--gateway-ca="+filepath.Join(dir, "tls.crt")).OK()
	wantDelivery(f, spoke)
	if shown := joined.Stdout + joined.Stderr + spoke.Agent().Log(); strings.Contains(shown, "hunter2") {
		t.Errorf("the proxy's password is shown:\n%s", shown)
	}
}

// splice passes bytes both ways, and closes both connections once either ends.
func splice(a, b net.Conn) {
	pass := func(to, from net.Conn) {
		_, _ = io.Copy(to, from) // Either end may break off.
		to.Close()
		from.Close()
	}
	go pass(a, b)
	pass(b, a)
}
