package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/checkout"
	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
	"github.com/nave-gitops/nave/cmd/nave/internal/view"
	"github.com/nave-gitops/nave/controllers/preview"
	"github.com/nave-gitops/nave/source/address"
)

// errDiffers ends `nave diff` with the code 1, and without a message.
var errDiffers = errors.New("the change makes a difference")

var exactVersion = regexp.MustCompile(`^v?\d+\.\d+\.\d+([-+].+)?$`)

// diffCommand is the flags of `nave diff`.
type diffCommand struct {
	*console
	preview.Options
	revision, base string
	files, sources []string
	summary        bool
	warnings       []string
}

func newDiffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff [SYNC]...",
		Short: "Show what a change would do to which clusters",
		Long: `Render the working tree for every Sync and cluster that uses this repository,
as the controller would, and compare the result with what is deployed. Nothing
is written, and no value of a Secret is shown.

It needs the ClusterRole nave-diff on the hub, and no access to the spokes. With
both -f and --base it needs no cluster at all.

The working tree is what "git add --all" would commit. A Sync is included if its
GitSource has the URL of one of the checkout's remotes, whichever ref it follows;
--source chooses by name instead, and may name an OCISource. SyncSets count with the
Syncs that they would have, and a Sync without a source if the change touches it.
A file given with -f is read from both commits if Git tracks it. Every remote base
and chart needs --allow-remote-host, since the change may have written the Sync.

The preview is of the end of the rollout, with every object healthy. It does not
render the commits in between, ask the extension or check signatures. It needs Git
2.31 or later. It decrypts nothing. A Sync that would follow another repository or
ref, or whose chart cannot be rendered without its cluster, is marked "Not
previewed", and makes the exit code 1.

The exit code is 0 if nothing would change, 1 if something would, and 2 if the
change would fail or the preview did.`,
		Example: `  nave diff
  nave diff shop --cluster eu-1 --live
  nave diff --revision HEAD -o markdown
  nave diff -f hub/ --base origin/main`,
		Args: arguments(0, 100),
	}
	d := &diffCommand{console: newConsole(cmd)}
	d.output.allowed = append(d.output.allowed, "markdown")
	d.addCluster(cmd, &d.Cluster, "Show only this cluster")
	cmd.ValidArgsFunction = d.completeSyncs(100)
	flags := cmd.Flags()
	flags.Lookup("namespace").Usage = "Nave's own namespace on the hub, or a tenant's"
	flags.Var((*nonEmpty)(&d.revision), "revision", "Commit to preview, in place of the working tree")
	flags.Var((*nonEmpty)(&d.base), "base", "Commit to compare with, in place of what is deployed")
	flags.StringArrayVarP(&d.files, "filename", "f", nil, "`FILE` or folder with Syncs, SpokeClusters and so on to assume, or - for standard input; repeatable")
	flags.StringArrayVar(&d.sources, "source", nil, "`NAME` of the source that this checkout stands for, in place of those with a remote's URL; repeatable")
	flags.BoolVar(&d.summary, "summary", false, "Leave out the manifests' lines")
	flags.Var(&d.RemoteHosts, "allow-remote-host", "A `HOST` to fetch bases, files and charts from, such as github.com or *.example.com; repeatable")
	flags.StringVar(&d.KubeVersion, "kube-version", "", "Version of Kubernetes that charts see of a cluster that reports none")
	flags.BoolVar(&d.Live, "live", false, "Also make a dry run on each spoke, with the credentials that the hub holds, or else through the controller")
	flags.StringVar(&d.HubName, "hub-name", "default", "For --live, the controller's flag of this name")
	flags.StringArrayVar(&d.Kubeconfigs.ExecPlugins, "allow-exec-plugin", nil, "For --live, a `COMMAND` that a spoke's kubeconfig may run on this machine; repeatable")
	flags.BoolVar(&d.Kubeconfigs.Insecure, "allow-insecure-kubeconfig", false, "For --live, let a spoke's kubeconfig skip TLS or its verification")
	flags.BoolVar(&d.Kubeconfigs.Proxy, "allow-kubeconfig-proxy", false, "For --live, let a spoke's kubeconfig set proxy-url")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		d.Syncs = args
		log.SetLogger(logr.Discard())
		report, err := d.run(cmd.Context(), cmd.InOrStdin())
		if err != nil {
			return err
		}
		return d.print(report)
	}
	return cmd
}

func (d *diffCommand) offline() bool { return len(d.files) > 0 && d.base != "" }

func (d *diffCommand) run(ctx context.Context, stdin io.Reader) (*preview.Report, error) {
	switch {
	case d.Live && d.base != "":
		return nil, errors.New("--live compares with the clusters, so it does not go with --base")
	case d.KubeVersion != "" && !exactVersion.MatchString(d.KubeVersion):
		return nil, errors.New("--kube-version must be a version such as v1.37.2")
	}
	repository, err := checkout.Open(ctx, ".")
	if err != nil {
		return nil, err
	}
	defer repository.Close()
	head, base, err := d.commits(repository, stdin)
	if err != nil {
		return nil, err
	}
	remotes, err := repository.Remotes()
	if err != nil {
		return nil, err
	}
	d.Namespace, d.Uses = d.flags.Namespace(), usesSources(d.sources, remotes, d.offline())
	if !d.offline() {
		if err := d.useHub(ctx); err != nil {
			return nil, err
		}
	}
	report, err := preview.Run(ctx, d.Options)
	if err != nil {
		return nil, d.explain(err, remotes)
	}
	report.Warnings = slices.Concat(report.Warnings, d.warnings, behind(report, head, base))
	return report, nil
}

