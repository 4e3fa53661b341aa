package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/checkout"
	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
	"github.com/nave-gitops/nave/cmd/nave/internal/view"
	"github.com/nave-gitops/nave/controllers/preview"
)

// syncRender is `nave render --sync`.
type syncRender struct {
	preview.Options
	files, sources []string
}

func (s *syncRender) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&s.files, "sync", nil, "`FILE` or folder with Syncs or SyncSets and a SpokeCluster, in place of DIR; - is standard input; repeatable")
	flags.StringVar(&s.Cluster, "cluster", "", "For --sync, the `NAME` of the SpokeCluster, if the files hold several")
	flags.StringArrayVar(&s.sources, "source", nil, "For --sync, the `NAME` of the source that this checkout stands for, if the files name several; repeatable")
	for _, setting := range []string{
		"exclude", "target-namespace", "release-name", "values", "api-versions", "chart-url", "chart-name", "chart-version", "chart-digest",
	} {
		cmd.MarkFlagsMutuallyExclusive("sync", setting)
	}
}

// run renders from the working tree around the working directory, or from root if that is set.
func (s *syncRender) run(cmd *cobra.Command, root string) (objects []*unstructured.Unstructured, err error) {
	log.SetLogger(logr.Discard())
	if root, err = checkoutRoot(root); err != nil {
		return nil, err
	}
	if s.Head.Files, err = readManifests(s.files, cmd.InOrStdin()); err != nil {
		return nil, fmt.Errorf("--sync %w", err)
	}
	s.Head.Tree = func(bool) preview.Tree { return folderTree{os.DirFS(root).(folderFS), root} }
	s.Namespace = hub.DefaultNamespace
	if s.Uses, err = s.uses(cmd.Context(), root); err != nil {
		return nil, err
	}
	all, err := preview.Render(cmd.Context(), s.Options)
	stderr, failed := view.NewPrinter(cmd.ErrOrStderr()), 0
	for _, r := range all {
		for _, note := range r.Notes {
			stderr.Linef("Sync %s: %s", r.Sync.Name, note)
		}
		if objects = append(objects, r.Objects...); r.Err != nil {
			stderr.Linef("Sync %s fails: %v", r.Sync.Name, r.Err)
			failed++
		}
	}
	if err == nil && failed > 0 {
		err = fmt.Errorf("%d of %d Syncs cannot be rendered", failed, len(all))
	} else if err == nil && len(objects) == 0 {
		err = errors.New("no Sync gives the cluster an object")
	}
	return objects, err
}

// uses takes the checkout for the source that --source names, else for the only one, else for those with a remote's URL.
func (s *syncRender) uses(ctx context.Context, root string) (preview.Uses, error) {
	named, err := preview.SourcesIn(s.Head.Files, s.Namespace)
	if err != nil {
		return nil, err
	}
	names, urls := sets.New[string](), sets.New[string]()
	for key, url := range named {
		names.Insert(key.Name, key.String())
		urls.Insert(url)
	}
	sources := sets.List(urls)
	switch unknown := sets.New(s.sources...).Difference(names); {
	case len(unknown) > 0:
		return nil, fmt.Errorf("--source %s: no Sync of the files uses it", sets.List(unknown)[0])
	case len(s.sources) > 0:
		return usesSources(s.sources, nil, false), nil
	case len(sources) <= 1:
		return func(string, v1alpha1.SourceRef, v1alpha1.Source) bool { return true }, nil
	}
	var remotes []string
	if repository, err := checkout.Open(ctx, root); err == nil {
		defer repository.Close()
		remotes, _ = repository.Remotes() // Without them, the error below says what to do.
	}
	if !slices.ContainsFunc(remotes, func(remote string) bool {
		return slices.ContainsFunc(sources, func(source string) bool { return sameRepository(remote, source) })
	}) {
		return nil, fmt.Errorf("the files name several sources (%s); say with --source which one this checkout stands for", strings.Join(sources, ", "))
	}
	return usesSources(nil, remotes, false), nil
}

// checkoutRoot returns root, or else the Git working tree around the working directory, or else that itself.
func checkoutRoot(root string) (string, error) {
	folder, err := realFolder(cmp.Or(root, "."))
	if tree := workingTree(folder); err == nil && root == "" && filepath.Dir(tree) != tree {
		folder = tree
	}
	return folder, err
}

type folderFS interface {
	fs.ReadLinkFS
	fs.ReadDirFS
}

// A folderTree is a folder as a preview.Tree.
type folderTree struct {
	folderFS
	root string
}

func (t folderTree) ID() string { return t.root }

// readManifests returns some files, the YAML and JSON files in some folders, and standard input for -.
func readManifests(paths []string, stdin io.Reader) (all []preview.File, _ error) {
	for _, given := range paths {
		var files []preview.File
		var data []byte
		switch info, err := os.Stat(given); {
		case given == "-":
			if data, err = io.ReadAll(stdin); err != nil {
				return nil, fmt.Errorf("-: %w", err)
			}
			files = []preview.File{{Name: "standard input", Data: data}}
		case err != nil:
			return nil, fmt.Errorf("%s: there is no such file or folder", given)
		case info.IsDir():
			if files, err = manifestsIn(os.DirFS(given), ".", given); err != nil {
				return nil, fmt.Errorf("%s: %w", given, err)
			}
		default:
			if data, err = os.ReadFile(filepath.Clean(given)); err != nil {
				return nil, fmt.Errorf("%s: %w", given, err)
			}
			files = []preview.File{{Name: given, Data: data}}
		}
		all = append(all, files...)
	}
	return all, nil
}
