package render_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/nave-gitops/nave/source/render"
)

type change struct {
	after     files
	unchanged bool
}

func checkChanges(t *testing.T, before files, in render.Input, changes map[string]change) {
	t.Helper()
	for kind, open := range map[string]func(files) fs.FS{
		"snapshot":     func(f files) fs.FS { return f.snapshot() },
		"working tree": func(f files) fs.FS { return os.DirFS(f.workingTree(t)) },
	} {
		result, err := render.Render(t.Context(), open(before), in, render.Limits{})
		if _, ok := errors.AsType[*render.Error](err); err != nil && !ok {
			t.Fatal(err)
		}
		for name, c := range changes {
			if got := result.Reads.Unchanged(open(c.after)); got != c.unchanged {
				t.Errorf("%s, %s: Unchanged = %t, want %t", kind, name, got, c.unchanged)
			}
		}
	}
}

func TestKustomizationDependsOnlyOnWhatItUses(t *testing.T) {
	checkChanges(t, shop, app, map[string]change{
		"README":               {shop.with(files{"app/README.md": "x", "README.md": "x"}), true},
		"unlisted manifest":    {shop.with(files{"base/new.yaml": configMap("n")}), true},
		"manifest of a base":   {shop.with(files{"base/web.yaml": deployment + "#"}), false},
		"env file":             {shop.with(files{"common/app.env": "A=2\n"}), false},
		"patch":                {shop.without("app/proxy.yaml"), false},
		"patch of a plugin":    {shop.with(files{"app/label.yaml": ""}), false},
		"second kustomization": {shop.with(files{"base/Kustomization": ""}), false},
	})
}

func TestPlainFolderDependsOnlyOnItsManifests(t *testing.T) {
	f := files{"a.yaml": configMap("a"), "sub/b.yaml": link + "../b.txt", "b.txt": configMap("b"), "c.txt": configMap("c"), "README.md": "x"}
	checkChanges(t, f, render.Input{Exclude: []string{"values.yaml"}}, map[string]change{
		"edited README":     {f.with(files{"README.md": "y"}), true},
		"removed README":    {f.without("README.md"), true},
		"new docs":          {f.with(files{"docs/guide/a.md": "", "LICENSE": ""}), true},
		"hidden folder":     {f.with(files{".github/ci.yaml": ""}), true},
		"excluded file":     {f.with(files{"sub/values.yaml": ""}), true},
		"new manifest":      {f.with(files{"docs/guide/a.yaml": ""}), false},
		"removed manifest":  {f.without("a.yaml"), false},
		"new kustomization": {f.with(files{"sub/Kustomization": ""}), false},
		"link's target":     {f.with(files{"b.txt": configMap("x")}), false},
		"moved link":        {f.with(files{"sub/b.yaml": link + "../c.txt"}), false},
		"removed link":      {f.without("sub/b.yaml"), false},
		"broken link":       {f.with(files{"docs": link + "gone"}), false},
	})
}

func TestFailureStandsUntilItsCauseChanges(t *testing.T) {
	f := files{"app/kustomization.yaml": "resources: [gone.yaml]"}
	checkChanges(t, f, app, map[string]change{
		"README":       {f.with(files{"app/README.md": ""}), true},
		"missing file": {f.with(files{"app/gone.yaml": ""}), false},
	})
	checkChanges(t, f, render.Input{Path: "new"}, map[string]change{
		"other folder":   {f.with(files{"old/a.yaml": ""}), true},
		"missing folder": {f.with(files{"new/README.md": ""}), false},
	})
}

func TestUnchangedOpensNoFileOfASnapshot(t *testing.T) {
	tree := shop.snapshot()
	reads := mustRender(t, tree, app).Reads
	tree.onOpen = func(name string) error {
		if _, isFile := shop[name]; isFile {
			t.Errorf("opened %s", name)
		}
		return nil
	}
	if !reads.Unchanged(tree) {
		t.Error("the same tree counts as changed")
	}
}

func TestWhatCannotBeCheckedCountsAsChanged(t *testing.T) {
	tree := shop.snapshot()
	if (render.Reads{}).Unchanged(tree) {
		t.Error("the zero Reads vouches for a tree")
	}
	reads := mustRender(t, tree, app).Reads
	tree.onOpen = func(string) error { return errors.New("disk failed") }
	if reads.Unchanged(tree) {
		t.Error("an unreadable tree counts as unchanged")
	}
}

func TestAWarmProcessIsSentOnlyTheFilesThatHaveChanged(t *testing.T) {
	var pool render.Pool
	defer pool.Close()
	pool.Warm = true
	object := func(name string) string { return "{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + "}}" }
	for i, step := range []struct{ a, b, reads string }{
		{"a", "b", "app/a.yaml app/b.yaml"}, {"a", "c", "app/b.yaml"}, {"a", "b", "app/b.yaml"}, {"a", "b", ""},
	} {
		tree := files{"app/a.yaml": object(step.a), "app/b.yaml": object(step.b)}.snapshot()
		want := mustRender(t, tree, app)
		var read []string
		tree.onOpen = func(name string) error {
			if strings.HasSuffix(name, ".yaml") {
				read = append(read, name)
			}
			return nil
		}
		got, err := pool.Render(t.Context(), "", tree, app, render.Limits{})
		if err != nil || !reflect.DeepEqual(got, want) || strings.Join(read, " ") != step.reads {
			t.Errorf("render %d read %q and gave %v, %v; want %q and %v", i, read, got.Objects, err, step.reads, want.Objects)
		}
	}
	_, err := pool.Render(t.Context(), "", files{"app/a.yaml": object("a")}.snapshot(), app, render.Limits{FileBytes: 10})
	if !strings.Contains(fmt.Sprint(err), "is larger than") {
		t.Errorf("under a lower limit, got %v", err)
	}
}
