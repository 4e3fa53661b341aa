package main

import (
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
)

func TestUIListensOnlyOnLoopback(t *testing.T) {
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0", "127.0.0.1"} {
		nave(t, "ui", "--address", address).fails(1, "is not a loopback address with a port")
	}
}

func TestUIShowsEveryNamespaceUnlessToldOtherwise(t *testing.T) {
	ours, theirs := newNamespace(t), newNamespace(t)
	newSync(t, ours, "shop", "fleet")
	newSync(t, theirs, "search", "fleet")
	show := func(flags ...string) (page string) {
		i := start(t, append([]string{"ui", "--address", "localhost:0"}, flags...)...).awaitText("Ctrl-C")
		url := regexp.MustCompile(`http://\S+`).FindString(i.stdout.String())
		eventually(t, "the hub is read", func() bool {
			page = getPage(t, url+"?sync=s")
			return !strings.Contains(page, "Reading the hub")
		})
		i.interrupt().succeeds()
		return page
	}
	if page := show(); !strings.Contains(page, ours+"/shop") || !strings.Contains(page, theirs+"/search") {
		t.Errorf("want both Syncs:\n%s", page)
	}
	if page := show("-n", ours); !strings.Contains(page, ours+"/shop") || strings.Contains(page, theirs+"/search") {
		t.Errorf("want only shop:\n%s", page)
	}
}

func TestUIRefusesWhoeverLacksThePrintedURL(t *testing.T) {
	printed := func() *url.URL {
		i := start(t, "ui", "--address", "localhost:0").awaitText("Ctrl-C")
		u, err := url.Parse(regexp.MustCompile(`http://\S+`).FindString(i.stdout.String()))
		must(t, err)
		return u
	}
	ours, another := printed(), printed()
	for path, want := range map[string]int{
		ours.Path: http.StatusOK, "/": http.StatusForbidden, another.Path + "syncs/a/b": http.StatusForbidden,
	} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+ours.Host+path, nil)
		must(t, err)
		response, err := http.DefaultClient.Do(request)
		must(t, err)
		response.Body.Close()
		if response.StatusCode != want {
			t.Errorf("%s: got status %d, want %d", path, response.StatusCode, want)
		}
	}
}

func getPage(t *testing.T, url string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	must(t, err)
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(t, err)
	return string(body)
}
