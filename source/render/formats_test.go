package render_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/nave-gitops/nave/source/render"
)

func encodeAs(enc encoding.Encoding) func(string) string {
	return func(s string) string {
		out, err := enc.NewEncoder().String(s)
		if err != nil {
			panic(err)
		}
		return out
	}
}

var utf16 = encodeAs(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM))

func TestFilesAsPeopleSaveThemGiveTheSameObjects(t *testing.T) {
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	clean := files{
		"app/kustomization.yaml": "metadata: {name: k}\nresources: [three.yaml]\npatches:\n- path: merge.yaml\n- path: ops.yaml\n  target: {name: c}\n",
		"app/three.yaml":         configMap("a") + "data:\n  text: |\n    é😀\n     two\n  fold: >\n    x\n    y\n---\n" + configMap("b") + "---\n" + configMap("c"),
		"app/merge.yaml":         configMap("a") + "data: {k: v}\n---\n" + configMap("b") + "data: {k: v}\n",
		"app/ops.yaml":           "- {op: add, path: /data, value: {k: v}}\n",
	}
	want := kustomizeBuild(t, clean)
	for name, save := range map[string]func(string) string{
		"BOM":              func(s string) string { return "\uFEFF" + s },
		"BOM in each part": func(s string) string { return "\uFEFF" + strings.ReplaceAll(s, "---\n", "\uFEFF---\n\uFEFF") },
		"CRLF":             crlf,
		"CR":               strings.NewReplacer("\n", "\r").Replace,
		"UTF-16LE, CRLF":   func(s string) string { return utf16(crlf(s)) },
		"UTF-16BE":         encodeAs(unicode.UTF16(unicode.BigEndian, unicode.UseBOM)),
		"empty documents":  func(s string) string { return "---\n# nothing\n---\n---\n" + s + "---\nnull\n---" },
		"end markers":      func(s string) string { return strings.ReplaceAll(s, "---\n", "...\n--- # next\n") + "...\n" },
		"directive":        func(s string) string { return "%YAML 1.2\n---\n" + s },
		"no last newline":  strings.TrimSpace,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			saved := files{}
			for file, content := range clean {
				saved[file] = save(content)
			}
			wantObjects(t, mustRender(t, saved.snapshot(), app).Objects, want)
		})
	}
}

func TestEnvFilesAndChartsAsPeopleSaveThemGiveTheSameObjects(t *testing.T) {
	for name, clean := range map[string]files{
		"env file": {
			"app/kustomization.yaml": "configMapGenerator: [{name: a, envs: [a.env]}]\n",
			"app/a.env":              "A=é\n# B=1\nC=2\n",
		},
		"chart": chartOf(configMap("{{ .Values.name }}")).with(files{
			"app/values.yaml":        "name: a\n",
			"app/.helmignore":        "old.yaml\n",
			"app/templates/old.yaml": configMap("old"),
		}),
	} {
		want := mustRender(t, clean.snapshot(), app).Objects
		for form, save := range map[string]func(string) string{
			"BOM":    func(s string) string { return "\uFEFF" + s },
			"UTF-16": utf16,
		} {
			t.Run(name+", "+form, func(t *testing.T) {
				t.Parallel()
				saved := files{}
				for file, content := range clean {
					saved[file] = save(strings.ReplaceAll(content, "\n", "\r\n"))
				}
				wantObjects(t, mustRender(t, saved.snapshot(), app).Objects, want)
			})
		}
	}
}

func TestAChartsOwnFilesStayUntouched(t *testing.T) {
	wide := utf16("a")
	tree := chartOf(showing("a", `.Files.Get "a.txt" | b64enc`)).with(files{"app/a.txt": wide})
	wantShown(t, mustRender(t, tree.snapshot(), app), base64.StdEncoding.EncodeToString([]byte(wide)))
}

