package build

import (
	"bufio"
	"bytes"
	"path"
	"strings"

	"github.com/nave-gitops/nave/api/charset"
	"github.com/nave-gitops/nave/source/render/manifest"
)

// A generator checks the sources of a ConfigMap or Secret generator, and loads its files.
type generator struct {
	repo   repository
	from   yamlFile
	secret bool
	// resolves says that the object gets a hash or is encoded, so that its variables must be resolved before.
	resolves bool
}

// keySet has the keys of one generator so far. Their positions are costly to find, so that waits for an error.
type keySet map[string]func() position

// add does not name a repeated key: in an env file, each further line of a multi-line value counts as a key.
func (s keySet) add(key string, at func() position) error {
	if first, ok := s[key]; ok {
		return at().errorf("repeats a key that is already set at %s", first())
	}
	s[key] = at
	return nil
}

func (g generator) load(sources generatorSources) (inputs, error) {
	g.resolves = g.secret || !sources.unhashed
	keys := keySet{}
	envs, err := loadEach(sources.EnvSources, func(ref string) (inputs, error) { return g.envFile(ref, keys) })
	if err != nil {
		return inputs{}, err
	}
	for _, literal := range sources.LiteralSources {
		if err := g.checkLiteral(literal, keys); err != nil {
			return inputs{}, err
		}
	}
	files, err := loadEach(sources.FileSources, func(entry string) (inputs, error) { return g.file(entry, keys) })
	return merge(envs, files), err
}

func (g generator) checkLiteral(literal string, keys keySet) error {
	at := func() position { return g.from.at(literal) }
	key, _, ok := strings.Cut(literal, "=")
	switch {
	case strings.Contains(literal, manifest.EncryptedPrefix) && strings.HasSuffix(literal, "]"):
		return at().errorf("a literal cannot be encrypted; move it to an encrypted file under a secretGenerator's envs")
	case !ok || key == "":
		return at().errorf("a literal must have the form key=value")
	}
	return keys.add(key, at)
}

// file loads an entry of files. The file may be binary, so kustomize gets it byte for byte.
func (g generator) file(entry string, keys keySet) (found inputs, _ error) {
	at := func() position { return g.from.at(entry) }
	key, ref, ok := strings.Cut(entry, "=")
	if !ok {
		key, ref = path.Base(entry), entry
	}
	if key == "" || ref == "" || strings.Contains(ref, "=") {
		return inputs{}, at().errorf("a file must have the form path or key=path")
	}
	t, err := g.resolve(entry, ref)
	if err != nil {
		return inputs{}, err
	}
	if !t.Missing {
		content, err := g.resolveFile(t.Path, t.Data)
		if err != nil {
			return inputs{}, err
		}
		found = fileInput(t.name, content, asOther)
	}
	return found, keys.add(key, at)
}

func (g generator) envFile(ref string, keys keySet) (inputs, error) {
	t, err := g.resolve(ref, ref)
	if err != nil || t.Missing {
		return inputs{}, err
	}
	text, err := manifest.Decode(t.Data)
	if err != nil {
		return inputs{}, yamlFile{file: t.Path}.wrap(err)
	}
	if g.secret {
		if text, err = hideMetadata(t.Path, text); err != nil {
			return inputs{}, err
		}
	}
	content := text
	if bytes.Equal(text, charset.TrimBOM(t.Data)) {
		content = t.Data // It may also be listed under files, which must get it as it is.
	}
	if err := checkEnvFile(t.Path, text, keys); err != nil {
		return inputs{}, err
	}
	content, err = g.resolveEnv(t.Path, content)
	return fileInput(t.name, content, asOther), err
}

// resolve looks up ref, which is part of entry.
func (g generator) resolve(entry, ref string) (target, error) {
	t, err := g.repo.resolveFile(g.from, ref)
	if err != nil && g.secret && strings.Contains(entry, "=") && (t.Missing || t.Refusal == "") {
		// It may be a literal in the wrong list, and then the path is the secret.
		err = g.from.at(entry).errorf("this entry names no file in the repository; a value belongs under literals")
	}
	return t, err
}

func checkEnvFile(name string, text []byte, keys keySet) error {
	for i, line := range strings.Split(string(text), "\n") {
		at := position{name, i + 1}
		if len(line) >= bufio.MaxScanTokenSize {
			return at.errorf("kustomize drops a line of 64 KiB and all after it; move this value to a file of its own")
		}
		key, _, _ := strings.Cut(strings.TrimSpace(line), "=")
		if key == "" || key[0] == '#' {
			continue
		}
		if err := keys.add(key, func() position { return at }); err != nil {
			return err
		}
	}
	return nil
}
