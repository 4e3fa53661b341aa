package sops

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nave-gitops/nave/api/charset"
	"github.com/nave-gitops/nave/source/sops/internal/file"
)

var (
	errTwice     = errors.New("is still encrypted after decryption; it was encrypted twice")
	errNotSecret = errors.New("holds a SOPS file, which is decrypted only into a Secret; use a secretGenerator or, " + optOut)
)

// A walker decrypts one object.
type walker struct {
	*sources
	secret    bool
	decrypted bool
}

// value returns what is to stand at path, which has no list indices, as in SOPS.
func (w *walker) value(ctx context.Context, path []string, value any) (_ any, err error) {
	switch value := value.(type) {
	case string:
		plain, err := w.text(ctx, path, value)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", strings.Join(path, "."), err)
		}
		return plain, nil
	case []any:
		for i := range value {
			if value[i], err = w.value(ctx, path, value[i]); err != nil {
				return nil, err
			}
		}
		// SOPS writes a comment in a list as an item.
		return slices.DeleteFunc(value, file.IsComment), nil
	case map[string]any:
		// Sorted, so that the same input always gives the same error.
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if value[key], err = w.value(ctx, append(path, key), value[key]); err != nil {
				return nil, err
			}
			if file.IsComment(value[key]) {
				return nil, fmt.Errorf("%s: %w", strings.Join(append(path, key), "."), errMoved)
			}
		}
	}
	return value, nil
}

func (w *walker) text(ctx context.Context, path []string, text string) (any, error) {
	if file.IsCiphertext(text) {
		plain, err := w.plaintext(ctx, path, text)
		if err != nil {
			return nil, err
		}
		w.decrypted = true
		var ok bool
		if text, ok = plain.(string); !ok {
			return plain, nil
		} else if file.IsCiphertext(text) {
			return nil, errTwice
		}
	}
	switch entry := w.secret && len(path) == 2; {
	case entry && path[0] == "stringData":
		return w.entry(ctx, path, text)
	case entry && path[0] == "data":
		return w.encodedEntry(ctx, path, text)
	}
	return text, w.checkClear(text)
}

func (w *walker) encodedEntry(ctx context.Context, path []string, encoded string) (string, error) {
	content, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return encoded, nil //nolint:nilerr // It fails that object alone, when it is applied.
	}
	plain, err := w.entry(ctx, path, string(content))
	if err != nil || plain == string(content) {
		return encoded, err
	}
	return base64.StdEncoding.EncodeToString([]byte(plain)), nil
}

// entry decrypts an entry of a Secret: a value of an env file, or a whole file.
func (w *walker) entry(ctx context.Context, path []string, content string) (plain string, err error) {
	text, _ := charset.Decode([]byte(content)) // An entry may be binary.
	switch {
	case file.IsCiphertext(content):
		plain, err = w.envValue(ctx, path, content)
	case len(file.Ciphertexts(string(text))) > 0:
		plain, err = w.wholeFile(ctx, path[1], content)
	default:
		return content, nil
	}
	if err == nil && (file.IsCiphertext(plain) || len(file.Ciphertexts(plain)) > 0) {
		err = errTwice
	}
	w.decrypted = true
	return plain, err
}

// envValue returns what kustomize would read from the line that `sops decrypt` prints.
func (w *walker) envValue(ctx context.Context, path []string, ciphertext string) (string, error) {
	plain, err := w.plaintext(ctx, path, ciphertext)
	return strings.ReplaceAll(strings.TrimSuffix(fmt.Sprint(plain), "\r"), "\n", `\n`), err
}

func (w *walker) wholeFile(ctx context.Context, name, content string) (string, error) {
	f, err := file.Load([]byte(content))
	if err != nil {
		return "", fmt.Errorf("%w; %s", err, optOut)
	}
	if err := w.keys.open(ctx, f); err != nil {
		return "", err
	}
	if !f.Complete() {
		return "", errNotTranscribed
	}
	w.keys.recorder.noteAll(f)
	return f.Print(name)
}

// checkClear refuses text that holds a SOPS file, or a value of one in this
// render. Text that only shows what they look like is let through.
func (w *walker) checkClear(text string) error {
	if file.HasMAC(text) {
		if _, err := file.Load([]byte(text)); err == nil {
			return errNotSecret
		}
	}
	if slices.ContainsFunc(file.Ciphertexts(text), func(c string) bool { return w.byValue[c] != nil }) {
		return errMoved
	}
	return nil
}
