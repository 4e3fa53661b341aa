package check

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/egress"
)

func serve(t *testing.T, handler http.HandlerFunc) v1alpha1.CheckServer {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return v1alpha1.CheckServer{URL: server.URL}
}

func vector(values ...string) string {
	for i, value := range values {
		values[i] = fmt.Sprintf(`{"metric": {"pod": "p%d"}, "value": [1, %q]}`, i, value)
	}
	return `"data": {"resultType": "vector", "result": [` + strings.Join(values, ",") + `]}`
}

func TestAQueryHoldsOnlyWithNumbersWithinItsLimits(t *testing.T) {
	for _, c := range []struct {
		answer, min, max string
		verdict          v1alpha1.CheckVerdict
		says             string
	}{
		{vector("0.01"), "", "0.01", v1alpha1.CheckHolds, "holds with 0.01; it must be at most 0.01"},
		{vector("0.0100000001"), "", "0.01", v1alpha1.CheckMisses, "measured 0.0100000001,"},
		{vector("0.333333333"), "0.3", "1", v1alpha1.CheckHolds, "holds with 0.333333; it must be from 0.3 to 1"},
		{vector("5", "2", "9"), "1", "", v1alpha1.CheckHolds, "holds with 2; it must be at least 1"},
		{vector("0", "7", "3"), "", "1", v1alpha1.CheckMisses, `measured 7, and must be at most 1 for {pod="p1"}`},
		{vector("NaN", "7"), "", "1", v1alpha1.CheckMisses, "measured 7"},
		{vector("0", "+Inf"), "", "1", v1alpha1.CheckMisses, "measured +Inf"},
		{vector("0", "NaN"), "", "1", v1alpha1.CheckUnknown, "gives NaN"},
		{vector("+Inf"), "1", "", v1alpha1.CheckUnknown, "gives +Inf"},
		{vector(), "", "1", v1alpha1.CheckUnknown, "gives no data"},
		{vector("0") + `, "warnings": ["a store is down"]`, "", "1", v1alpha1.CheckUnknown, "incomplete: a store is down"},
		{`"data": {"resultType": "scalar", "result": [1, "2"]}`, "", "1", v1alpha1.CheckMisses, "measured 2"},
		{`"data": {"resultType": "matrix", "result": []}`, "", "1", v1alpha1.CheckUnknown, "neither a scalar nor"},
		{`<html>`, "", "1", v1alpha1.CheckUnknown, "the query failed"},
	} {
		server := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, `{"status": "success", %s}`, c.answer) })
		check := v1alpha1.Check{Name: "errors", Prometheus: &v1alpha1.PrometheusCheck{CheckServer: server, Query: "q", Min: c.min, Max: c.max}}
		if got := new(Client).Measure(t.Context(), check, nil, nil); got.Verdict != c.verdict || !strings.Contains(got.String(), c.says) {
			t.Errorf("%s: got %s: %s", c.answer, got.Verdict, got)
		}
	}
}

func TestAProbeHoldsOnlyWithItsStatus(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		code, _ := strconv.Atoi(r.URL.Path[1:])
		w.Header().Set("Location", "/200")
		w.WriteHeader(code)
	})
	for _, c := range []struct {
		answer, wanted int32
		verdict        v1alpha1.CheckVerdict
	}{
		{200, 0, v1alpha1.CheckHolds}, {204, 0, v1alpha1.CheckHolds}, {401, 401, v1alpha1.CheckHolds},
		{302, 0, v1alpha1.CheckMisses}, {404, 0, v1alpha1.CheckMisses}, {503, 0, v1alpha1.CheckMisses}, {200, 204, v1alpha1.CheckMisses},
		{401, 0, v1alpha1.CheckUnknown}, {403, 0, v1alpha1.CheckUnknown}, {429, 0, v1alpha1.CheckUnknown},
	} {
		probe := &v1alpha1.HTTPCheck{CheckServer: v1alpha1.CheckServer{URL: fmt.Sprint(server.URL, "/", c.answer)}, Status: c.wanted}
		if got := new(Client).Measure(t.Context(), v1alpha1.Check{HTTP: probe}, nil, nil); got.Verdict != c.verdict {
			t.Errorf("%+v: got %s: %s", c, got.Verdict, got)
		}
	}
}

func TestCredentialsGoOnlyWhereTheyMay(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer hunter2" || r.Header.Get("X-Scope-OrgID") != "shop" {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	secret, elsewhere := map[string][]byte{"bearerToken": []byte("hunter2\r\n")}, egress.Policy{{Hosts: []string{"example.com"}, Setting: "the Tenant"}}
	for _, c := range []struct {
		url     string
		allowed egress.Policy
		says    string
	}{
		{server.URL, nil, "holds with HTTP 200"},
		{server.URL, elsewhere, "is not allowed by the Tenant"},
		{"http://shop.invalid/hunter2", nil, "credentials are not sent unencrypted"},
		{"https://me:hunter2@shop.invalid", nil, "holds a login"},
		{"shop.invalid/hunter2", nil, "not an http:// or https:// URL"},
	} {
		probe := &v1alpha1.HTTPCheck{CheckServer: v1alpha1.CheckServer{URL: c.url, Headers: map[string]string{"X-Scope-OrgID": "shop"}}}
		got := new(Client).Measure(t.Context(), v1alpha1.Check{HTTP: probe}, secret, c.allowed).String()
		if !strings.Contains(got, c.says) || strings.Contains(got, "hunter2") {
			t.Errorf("%s: got %s", c.url, got)
		}
	}
}
