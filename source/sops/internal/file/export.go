package file

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"strconv"
	"time"

	"github.com/getsops/sops/v3"
)

// exported is a plaintext with its type. The text need not be UTF-8, nor the number finite.
type exported struct {
	Type string `json:"type"`
	Text []byte `json:"text"`
}

// Decrypted returns the ciphertexts of an open file's values and comments.
func (f *File) Decrypted() iter.Seq[string] { return maps.Keys(f.plain) }

// Has reports whether a value has been decrypted.
func (f *File) Has(ciphertext string) bool {
	_, found := f.plain[ciphertext]
	return found
}

// Complete reports whether all values have been decrypted.
func (f *File) Complete() bool { return f.Opened() && !f.incomplete }

// Export returns the JSON from which Fill restores one of the Decrypted.
func (f *File) Export(ciphertext string) []byte {
	plain := f.plain[ciphertext]
	text, _ := sops.ToBytes(plain)                                    // It takes every type that the library decrypts to.
	data, _ := json.Marshal(exported{fmt.Sprintf("%T", plain), text}) // It has only a string and bytes.
	return data
}

// Fill is Open for one who is given values, and no key. Lookup returns what Export has, or nil.
func (f *File) Fill(lookup func(ciphertext string) []byte) error {
	f.plain = map[string]any{}
	return rewrite(f.tree.Branches, func(_ []string, leaf any) (any, error) {
		ciphertext, _ := leaf.(string)
		comment, isComment := leaf.(sops.Comment)
		if isComment {
			ciphertext = comment.Value
		}
		if !IsCiphertext(ciphertext) {
			return leaf, nil
		}
		data := lookup(ciphertext)
		if data == nil {
			f.incomplete = true
			return leaf, nil
		}
		plain, err := imported(data)
		if err != nil {
			return nil, errors.New("the hub has sent a value that cannot be read") // The cause may quote it.
		}
		f.plain[ciphertext] = plain
		return plain, nil
	})
}

func imported(data []byte) (any, error) {
	var e exported
	if err := json.Unmarshal(data, &e); err != nil {
		return nil, err
	}
	switch text := string(e.Text); e.Type {
	case "string":
		return text, nil
	case "int":
		return strconv.Atoi(text)
	case "float64":
		return strconv.ParseFloat(text, 64)
	case "bool":
		return strconv.ParseBool(text)
	case "time.Time":
		return time.Parse(time.RFC3339Nano, text)
	case "sops.Comment":
		return sops.Comment{Value: text}, nil
	}
	return nil, errors.ErrUnsupported
}
