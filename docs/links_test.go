package docs

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	repository = os.DirFS("..")

	fenced     = regexp.MustCompile("(?s)```.*?```")
	codeSpan   = regexp.MustCompile("`[^`]*`")
	link       = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading    = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInSlug  = regexp.MustCompile(`[^\w -]`)
	namedPages = regexp.MustCompile(`\bdocs/[a-z/-]+\.md`)
)

// filesWith returns the text of the project's own files that have one of some extensions, by path.
func filesWith(t *testing.T, extensions ...string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(repository, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", ".demo", "bin", "testdata"}, entry.Name()):
			return fs.SkipDir
		case entry.IsDir(), !slices.Contains(extensions, path.Ext(name)):
			return nil
		}
		text, err := fs.ReadFile(repository, name)
		files[name] = string(text)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func hasAnchor(page, anchor string) bool {
	return slices.ContainsFunc(heading.FindAllStringSubmatch(fenced.ReplaceAllString(page, ""), -1), func(h []string) bool {
		return anchor == strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-")
	})
}

func TestEveryLinkResolvesAndEveryPageIsLinked(t *testing.T) {
	pages, linked := filesWith(t, ".md"), map[string]bool{}
	for name, text := range pages {
		for _, found := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(fenced.ReplaceAllString(text, ""), ""), -1) {
			if strings.Contains(found[1], "://") {
				continue
			}
			file, anchor, _ := strings.Cut(found[1], "#")
			target := name
			if file != "" {
				target = path.Join(path.Dir(name), file)
				linked[target] = true
			}
			if _, err := fs.Stat(repository, target); err != nil || anchor != "" && !hasAnchor(pages[target], anchor) {
				t.Errorf("%s links to %s, which does not exist", name, found[1])
			}
		}
	}
	for name := range pages {
		if strings.HasPrefix(name, "docs/") && !linked[name] {
			t.Errorf("no page links to %s", name)
		}
	}
}

func TestTheCodeNamesOnlyPagesThatExist(t *testing.T) {
	for name, text := range filesWith(t, ".go", ".yaml", ".txt", ".json") {
		for _, page := range namedPages.FindAllString(text, -1) {
			if _, err := fs.Stat(repository, page); err != nil && !strings.HasSuffix(name, "_test.go") {
				t.Errorf("%s names %s, which does not exist", name, page)
			}
		}
	}
}
