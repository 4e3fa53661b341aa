package sops

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/source/sops/internal/file"
)

// A Transcript has the plaintexts of some values by their ciphertexts. With it, one who has no
// key can decrypt just those. It also says, by their MACs, why other files could not be opened.
type Transcript map[string]json.RawMessage

// A failure is why a file could not be opened.
type failure struct {
	Message string `json:"failure"`
	Service bool   `json:"service,omitempty"`
}

func (f failure) Error() string        { return f.Message }
func (f failure) Is(target error) bool { return f.Service && target == ErrService }

var errNotTranscribed = errors.New("the hub has not decrypted it for this cluster")

// Transcribe returns what Decrypt needs for some objects, which it changes, and all values of those
// files that SOPS has written. Explain may add to an error. The one that is returned says that a key service has failed.
func Transcribe(
	ctx context.Context, objects []*unstructured.Unstructured, files [][]byte, keys *Keys, explain func(error) error,
) (Transcript, error) {
	r := &recorder{transcript: Transcript{}, explain: explain}
	recording := &Keys{ring: keys.ring, recorder: r}
	// Whoever decrypts with the transcript comes to the same error.
	_, _ = Decrypt(ctx, objects, recording)
	for _, data := range files {
		if f, err := file.Load(data); err == nil && recording.open(ctx, f) == nil {
			r.noteAll(f)
		}
	}
	return r.transcript, cmp.Or(r.outage, ctx.Err())
}

// Keys returns what decrypts the values of the Transcript. The MACs of their files have been verified by its maker.
func (t Transcript) Keys() *Keys { return &Keys{transcript: t} }

func (t Transcript) open(f *file.File) error {
	if failed := (failure{}); json.Unmarshal(t[f.Metadata().MessageAuthenticationCode], &failed) == nil {
		return failed
	}
	return f.Fill(func(ciphertext string) []byte { return t[ciphertext] })
}

// A recorder makes a Transcript. A nil recorder notes nothing.
type recorder struct {
	transcript Transcript
	explain    func(error) error
	outage     error
}

func (r *recorder) note(f *file.File, ciphertext string) {
	if r != nil {
		r.transcript[ciphertext] = f.Export(ciphertext)
	}
}

func (r *recorder) noteAll(f *file.File) {
	for ciphertext := range f.Decrypted() {
		r.note(f, ciphertext)
	}
}

func (r *recorder) noteFailure(f *file.File, err error) {
	if r == nil || err == nil {
		return
	}
	failed := failure{r.explain(err).Error(), errors.Is(err, ErrService)}
	r.transcript[f.Metadata().MessageAuthenticationCode], _ = json.Marshal(failed) // It has only a string and a bool.
	if failed.Service {
		r.outage = err
	}
}
