package sops

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/nave-gitops/nave/source/sops/internal/file"
)

// Plaintexts decrypts whole SOPS files. It returns the JSON of each value, by its ciphertext.
func Plaintexts(ctx context.Context, files [][]byte, keys *Keys) (map[string][]byte, error) {
	if keys == nil && len(files) > 0 {
		return nil, errors.New("a values file is encrypted, and the Sync has no spec.decryption")
	}
	all := map[string][]byte{}
	for _, data := range files {
		f, err := file.Load(data)
		if err == nil {
			err = keys.open(ctx, f)
		}
		if err == nil && !f.Complete() {
			err = errNotTranscribed
		}
		if err != nil {
			return nil, err
		}
		for _, v := range f.Values {
			if all[v.Ciphertext], err = json.Marshal(f.Plaintext(v.Ciphertext)); err != nil {
				return nil, errors.New("it holds a number that JSON cannot")
			}
		}
	}
	return all, nil
}
