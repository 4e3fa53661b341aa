package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/view"
	"github.com/nave-gitops/nave/source/egress"
	"github.com/nave-gitops/nave/source/remote"
	"github.com/nave-gitops/nave/source/render"
)

const renderFetchTimeout = 2 * time.Minute

func newRenderCommand() *cobra.Command {
	var (
		root  string
		input render.Input
		helm  helmFlags
		hosts egress.Hosts
		syncs syncRender
	)
	cmd := &cobra.Command{
		Use:   "render DIR | --sync FILE",
		Short: "Print the objects that a folder renders to, or that a cluster would get",
		Long: `Render a kustomization, a Helm chart or a folder of plain manifests as the
controller would, and print the objects as "kustomize build" does. Variables are
left as they are. No cluster is needed.

A render reads nothing outside its root: --root, else the Git working tree
around DIR, else the whole file system. It fetches only from the hosts that
--allow-remote-host names, and without credentials.

With --sync, print what one cluster would get from the Syncs and SyncSets in some
files, with overrides and variables resolved. The checkout around the working
directory stands for their source, and Secrets in the files open remote inputs.
Standard error says where a chart was given stand-in answers. If any Sync fails,
the exit code is 1 and nothing is printed.`,
		Example: `  nave render apps/shop/prod
  nave render manifests --exclude '*.values.yaml' --target-namespace shop
  nave render charts/shop --release-name shop -f envs/prod.yaml --kube-version v1.37.2
  nave render . --chart-url oci://ghcr.io/acme/charts --chart-name shop --chart-version 1.2.3 --allow-remote-host ghcr.io
  nave render --sync hub/ --cluster eu-1
  nave render apps/shop/prod -o json | jq -r '.items[].kind'`,
		Args:              arguments(0, 1),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
	}
	output := addChoice(cmd, "output", "o", "Output format; json prints a v1 List", "yaml", "json")
	cmd.Flags().Var((*nonEmpty)(&root), "root", "Folder to treat as the repository's root")
	completeFlag(cmd, "root", cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs))
	cmd.Flags().StringArrayVar(&input.Exclude, "exclude", nil, "Glob of plain manifests to leave out; repeatable")
	cmd.Flags().StringVar(&input.TargetNamespace, "target-namespace", "", "Namespace that overrides every object's; for a chart, the release's")
	cmd.Flags().Var(&hosts, "allow-remote-host", "A `HOST` to fetch bases, files and charts from, such as github.com or *.example.com; repeatable")
	cmd.Flags().StringVar(&input.KubeVersion, "kube-version", "", "Version of Kubernetes that charts see; without it, Helm's default")
	helm.add(cmd)
	syncs.add(cmd)
	fromFolder := func(cmd *cobra.Command, dir string) (_ []*unstructured.Unstructured, err error) {
		if input.Helm, err = helm.settings(dir); err != nil {
			return nil, err
		}
		input.Remotes = remote.NewFetcher(remote.Options{Hosts: hosts, Timeout: renderFetchTimeout}).With(nil)
		result, err := renderFolder(cmd.Context(), dir, root, input)
		for _, hook := range result.Skipped {
			fmt.Fprintln(cmd.ErrOrStderr(), "skipped hook:", hook)
		}
		return result.Objects, err
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		debug.SetGCPercent(render.OneShotGCPercent)
		var objects []*unstructured.Unstructured
		switch {
		case len(args) == 0 && len(syncs.files) > 0:
			syncs.RemoteHosts, syncs.KubeVersion = hosts, input.KubeVersion
			objects, err = syncs.run(cmd, root)
		case len(args) == 0:
			err = arguments(1, 1)(cmd, args)
		case len(syncs.files)+len(syncs.sources) > 0 || syncs.Cluster != "":
			err = errors.New("--sync, --cluster and --source do not go with DIR; --root names the checkout")
		default:
			objects, err = fromFolder(cmd, args[0])
		}
		switch {
		case err != nil:
			return err
		case output.value == "json":
			return writeList(cmd.OutOrStdout(), objects)
		}
		return writeYAML(cmd.OutOrStdout(), objects)
	}
	return cmd
}

