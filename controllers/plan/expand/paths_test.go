package expand

import (
	"errors"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

func link(target string) *fstest.MapFile {
	return &fstest.MapFile{Mode: fs.ModeSymlink, Data: []byte(target)}
}

func TestFoldersAreMatchedByPattern(t *testing.T) {
	tree := fstest.MapFS{
		"apps/shop/prod/a": {}, "apps/mail/a": {}, "apps/README.md": {}, "apps/.old/a": {},
		"apps/store": link("shop"), "apps/notes": link("README.md"), "team-a.b/x/a": {},
	}
	for _, c := range []struct{ pattern, exclude, want string }{
		{"apps/{app}", "", "app=mail,path=apps/mail app=shop,path=apps/shop app=store,path=apps/store"},
		{"/apps/{app}/prod/", "", "app=shop,path=apps/shop/prod app=store,path=apps/store/prod"},
		{"apps/*", "s*", "path=apps/mail"},
		{"apps/*/*", "./apps/store/", "path=apps/shop/prod"},
		{"apps/.*", "", "path=apps/.old"},
		{"team-{a}.{b}/*", "", "a=a,b=b,path=team-a.b/x"},
		{"none/{app}", "", ""},
	} {
		items, err := Folders(tree, &v1alpha1.PathItems{Pattern: c.pattern, Exclude: strings.Fields(c.exclude)})
		var got []string
		for _, item := range items {
			got = append(got, labels.Set(item.Vars).String())
		}
		if err != nil || strings.Join(got, " ") != c.want {
			t.Errorf("%s gives %v (%v), want %s", c.pattern, got, err, c.want)
		}
	}
	for _, pattern := range []string{"apps/{app", "apps/**", "../{app}", "{a}/{a}", "{path}", "apps/${item.app}", "."} {
		if _, err := Folders(tree, &v1alpha1.PathItems{Pattern: pattern}); !errors.Is(err, ErrPattern) {
			t.Errorf("%s gives %v", pattern, err)
		}
	}
}

type unreadable struct{ fstest.MapFS }

func (u unreadable) ReadDir(name string) ([]fs.DirEntry, error) {
	if name == "apps/b" {
		return nil, fs.ErrPermission
	}
	return u.MapFS.ReadDir(name)
}

func TestWhatCannotBeReadIsNotTakenForGone(t *testing.T) {
	for name, tree := range map[string]fs.FS{
		"a broken link": fstest.MapFS{"apps/a/x/f": {}, "apps/b": link("gone")},
		"a loop":        fstest.MapFS{"apps/a/x/f": {}, "apps/b": link("b")},
		"a link out":    fstest.MapFS{"apps/a/x/f": {}, "apps/b": link("../../b")},
		"a failure":     unreadable{fstest.MapFS{"apps/a/x/f": {}, "apps/b/x/f": {}}},
	} {
		if items, err := Folders(tree, &v1alpha1.PathItems{Pattern: "apps/{app}/x"}); err == nil || items != nil {
			t.Errorf("%s gives %v, %v", name, items, err)
		}
	}
}