func TestOtherEncodingsFailWithTheirFileAndCause(t *testing.T) {
	const cause = "holds a NUL, as UTF-32 and UTF-16 without a byte order mark do"
	cases := map[string]refusal{}
	for name, save := range map[string]func(string) string{
		"UTF-16, no BOM": encodeAs(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)),
		"UTF-32":         encodeAs(utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)),
	} {
		for file, beside := range map[string]files{
			"app/a.yaml":             {},
			"app/kustomization.yaml": {},
			"app/a.env":              {"app/kustomization.yaml": "configMapGenerator: [{name: a, envs: [a.env]}]"},
			"app/values.yaml":        chartOf(""),
			"app/templates/b.yaml":   chartOf(""),
			"app/.helmignore":        chartOf(""),
		} {
			cases[name+", "+file] = refusal{beside.with(files{file: save("# A comment.\n")}), file + ":1: " + cause}
		}
	}
	checkRefusals(t, cases)
}

func TestEverySpellingGivesTheSameObjects(t *testing.T) {
	const data = "data: {'80': 'a/😀'}\n"
	want := mustRender(t, files{"app/a.yaml": configMap("a") + data + "---\n" + configMap("b") + data}.snapshot(), app).Objects
	object := func(name string) string {
		return `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "` + name + `"}, "data": {"80": "a/😀"}}`
	}
	a, b := object("a"), object("b")
	list := func(kind string, items ...string) string {
		return `{"apiVersion": "v1", "kind": "` + kind + `", "items": [` + strings.Join(items, ",\n\t") + "]}"
	}
	for name, content := range map[string]string{
		"List":               list("List", a, b),
		"typed, nested List": list("List", list("ConfigMapList", a), b) + "\n---\n" + list("List"),
		"JSON lines":         a + "\n" + b + "\n",
		"JSON escapes":       "\t" + strings.ReplaceAll(list("List", a, b), "/😀", `\/\ud83d\ude00`),
		"beside the marker":  "--- " + a + "\n--- " + b,
		"number as a key":    strings.ReplaceAll(a+"\n---\n"+b, `"80"`, "80"),
		"anchors and merges": "apiVersion: v1\nkind: List\nitems:\n- &a " + a + "\n- <<: *a\n  metadata: {name: b}\n",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			wantObjects(t, mustRender(t, files{"app/a.json": content}.snapshot(), app).Objects, want)
		})
	}
}

func TestGeneratorPayloadsStayUntouched(t *testing.T) {
	const text = "\uFEFFa: 1\r\na: {{ 2 }}\r\n"
	wide := utf16(configMap("x"))
	secret := mustRender(t, files{
		"app/kustomization.yaml": "secretGenerator: [{name: s, files: [text.yaml, wide.yaml]}]",
		"app/text.yaml":          text,
		"app/wide.yaml":          wide,
	}.snapshot(), app).Objects[0]
	for key, want := range map[string]string{"text.yaml": text, "wide.yaml": wide} {
		got, err := base64.StdEncoding.DecodeString(secret.Object["data"].(map[string]any)[key].(string))
		if err != nil || string(got) != want {
			t.Errorf("%s holds %q, %v; want %q", key, got, err, want)
		}
	}
}

