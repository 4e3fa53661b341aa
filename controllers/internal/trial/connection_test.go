package trial

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestNoRealWriteLeavesALivePreview(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	for _, tt := range []struct {
		method, query string
		body          io.Reader
		passes        bool
	}{
		{http.MethodGet, "", nil, true},
		{http.MethodPatch, "?dryRun=All", strings.NewReader("{}"), true},
		{http.MethodDelete, "?dryRun=All", nil, true},
		{http.MethodPatch, "", strings.NewReader("{}"), false},
		{http.MethodDelete, "", nil, false},
		{http.MethodDelete, "?dryRun=All", strings.NewReader("{}"), false},
	} {
		request, err := http.NewRequestWithContext(t.Context(), tt.method, server.URL+tt.query, tt.body)
		if err != nil {
			t.Fatal(err)
		}
		response, err := dryRunsOnly{server.Client().Transport}.RoundTrip(request)
		if err == nil {
			response.Body.Close()
		}
		if (err == nil) != tt.passes {
			t.Errorf("%s %s with a body %t: got %v", tt.method, tt.query, tt.body != nil, err)
		}
	}
}
