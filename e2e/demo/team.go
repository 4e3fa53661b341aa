package main

import (
	"context"
	_ "embed"
	"fmt"
	"strings"
	"text/template"

	"github.com/nave-gitops/nave/e2e/internal/provider"
	"github.com/nave-gitops/nave/e2e/local/gitserver"
)

//go:embed checkout.yaml
var checkoutYAML string

const notifier = `{apiVersion: nave.dev/v1alpha1, kind: Notifier, metadata: {name: chat},
  spec: {type: webhook, secretRef: {name: chat}, consoleURL: %q}}`

// deliverCheckout sets up a second team's application, with a check, an approval and a chat. Its links lead to uiURL.
func (d *demo) deliverCheckout(
	ctx context.Context, server *gitserver.Server, hook webhook, clusters []provider.Cluster, uiURL string,
) (_ *site, err error) {
	repo, err := server.Create(ctx, "checkout")
	if err != nil {
		return nil, err
	}
	if _, err := repo.Push(ctx, "Open the checkout", checkoutFiles("1.0.0")); err != nil {
		return nil, err
	}
	s := startSite(clusters, repo, hook)
	var objects strings.Builder
	addresses := struct{ Repository, Site, Chat string }{repo.URL(), s.URL, s.chatURL()}
	if err := template.Must(template.New("").Parse(checkoutYAML)).Execute(&objects, addresses); err != nil {
		return s, err
	}
	if err := d.exec(ctx, objects.String(), "kubectl", "apply", "-f", "-"); err != nil {
		return s, err
	}
	for _, args := range [][]string{{"wait", "checkout", "--wave", "canary"}, {"approve", "checkout", "--release", "1"}, {"wait", "checkout"}} {
		if err := d.exec(ctx, "", "nave", args...); err != nil {
			return s, err
		}
	}
	return s, d.exec(ctx, fmt.Sprintf(notifier, uiURL), "kubectl", "apply", "-f", "-")
}