func TestAmbiguousFilesFailWithTheirLine(t *testing.T) {
	a := func(content string) files { return files{"app/a.yaml": content, "app/good.yaml": configMap("good")} }
	k := func(content string) files { return files{"app/kustomization.yaml": content} }
	env := func(content string) files {
		return k("configMapGenerator: [{name: a, envs: [a.env]}]").with(files{"app/a.env": content})
	}
	checkRefusals(t, map[string]refusal{
		"indentation":       {a(configMap("a") + "---\n" + configMap("b") + "data:\n  a: b\n  c: d\n e: f\n"), "app/a.yaml:13: invalid YAML: did not find expected key"},
		"tab":               {a(configMap("a") + "data:\n\ta: b\n"), "app/a.yaml:6: invalid YAML: a tab indents the line"},
		"conflict marker":   {a(configMap("a") + "<<<<<<< HEAD\ndata: {}\n=======\n"), "app/a.yaml:5: invalid YAML: a merge conflict marker"},
		"control character": {a(configMap("a") + "data: {a: \x01}\n\n\n"), "app/a.yaml:5: invalid YAML: control characters"},
		"repeated key":      {a(configMap("a") + "  name: b\n"), `app/a.yaml:5: the key "name" is already set on line 4`},
		"lost marker":       {a(configMap("a") + configMap("b")), `app/a.yaml:5: the key "apiVersion" is already set on line 1`},
		"template":          {a(configMap("{{ .Name }}")), "app/a.yaml:4: a key is not a string"},
		"labels as a list":  {a(configMap("a") + "  labels:\n  - a: b"), "app/a.yaml:6: metadata.labels must be a mapping"},
		"no-break space":    {a(strings.Replace(configMap("a"), " ", "\u00A0", 1)), "app/a.yaml:1: invalid YAML: a no-break space"},
		"code fence":        {a("```yaml\n" + configMap("a")), "app/a.yaml:1: invalid YAML: a Markdown code fence"},
		"JSON comment":      {a("// a\n{\n\"kind\": \"A\"\n}"), "app/a.yaml:1: invalid YAML: JSON has no comments"},
		"Latin-1":           {a(configMap("a") + "data: {a: \xe9}"), "app/a.yaml:5: invalid UTF-8"},
		"cut UTF-16":        {a(utf16(configMap("a")) + "x"), "app/a.yaml:5: invalid UTF-16"},
		"JSON comma":        {a("{\n\"kind\": \"A\",\n\"a\": 1\n\"b\": 2\n}"), "app/a.yaml:4: invalid JSON"},
		"JSON lines":        {a("{\"kind\": \"A\", \"metadata\": {\"name\": \"a\"}}\n\n{\"a\": 1}"), "app/a.yaml:3: not a Kubernetes object"},
		"foreign anchor":    {a(configMap("&n a") + "---\n" + configMap("*n")), "app/a.yaml:9: an alias refers to an anchor in another document"},
		"repeated field":    {k("resources: []\nresources: []"), `app/kustomization.yaml:2: the key "resources" is already set on line 1`},
		"second document":   {k("resources: []\n---\nnamespace: a"), "app/kustomization.yaml:3: a second document"},
		"two spellings":     {k("resources: []").with(files{"app/kustomization.yml": ""}), "app/kustomization.yaml: app/kustomization.yml is a kustomization too"},
		"Latin-1 env file":  {env("A=1\nB=\xe9"), "app/a.env:2: invalid UTF-8"},
		"long env line":     {env("A=1\nB=" + strings.Repeat("x", 1<<16) + "\nC=3"), "app/a.env:2: kustomize drops a line of 64 KiB"},
		"repeated env key":  {env("A=1\n\nA=2"), "app/a.env:3: repeats a key that is already set at app/a.env:1"},
		"two uses": {
			k("resources: [a.yaml]\nconfigMapGenerator: [{name: b, files: [a.yaml]}]").with(files{"app/a.yaml": utf16(configMap("a"))}),
			"app/a.yaml: is both a generator's input and YAML",
		},
	})
}

func TestAliasesThatNeverEndOrExplodeAreRefused(t *testing.T) {
	cycle := configMap("a") + "  labels: &l\n    self: *l\n"
	growth := configMap("a") + "x0: &x0 [a, a]\n"
	for i := range 60 {
		growth += fmt.Sprintf("x%d: &x%d [*x%d, *x%d]\n", i+1, i+1, i, i)
	}
	checkRefusals(t, map[string]refusal{
		"cycle":  {files{"app/a.yaml": cycle}, "app/a.yaml:6: an alias refers to the anchor that holds it"},
		"growth": {files{"app/a.yaml": growth}, "app/a.yaml:23: aliases expand beyond the limit for a file (--max-file-size)"},
		"inline patch": {
			files{"app/kustomization.yaml": "patches:\n- patch: |\n    " + strings.ReplaceAll(cycle, "\n", "\n    ")},
			"app/kustomization.yaml:8: an alias refers to the anchor that holds it",
		},
	})
	wantPrefix(t, mustRefuse(t, files{"app/a.yaml": configMap("a")}.snapshot(), patched(cycle), render.Limits{}),
		"app: patches[0]:6: an alias refers to the anchor that holds it")
}