// useHub makes the preview start from what the hub says is deployed.
func (d *diffCommand) useHub(ctx context.Context) error {
	h, err := d.connect(ctx)
	if err != nil {
		return err
	}
	controller, err := fleet.ReadController(ctx, h)
	if err != nil {
		return err
	}
	if controller.Down() {
		d.ControllerDown = controller.Cause()
		d.warnings = append(d.warnings, d.ControllerDown+", so the clusters may have drifted")
	}
	d.Hub, err = d.flags.Config(d.stderr.Warning)
	return err
}

// commits sets what is compared. Base is nil unless the flag names one.
func (d *diffCommand) commits(repository *checkout.Checkout, stdin io.Reader) (head checkout.State, base *checkout.State, err error) {
	if d.revision != "" {
		head, err = repository.Revision(d.revision)
	} else {
		head, err = repository.Snapshot()
	}
	if err != nil {
		return head, nil, err
	}
	files := fleetFiles{repository: repository, paths: d.files, stdin: stdin}
	if d.Head, err = files.at(head, d.revision == ""); err != nil || d.base == "" {
		return head, nil, errors.Join(err, files.check())
	}
	state, err := repository.Revision(d.base)
	if err != nil {
		return head, nil, err
	}
	earlier, err := files.at(state, false)
	d.Base = &earlier
	for _, path := range files.untracked {
		d.warnings = append(d.warnings, "Git does not track "+path+", so it stands for the base too; to preview its addition, `git add` it")
	}
	return head, &state, errors.Join(err, files.check())
}

// usesSources takes a checkout for the sources with some names or, without any, for those with the URL of
// a remote. Unknown is the answer for a source of which only the name is known.
func usesSources(names, remotes []string, unknown bool) preview.Uses {
	return func(namespace string, ref v1alpha1.SourceRef, source v1alpha1.Source) bool {
		switch {
		case len(names) > 0:
			return slices.Contains(names, ref.Name) || slices.Contains(names, namespace+"/"+ref.Name)
		case source == nil:
			return unknown
		}
		return slices.ContainsFunc(remotes, func(remote string) bool { return sameRepository(remote, source.View().URL) })
	}
}

func sameRepository(url, other string) bool {
	a, valid := address.Parse(url)
	b, alsoValid := address.Parse(other)
	usual := map[string]int{"http": 80, "https": 443, "ssh": 22}[a.Scheme]
	// Each scheme has a port of its own.
	return valid && alsoValid && a.Host == b.Host && a.Repository() == b.Repository() &&
		(a.Scheme != b.Scheme || cmp.Or(a.Port, usual) == cmp.Or(b.Port, usual))
}

// nameOf returns what all spellings of a repository's URL have in common. That is no password.
func nameOf(url string) string {
	if a, ok := address.Parse(url); ok {
		return a.Host + "/" + a.Repository()
	}
	return ""
}

func (d *diffCommand) explain(err error, remotes []string) error {
	switch unused := errors.Is(err, preview.ErrUnused); {
	case unused && len(d.sources) > 0:
		return fmt.Errorf("no Sync uses the GitSource %s", strings.Join(d.sources, " or "))
	case unused:
		var names []string
		for _, remote := range remotes {
			if name := nameOf(remote); name != "" && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		return fmt.Errorf("%w, whose remotes are %q; if a GitSource knows it by another URL, name that with --source", err, names)
	case apierrors.IsForbidden(err):
		return fmt.Errorf("%w; the ClusterRole nave-diff allows this", hub.Explain(err))
	}
	return hub.Explain(err)
}

// behind warns of commits that the change lacks, since their reversal is then part of the Report.
func behind(report *preview.Report, head checkout.State, base *checkout.State) (warnings []string) {
	others := map[string]string{}
	for _, sync := range report.Syncs {
		if base != nil {
			others[base.Commit] = "the base"
		} else if sync.Revision != "" {
			others[sync.Revision] = "the deployed commit"
		}
	}
	for commit, what := range others {
		if head.Lacks(commit) {
			warnings = append(warnings, fmt.Sprintf("%s, %s, is not known to be an ancestor of this change, so what it brought may show as undone", what, fleet.Short(commit)))
		}
	}
	slices.Sort(warnings)
	return warnings
}

func (d *diffCommand) print(report *preview.Report) error {
	if d.summary {
		for _, sync := range report.Syncs {
			for i := range sync.Changes {
				sync.Changes[i].Diff = ""
			}
		}
	}
	var err error
	switch d.output.value {
	case "json":
		err = d.result(report)
	case "markdown":
		err = view.Markdown(d.stdout, report)
	default:
		d.out.Diff(report)
		for _, warning := range report.Warnings {
			d.stderr.Warning(warning)
		}
	}
	switch {
	case err != nil:
		return err
	case report.Fails():
		return errors.New("not all of this change could be delivered, or tried")
	case report.Differs():
		return errDiffers
	}
	return nil
}
