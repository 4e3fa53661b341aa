package check

import (
	"context"
	"fmt"
	"net/http"
	"strconv"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/internal/httpclient"
)

func get(ctx context.Context, client *http.Client, check v1alpha1.HTTPCheck) (measurement, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, check.URL, nil)
	if err != nil {
		return measurement{}, httpclient.Cause(err)
	}
	response, err := client.Do(request)
	if err != nil {
		return measurement{}, fmt.Errorf("%s: %w", request.URL.Host, httpclient.Cause(err))
	}
	defer response.Body.Close()
	code := response.StatusCode
	m := measurement{value: "HTTP " + strconv.Itoa(code), holds: code == int(check.Status) || check.Status == 0 && code/100 == 2}
	// Such an answer speaks of the check's credentials or pace, and not of the release.
	if status := httpclient.NewStatusError(response); !m.holds && (httpclient.IsUnauthorized(status) || status.RateLimited()) {
		return measurement{}, status
	}
	return m, nil
}
