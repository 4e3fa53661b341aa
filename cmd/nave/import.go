package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nave-gitops/nave/cmd/nave/internal/checkout"
	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
	"github.com/nave-gitops/nave/cmd/nave/internal/importer"
	"github.com/nave-gitops/nave/cmd/nave/internal/importer/argocd"
	"github.com/nave-gitops/nave/cmd/nave/internal/importer/flux"
	"github.com/nave-gitops/nave/cmd/nave/internal/importer/helm"
	"github.com/nave-gitops/nave/cmd/nave/internal/view"
	"github.com/nave-gitops/nave/source/address"
	"github.com/nave-gitops/nave/source/egress"
	"github.com/nave-gitops/nave/source/remote"
	"github.com/nave-gitops/nave/source/render"
	"github.com/nave-gitops/nave/source/render/manifest"
)

// maxImportAliases bounds what the aliases of one file may expand to.
const maxImportAliases = 32 << 20

// importCommand is the flags of `nave import`.
type importCommand struct {
	connection *hub.Flags
	stderr     *view.Printer

	files                          []string
	cluster, url, secrets, hubName string
	local, check                   bool
	hosts                          egress.Hosts
	charts, contexts               map[string]string
}

func newImportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import flux|argocd|helm --cluster NAME",
		Short: "Translate the resources of Flux, Argo CD or Helm into Nave's",
		Long: `Read what Flux, Argo CD or Helm delivers, from all namespaces of the cluster that
the kubeconfig addresses or from files, and print Nave's resources for it. No
cluster is changed, and no hub is needed.

Standard error names each field that is not carried over, with its consequence,
and gives the order of the handover and the way back. A Sync that might deliver
something else than the old tool is written with suspend: true.

No secret is printed. Values of a chart that may be secret are replaced by a
reference to a Secret; --secrets writes the Secrets that the hub needs.

A folder given with -f is rendered, and Kustomizations and Applications are
followed to those that they apply. The checkout around the working directory
stands for the repository of its remotes. Others are fetched only from the hosts
of --allow-remote-host, or for --check.

With --check, the exit code is 1 if an object would change or could not be compared.`,
		Example: `  nave import flux --cluster staging --context staging --check > hub/staging.yaml
  nave import flux --cluster staging -f clusters/staging > hub/staging.yaml
  nave import argocd --cluster hub --local --secrets /tmp/secrets.yaml > hub/apps.yaml
  nave import helm --cluster eu-1 --repository redis=oci://registry.example.com/charts`,
		Args:      arguments(1, 1),
		ValidArgs: []string{"flux", "argocd", "helm"},
	}
	c := &importCommand{connection: hub.NewFlags()}
	flags := cmd.Flags()
	c.connection.AddTo(flags)
	flags.Lookup("kubeconfig").Usage = "Path of the kubeconfig for the cluster that the tool runs in"
	flags.Lookup("context").Usage = "Kubeconfig context of that cluster"
	flags.Lookup("namespace").Usage = "Nave's own namespace on the hub"
	flags.StringVar(&c.cluster, "cluster", "", "`NAME` of the SpokeCluster for the cluster that the tool runs in")
	flags.BoolVar(&c.local, "local", false, "That cluster is the hub itself")
	flags.StringArrayVarP(&c.files, "filename", "f", nil, "`FILE` or folder to read in place of the cluster, or - for standard input; repeatable")
	flags.StringVar(&c.url, "repository-url", "", "`URL` of the repository that this checkout stands for, in place of its remotes'")
	flags.StringToStringVar(&c.charts, "repository", nil, "For helm, where a chart comes from, as `CHART=URL`; repeatable")
	flags.Var(&c.hosts, "allow-remote-host", "A `HOST` to fetch repositories, bases and charts' dependencies from; repeatable")
	flags.StringVar(&c.secrets, "secrets", "", "New `FILE` for the Secrets that the hub needs; keep it out of Git")
	flags.BoolVar(&c.check, "check", false, "Compare what Nave would deliver with the live objects, by dry runs")
	flags.StringToStringVar(&c.contexts, "spoke-context", nil, "For --check, the kubeconfig's context for another cluster, as `NAME=CONTEXT`; repeatable")
	flags.StringVar(&c.hubName, "hub-name", "default", "For --check, the controller's flag of this name")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		log.SetLogger(logr.Discard())
		c.stderr = view.NewPrinter(cmd.ErrOrStderr())
		return c.run(quiet(cmd.Context()), args[0], cmd.InOrStdin(), cmd.OutOrStdout())
	}
	return cmd
}

func (c *importCommand) run(ctx context.Context, from string, stdin io.Reader, stdout io.Writer) error {
	tool, known := map[string]importer.Tool{"flux": flux.Tool, "argocd": argocd.Tool, "helm": helm.Tool(c.charts)}[from]
	switch {
	case !known:
		return fmt.Errorf("cannot import from %q; choose flux, argocd or helm", from)
	case len(validation.IsDNS1123Label(c.cluster)) > 0 || len(c.cluster) > 40:
		return fmt.Errorf("--cluster must name the cluster that %s runs in, by up to 40 lower-case letters, digits and dashes", tool.Name)
	}
	// Argo CD is a hub too. The others run on each cluster, whose imports must not meet.
	suffix, local := "-"+c.cluster, ""
	if from == "argocd" {
		suffix = ""
	}
	if c.local {
		local = c.cluster
	}
	job := &importer.Job{Cluster: c.cluster, Connection: c.flagsFor, Output: importer.NewOutput(c.connection.Namespace(), suffix, local), Report: &importer.Report{}}
	job.Repositories = c.repositories(ctx, job.Output.Secrets)
	var err error
	if job.Catalog, err = c.read(ctx, tool, job.Repositories, stdin); err != nil {
		return err
	}
	if err := job.Run(ctx, tool); err != nil {
		return err
	}
	return c.print(ctx, tool, job, stdout)
}

