// Package digest names values by their content. Stored objects hold these names,
// so the encoding must never change.
package digest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
)

// Of returns a short, stable name for a value that encodes as JSON.
func Of[T any](v T) string {
	h := sha256.New()
	_ = json.NewEncoder(h).Encode(v) // Only API types come here, and a hash takes every write.
	return fmt.Sprintf("%.8x", h.Sum(nil))
}
