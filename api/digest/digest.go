// Package digest names values by their content. Stored objects hold these names,
// so the encoding must never change.
package digest

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
)

// Of returns a short, stable name for a value that encodes as JSON.
func Of[T any](v T) string {
	text, _ := json.Marshal(v) // Only API types come here.
	sum := sha256.Sum256(append(text, '\n'))
	return hex.EncodeToString(sum[:8])
}
