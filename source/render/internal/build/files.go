package build

import (
	"crypto/sha256"
	"strconv"

	"github.com/nave-gitops/nave/source/render/internal/memo"
	"github.com/nave-gitops/nave/source/render/internal/tree"
)

// A knownFile is the last version of a file that the process was given.
type knownFile struct {
	version tree.Digest
	data    []byte
}

// Size implements memo.Value.
func (f knownFile) Size() int { return len(f.data) }

// remembering returns an Ask that is sent only the files that have changed. A file's limit
// is a part of its key, so that a lower one still refuses it.
func remembering(ask Ask, files *memo.Table[knownFile], fileBytes int64) Ask {
	limit := strconv.FormatInt(fileBytes, 10) + " "
	return func(queries ...tree.Query) []tree.Answer {
		keys, known := make([]memo.Key, len(queries)), make([]knownFile, len(queries))
		for i, q := range queries {
			keys[i] = sha256.Sum256([]byte(limit + q.Path))
			known[i], _ = files.Find(keys[i])
			queries[i].Known = known[i].version
		}
		answers := ask(queries...)
		for i, a := range answers {
			switch a.Version {
			case tree.Digest{}:
			case known[i].version:
				answers[i].Data = known[i].data
			default:
				files.Put(keys[i], knownFile{a.Version, a.Data})
			}
		}
		return answers
	}
}
