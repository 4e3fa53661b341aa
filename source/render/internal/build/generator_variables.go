package build

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/render/manifest"
	"github.com/nave-gitops/nave/source/vars"
)

// generatorSources are the data of one generator.
type generatorSources struct {
	types.KvPairSources
	unhashed bool
}

func (k kustomization) sourcesOf(g types.GeneratorArgs) generatorSources {
	disables := func(o *types.GeneratorOptions) bool { return o != nil && o.DisableNameSuffixHash }
	return generatorSources{g.KvPairSources, disables(g.Options) || disables(k.GeneratorOptions)}
}

// resolveData returns a value for a generated object, with its variables resolved if those are known.
func (v *variables) resolveData(file, text string, secret bool) (string, error) {
	v.note(placed{text: text, kind: "a generator's value in", name: file})
	value, err := v.resolve(text, !secret)
	if err != nil {
		return "", position{file: file}.errorf("%v", err)
	}
	return fmt.Sprint(value), nil
}

// resolveFile leaves a SOPS file as it is, since its MAC also covers what is clear.
func (g generator) resolveFile(name string, data []byte) ([]byte, error) {
	if !g.resolves || !mayHoldVariables(data) {
		return data, nil
	}
	text, err := g.repo.site.variables.resolveData(name, string(data), g.secret)
	return []byte(text), err
}

func (g generator) resolveEnv(name string, data []byte) (resolved []byte, _ error) {
	if !g.resolves || !mayHoldVariables(data) {
		return data, nil
	}
	for i, line := range strings.Split(string(data), "\n") {
		if key, text, ok := strings.Cut(line, "="); ok && !strings.HasPrefix(strings.TrimSpace(key), "#") {
			value, err := g.repo.site.variables.resolveData(name, strings.TrimSuffix(text, "\r"), g.secret)
			if err != nil {
				return nil, err
			}
			if strings.Contains(value, "\n") {
				return nil, position{name, i + 1}.errorf("a variable has several lines, which an env file cannot hold; use a literal")
			}
			line = key + "=" + value
		}
		resolved = append(append(resolved, line...), '\n')
	}
	// Without a value to put in, the file may also serve elsewhere, byte for byte.
	if !g.repo.site.variables.known {
		return data, nil
	}
	return resolved[:len(resolved)-1], nil
}

func mayHoldVariables(data []byte) bool {
	return bytes.Contains(data, []byte("${")) && utf8.Valid(data) && !bytes.Contains(data, []byte(manifest.EncryptedPrefix))
}

// resolveLiterals changes the literals of the kustomization's generators.
func (k *kustomization) resolveLiterals(v *variables) error {
	resolve := func(literals []string, secret bool) error {
		for i, literal := range literals {
			key, text, _ := strings.Cut(literal, "=")
			// Kustomize takes one pair of quotes off.
			if n := len(text); n >= 2 && text[0] == text[n-1] && strings.ContainsAny(text[:1], `"'`) {
				text = text[1 : n-1]
			}
			value, err := v.resolveData(k.file, text, secret)
			if err != nil {
				return err
			}
			if value != text {
				literals[i], k.rewritten = key+`="`+value+`"`, true
			}
		}
		return nil
	}
	var errs []error
	for _, g := range k.ConfigMapGenerator {
		if !k.sourcesOf(g.GeneratorArgs).unhashed {
			errs = append(errs, resolve(g.LiteralSources, false))
		}
	}
	for _, g := range k.SecretGenerator {
		errs = append(errs, resolve(g.LiteralSources, true))
	}
	return cmp.Or(errs...)
}

// checkPluginLiterals refuses variables where they would be hashed or encoded unresolved.
func checkPluginLiterals(in pluginFields, secret bool, at position) error {
	options := cmp.Or(in.Options, &types.GeneratorOptions{})
	if options.Annotations[v1alpha1.SubstituteAnnotation] == "false" || options.DisableNameSuffixHash && !secret ||
		len(vars.Mentions(strings.Join(in.LiteralSources, "\n"))) == 0 {
		return nil
	}
	return at.errorf("a generator's plugin cannot have variables in its literals; move them to a file, or to the kustomization")
}
