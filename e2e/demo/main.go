// Command demo runs a hub, three spokes and a Git server on this machine until
// it is interrupted, and says what to try. `make demo` builds and runs it.
package main

import (
	"context"
	"crypto/rand"
	_ "embed"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"text/template"
	"time"

	"github.com/nave-gitops/nave/e2e/internal/provider"
	"github.com/nave-gitops/nave/e2e/local"
	"github.com/nave-gitops/nave/e2e/local/gitserver"
)

//go:embed guide.txt
var guide string

// demo holds absolute paths, since the user's shell will be somewhere else.
type demo struct {
	dir, nave, config, example string
	// gateway is the URL that agents dial.
	gateway string
}

func main() {
	var d demo
	flag.StringVar(&d.dir, "dir", ".demo", "folder for the demo's files, emptied on each start")
	flag.StringVar(&d.nave, "nave", "bin/nave", "the nave binary")
	flag.StringVar(&d.config, "config", "config", "the kustomization that installs Nave")
	flag.StringVar(&d.example, "example", "examples/fleet", "the repository to deliver")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := d.run(ctx)
	interrupted := ctx.Err() != nil
	stop()
	if err != nil && !interrupted {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
	fmt.Println("\nStopped.")
}

func (d *demo) run(ctx context.Context) (err error) {
	for _, path := range []*string{&d.dir, &d.nave, &d.config, &d.example} {
		if *path, err = filepath.Abs(*path); err != nil {
			return err
		}
	}
	lock, err := claim(d.dir)
	if err != nil {
		return err
	}
	defer lock.Close()

	fmt.Println("Starting a hub and three spokes...")
	machine, err := provider.StartLocal(ctx, d.path("clusters"), d.nave)
	if err != nil {
		return err
	}
	defer machine.Close()
	clusters, err := startClusters(ctx, machine)
	if err != nil {
		return err
	}
	if err := d.writeShell(machine.Kubectl(), clusters); err != nil {
		return err
	}

	fmt.Println("Installing Nave and joining the spokes...")
	controller, stop, err := d.startNave(ctx, machine, clusters)
	defer stop()
	if err != nil {
		return err
	}

	fmt.Println("Delivering the example fleet...")
	hook := webhook{url: controller.WebhookURL(), token: rand.Text()}
	server, err := gitserver.Start(d.path("git"), gitserver.Options{Middleware: hook.middleware})
	if err != nil {
		return err
	}
	defer server.Close()
	url, err := d.deliver(ctx, server, hook)
	if err != nil {
		return err
	}
	ui, uiURL, err := d.startUI(ctx)
	if err != nil {
		return err
	}
	defer ui.Kill()
	site, err := d.deliverCheckout(ctx, server, hook, clusters, uiURL)
	if site != nil {
		defer site.Close()
	}
	if err != nil {
		return err
	}
	if err := d.printGuide(url, uiURL, site.chatURL()); err != nil {
		return err
	}
	return watch(ctx, controller)
}

// startNave returns the controller, and what ends that and the agent, even after an error.
func (d *demo) startNave(ctx context.Context, machine *provider.Local, clusters []provider.Cluster) (_ provider.Controller, stop func(), _ error) {
	controller, err := machine.Install(ctx, clusters[0], d.config)
	if err != nil {
		return nil, func() {}, err
	}
	agent := machine.NewAgent(clusters[len(clusters)-1])
	gateway, release, err := local.ReserveAddress(ctx)
	d.gateway = "https://" + gateway
	stop = func() {
		agent.Kill()
		controller.Kill()
		release()
	}
	if err == nil {
		err = controller.Start(ctx, "--gateway-bind-address="+gateway)
	}
	if err == nil {
		err = d.join(ctx)
	}
	if err == nil {
		err = agent.Start(ctx)
	}
	return controller, stop, err
}

func (d *demo) path(parts ...string) string { return filepath.Join(d.dir, filepath.Join(parts...)) }

func (d *demo) printGuide(url, uiURL, chatURL string) error {
	text := template.Must(template.New("guide").Funcs(template.FuncMap{"quote": quote}).Parse(guide))
	return text.Execute(os.Stdout, struct{ URL, UI, Chat, Gateway, Env, Clone, Log string }{
		url, uiURL, chatURL, d.gateway, d.path("env"), d.path("fleet"), d.path("clusters", hub, "nave.log"),
	})
}

// watch returns when the demo is interrupted, or has lost its controller.
func watch(ctx context.Context, controller provider.Controller) error {
	for tick := time.Tick(time.Second); controller.Err() == nil; {
		select {
		case <-ctx.Done():
			return nil
		case <-tick:
		}
	}
	return controller.Err()
}
