// Package file reads SOPS files and decrypts them with their data key.
//
// The library's errors quote values, so none is passed on.
package file

import (
	"bytes"
	"crypto/sha512"
	"crypto/subtle"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/getsops/sops/v3"
	"github.com/getsops/sops/v3/aes"

	"github.com/nave-gitops/nave/api/charset"
)

var (
	errNoBlock = errors.New("has encrypted values, but is no SOPS file: its sops block is missing or damaged, or it was reformatted")
	errMAC     = errors.New("the MAC of its file is wrong: a value was added, removed or changed without sops; " +
		"if that was meant, run `sops --rotate --ignore-mac --in-place FILE`")
)

// A File is a SOPS file.
type File struct {
	Format Format
	// Values are the encrypted ones, in the order of the text.
	Values []Value

	tree sops.Tree
	// plain maps ciphertexts. It is nil until the MAC has been verified.
	plain map[string]any
	// incomplete says that Fill has lacked some of them.
	incomplete bool
}

// A Value is an encrypted value, and the keys that lead to it.
type Value struct {
	Path       []string
	Ciphertext string
}

// Load parses a file in any format.
func Load(data []byte) (*File, error) {
	data, err := charset.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("its file cannot be read: %w", err)
	}
	// Git and editors may have changed the line ends, which are no part of a value.
	data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	f := &File{Format: formatOf(data)}
	if !f.Format.bounded(data) {
		return nil, errNoBlock
	}
	if f.tree, err = f.Format.store().LoadEncryptedFile(data); err != nil {
		return nil, errNoBlock
	}
	return f, rewrite(f.tree.Branches, func(path []string, leaf any) (any, error) {
		if s, ok := leaf.(string); ok && IsCiphertext(s) {
			f.Values = append(f.Values, Value{slices.Clone(path), s})
		}
		return leaf, nil
	})
}

// Metadata returns the file's sops block.
func (f *File) Metadata() sops.Metadata { return f.tree.Metadata }

// Opened reports whether Open has succeeded.
func (f *File) Opened() bool { return f.plain != nil }

// Open decrypts the file and verifies its MAC. It may be called once.
//
// The library's own walk names no field in its errors, logs comments, and counts
// a comment in a list toward the MAC, as it does not when it encrypts.
func (f *File) Open(key []byte) error {
	meta, hash, plain := f.tree.Metadata, sha512.New(), map[string]any{}
	if meta.MACOnlyEncrypted {
		hash.Write(sops.MACOnlyEncryptedInitialization)
	}
	err := rewrite(f.tree.Branches, func(path []string, leaf any) (any, error) {
		bound := strings.Join(path, ":") + ":"
		if comment, ok := leaf.(sops.Comment); ok {
			opened := openComment(comment, key, bound)
			if IsCiphertext(comment.Value) {
				plain[comment.Value] = opened
			}
			return opened, nil
		}
		if s, ok := leaf.(string); ok && IsCiphertext(s) {
			if leaf, ok = decrypt(s, key, bound); !ok {
				return nil, fmt.Errorf("the encrypted value of %s in its file was changed, or comes from another field or file", strings.Join(path, "."))
			}
			plain[s] = leaf
		} else if meta.MACOnlyEncrypted {
			return leaf, nil
		}
		if IsComment(leaf) {
			return leaf, nil
		}
		text, err := sops.ToBytes(leaf)
		if err != nil {
			return nil, errMAC
		}
		hash.Write(text)
		return leaf, nil
	})
	if err != nil {
		return err
	}
	mac, _ := decrypt(meta.MessageAuthenticationCode, key, meta.LastModified.Format(time.RFC3339))
	if stated, _ := mac.(string); subtle.ConstantTimeCompare([]byte(stated), fmt.Appendf(nil, "%X", hash.Sum(nil))) != 1 {
		return errMAC
	}
	f.plain = plain
	return nil
}

// Plaintext returns one of the Values of an open file, as Unstructured holds it, or a comment.
func (f *File) Plaintext(ciphertext string) any {
	switch plain := f.plain[ciphertext].(type) {
	case int:
		return int64(plain)
	case time.Time:
		return plain.Format(time.RFC3339Nano)
	default:
		return plain
	}
}

// IsComment reports whether a plaintext is a comment.
func IsComment(plain any) bool {
	_, ok := plain.(sops.Comment)
	return ok
}

func decrypt(ciphertext string, key []byte, bound string) (plain any, ok bool) {
	// Early releases wrote this type for binary files. The library panics at it.
	ciphertext = strings.ReplaceAll(ciphertext, ",type:bytes]", ",type:str]")
	if !strings.HasSuffix(ciphertext, "]") {
		return nil, false
	}
	plain, err := aes.NewCipher().Decrypt(ciphertext, key, bound)
	return plain, err == nil
}

// openComment blanks a comment that cannot be decrypted. No MAC covers comments.
func openComment(comment sops.Comment, key []byte, bound string) sops.Comment {
	if IsCiphertext(comment.Value) {
		plain, _ := decrypt(comment.Value, key, bound)
		opened, _ := plain.(sops.Comment)
		comment.Value = opened.Value
	}
	return comment
}
