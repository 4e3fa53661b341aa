package gateway

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/nave-gitops/nave/api/agentproto"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

// A reply is the answer to a request.
type reply struct {
	code   int
	header map[string]string
	body   []byte
	// forward, if set, answers in place of all that.
	forward http.Handler
}

var noContent = reply{code: http.StatusNoContent}

func encode[T any](code int, message T) reply {
	body, err := json.Marshal(message)
	if err != nil {
		return reply{code: http.StatusInternalServerError}
	}
	return reply{code: code, header: map[string]string{"Content-Type": "application/json"}, body: body}
}

func refuse(code int, message string) reply { return encode(code, agentproto.Error{Message: message}) }

func unauthorized(cause agentproto.Cause, message string) reply {
	return encode(http.StatusUnauthorized, agentproto.Error{Cause: cause, Message: message})
}

func tooLarge(limit int64) reply {
	return refuse(http.StatusRequestEntityTooLarge, fmt.Sprintf("the request is larger than the gateway's limit of %d bytes", limit))
}

// unreadable is the reply to a body that could not be read.
func unreadable(err error) reply {
	if large, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return tooLarge(large.Limit)
	}
	return refuse(http.StatusBadRequest, "the request cannot be read: "+status.Text(err.Error()))
}

func (a reply) write(w http.ResponseWriter, r *http.Request, now time.Time) {
	if a.forward != nil {
		a.forward.ServeHTTP(w, r)
		return
	}
	for key, value := range a.header {
		w.Header().Set(key, value)
	}
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set(agentproto.TimeHeader, now.UTC().Format(time.RFC3339Nano))
	w.WriteHeader(a.code)
	_, _ = w.Write(a.body) // The agent asks again.
}