func renderFolder(ctx context.Context, dir, root string, input render.Input) (render.Result, error) {
	folder, err := realFolder(dir)
	if err != nil {
		return render.Result{}, err
	}
	if root == "" {
		root = workingTree(folder)
	} else if root, err = realFolder(root); err != nil {
		return render.Result{}, fmt.Errorf("--root: %w", err)
	}
	path, err := filepath.Rel(root, folder)
	if err != nil || !filepath.IsLocal(path) {
		return render.Result{}, fmt.Errorf("%s is outside the root %s; pass a --root that contains it", dir, root)
	}
	input.Path = filepath.ToSlash(path)

	result, err := render.Render(ctx, os.DirFS(root), input, render.Limits{})
	switch refusal, refused := errors.AsType[*render.Error](err); {
	case err == nil:
		for _, obj := range result.Objects {
			delete(obj.Object, v1alpha1.EncryptedFilesField) // It is for delivery, and kustomize prints no such thing.
		}
		return result, nil
	case filepath.Dir(root) == root:
		return render.Result{}, errors.New(localPaths(err.Error(), input.Path))
	case refused && refusal.Outside:
		return render.Result{}, fmt.Errorf("%w; the root is %s, and a wider --root mends this", err, root)
	}
	return render.Result{}, err
}

// realFolder returns a folder's absolute path, free of symbolic links.
func realFolder(dir string) (string, error) {
	info, err := os.Stat(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("%s does not exist", dir)
	case err != nil:
		return "", err
	case !info.IsDir():
		return "", fmt.Errorf("%s is a file; name the folder that holds it", dir)
	}
	if !filepath.IsAbs(dir) {
		cwd, err := os.Getwd()
		if err != nil {
			return "", err
		}
		// filepath.Abs would drop "link/.." without following the link.
		dir = cwd + string(filepath.Separator) + dir
	}
	return filepath.EvalSymlinks(dir)
}

// workingTree returns the Git working tree around a folder, or else the file system's root.
func workingTree(folder string) string {
	for {
		parent := filepath.Dir(folder)
		if _, err := os.Lstat(filepath.Join(folder, ".git")); err == nil || parent == folder {
			return folder
		}
		folder = parent
	}
}

// localPaths rewrites the paths of a render under the file system's root, such
// as home/me/app/a.yaml, to start at the working directory or with a slash.
func localPaths(message, rendered string) string {
	top, _, _ := strings.Cut(rendered, "/")
	cwd, _ := realFolder(".") // Without it, paths stay absolute.
	paths := regexp.MustCompile(`(^|[\s("'])(` + regexp.QuoteMeta(top) + `/)`)
	message = paths.ReplaceAllString(message, "$1/$2")
	if cwd = filepath.ToSlash(cwd); len(cwd) > 1 {
		message = regexp.MustCompile(`(^|[\s("'])`+regexp.QuoteMeta(cwd)+`/`).ReplaceAllString(message, "$1")
	}
	return message
}

func writeYAML(w io.Writer, objects []*unstructured.Unstructured) error {
	documents := make([][]byte, len(objects))
	for i, object := range objects {
		var err error
		if documents[i], err = yaml.Marshal(object.Object); err != nil {
			return fmt.Errorf("print %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	_, err := w.Write(bytes.Join(documents, []byte("---\n")))
	return err
}

func writeList(w io.Writer, objects []*unstructured.Unstructured) error {
	items := make([]map[string]any, len(objects))
	for i, object := range objects {
		items[i] = object.Object
	}
	return view.JSON(w, map[string]any{"apiVersion": "v1", "kind": "List", "items": items})
}