func (c *importCommand) repositories(ctx context.Context, secrets *importer.Secrets) *importer.Repositories {
	r := &importer.Repositories{
		Hosts: c.hosts, Fetch: c.check, Secrets: secrets, Remotes: remote.NewFetcher(remote.Options{Hosts: c.hosts, Timeout: importer.FetchTimeout}),
	}
	urls := []string{c.url}
	if repository, err := checkout.Open(ctx, "."); err == nil && c.url == "" {
		defer repository.Close()
		urls, _ = repository.Remotes() // Without them, the checkout stands for nothing.
	}
	if urls = slices.DeleteFunc(urls, func(url string) bool { _, valid := address.Parse(url); return !valid }); len(urls) == 0 {
		return r
	}
	if root, err := checkoutRoot(""); err == nil {
		r.Checkout, r.CheckoutURL = folderTree{os.DirFS(root).(folderFS), root}, urls[0]
		r.IsCheckout = func(url string) bool {
			return slices.ContainsFunc(urls, func(own string) bool { return sameRepository(own, url) })
		}
	}
	return r
}

func (c *importCommand) read(ctx context.Context, tool importer.Tool, r *importer.Repositories, stdin io.Reader) (*importer.Catalog, error) {
	if len(c.files) == 0 {
		config, err := c.reach(c.cluster)
		if err != nil {
			return nil, err
		}
		return importer.ReadCluster(ctx, config, tool)
	}
	catalog := importer.NewCatalog(tool)
	for _, name := range c.files {
		objects, err := readInput(ctx, name, stdin, r.Remotes.With(nil))
		for _, obj := range objects {
			err = cmp.Or(err, catalog.Add(obj, cmp.Or(tool.Namespace, metav1.NamespaceDefault)))
		}
		if err != nil {
			return nil, fmt.Errorf("-f %s: %w", name, err)
		}
	}
	return catalog, nil
}

// readInput renders a folder, or parses a file.
func readInput(ctx context.Context, name string, stdin io.Reader, remotes render.Remotes) ([]*unstructured.Unstructured, error) {
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		result, err := renderFolder(ctx, name, "", render.Input{Remotes: remotes, ReleaseName: "import"})
		return result.Objects, err
	}
	files, err := readManifests([]string{name}, stdin)
	if err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), name+": "))
	}
	file, err := manifest.Parse(files[0].Data, maxImportAliases)
	return manifest.ParseLenient(file.Text), err
}

func (c *importCommand) reach(cluster string) (*rest.Config, error) {
	if name, given := c.contexts[cluster]; given {
		return c.connection.InContext(name).Config(c.stderr.Warning)
	} else if cluster != c.cluster {
		return nil, fmt.Errorf("pass --spoke-context %s=CONTEXT", cluster)
	}
	return c.connection.Config(c.stderr.Warning)
}

// flagsFor returns kubectl's flags for a cluster, with a word in capitals if its context is not known.
func (c *importCommand) flagsFor(cluster string) string {
	name := c.contexts[cluster]
	if name == "" && cluster == c.cluster && len(c.files) == 0 {
		name = c.connection.Context()
	}
	flags := []string{"--context", cmp.Or(name, strings.ToUpper(cluster))}
	if path := c.connection.Kubeconfig(); path != "" {
		flags = append(flags, "--kubeconfig", path)
	}
	return shellescape.QuoteCommand(flags)
}

func (c *importCommand) print(ctx context.Context, tool importer.Tool, job *importer.Job, stdout io.Writer) error {
	lines := job.Report.Notes()
	if job.Output.Empty() {
		c.say(lines)
		return fmt.Errorf("found nothing of %s that gives a Sync", tool.Name)
	}
	file, err := importer.YAML(job.Output.Objects())
	if err = cmp.Or(err, c.writeSecrets(job.Output)); err != nil {
		return err
	}
	if _, err := stdout.Write(file); err != nil {
		return err
	}
	c.say(slices.Concat([]string{"Wrote " + job.Output.Summary() + "."}, lines, job.Steps()))
	if !c.check {
		return nil
	}
	comparison := job.Check(ctx, c.hubName, c.reach)
	if c.say(comparison.Lines); comparison.Differs {
		return cmp.Or(ctx.Err(), errDiffers)
	}
	return ctx.Err()
}

func (c *importCommand) say(lines []string) {
	for _, line := range lines {
		c.stderr.Linef("%s", line)
	}
}

// writeSecrets never replaces a file, which others might be able to read.
func (c *importCommand) writeSecrets(output *importer.Output) error {
	if c.secrets == "" {
		return nil
	}
	data, err := importer.YAML(output.SecretObjects())
	if err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Clean(c.secrets), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return fmt.Errorf("--secrets: %w", err)
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}
