package harness

import (
	"html"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/nave-gitops/nave/e2e/local"
)

// Console is a `nave ui`, as somebody uses it without scripts.
type Console struct {
	// URL has no last slash.
	URL    string
	Client *http.Client
	T      T
}

var consoleAddress = regexp.MustCompile(`http://127\.0\.0\.1:\d+/\w+`)

// StartConsole runs `nave ui` with the administrator's kubeconfig and some flags, until the test ends.
func (f *Fleet) StartConsole(t *testing.T, flags ...string) Console {
	t.Helper()
	output := filepath.Join(t.TempDir(), "output")
	process, err := local.StartProcess(Binary(t), append([]string{"ui", "--address", "127.0.0.1:0"}, flags...), []string{"KUBECONFIG=" + f.Hub.KubeconfigPath()}, output)
	f.must(err)
	t.Cleanup(process.Kill)
	c := Console{Client: http.DefaultClient, T: t}
	f.Eventually(func() error {
		text, err := os.ReadFile(output)
		if c.URL = string(consoleAddress.Find(text)); err == nil && c.URL == "" {
			err = pageError("nave ui has printed no URL: " + string(text))
		}
		return err
	})
	return c
}

type pageError string

func (e pageError) Error() string { return string(e) }

// Page is an answer of a Console.
type Page struct {
	Status int
	HTML   string
	// URL is where any redirects have led.
	URL     *url.URL
	console Console
}

// Do makes one request. An address is a whole URL, or a path below the Console's.
func (c Console) Do(method, address string, form url.Values, header http.Header) Page {
	c.T.Helper()
	if strings.HasPrefix(address, "/") {
		address = c.URL + address
	}
	request, err := http.NewRequestWithContext(c.T.Context(), method, address, strings.NewReader(form.Encode()))
	if err != nil {
		c.T.Fatalf("%v", err)
	}
	if header != nil {
		request.Header = header
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := c.Client.Do(request)
	if err != nil {
		c.T.Fatalf("%v", err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		c.T.Fatalf("%v", err)
	}
	return Page{response.StatusCode, string(body), response.Request.URL, c}
}

// Wait loads a page until its text has the words.
func (c Console) Wait(address string, words ...string) (p Page) {
	c.T.Helper()
	Eventually(c.T, func() error {
		p = c.Do(http.MethodGet, address, nil, nil)
		return p.lacks(words)
	})
	return p
}

var (
	tag    = regexp.MustCompile(`<[^>]*>`)
	anchor = regexp.MustCompile(`(?s)<a [^>]*href="([^"]*)"[^>]*>(.*?)</a>`)
	shown  = regexp.MustCompile(`name="shown" value="(\w+)"`)
)

func textOf(markup string) string {
	return strings.Join(strings.Fields(html.UnescapeString(tag.ReplaceAllString(markup, ""))), " ")
}

// Text returns the page without its markup, and with one blank for each run of them.
func (p Page) Text() string { return textOf(p.HTML) }

func (p Page) lacks(words []string) error {
	for _, word := range words {
		if !strings.Contains(p.Text(), word) {
			return pageError(p.URL.String() + " lacks " + word + ":\n" + p.Text())
		}
	}
	return nil
}

// Want checks the status, and that the text has the words.
func (p Page) Want(status int, words ...string) Page {
	p.console.T.Helper()
	if err := p.lacks(words); err != nil || p.Status != status {
		p.console.T.Fatalf("want the status %d, got %d; %v\n%s", status, p.Status, err, p.Text())
	}
	return p
}

// Without checks that none of the words is anywhere in the page.
func (p Page) Without(words ...string) Page {
	p.console.T.Helper()
	for _, word := range words {
		if strings.Contains(p.HTML, word) {
			p.console.T.Errorf("%s holds %q:\n%s", p.URL, word, p.Text())
		}
	}
	return p
}

// Link returns the URL of the first link whose text begins with a label.
func (p Page) Link(label string) string {
	p.console.T.Helper()
	for _, link := range anchor.FindAllStringSubmatch(p.HTML, -1) {
		if to, err := p.URL.Parse(html.UnescapeString(link[1])); err == nil && strings.HasPrefix(textOf(link[2]), label) {
			return to.String()
		}
	}
	p.console.T.Fatalf("%s has no link %q:\n%s", p.URL, label, p.Text())
	return ""
}

// Follow is Console.Wait for one of the page's links.
func (p Page) Follow(label string, words ...string) Page {
	p.console.T.Helper()
	return p.console.Wait(p.Link(label), words...)
}

// Form returns that of an action's page, with pairs of names and values. It is empty but for those if the page has none.
func (p Page) Form(pairs ...string) url.Values {
	form := url.Values{}
	if match := shown.FindStringSubmatch(p.HTML); match != nil {
		form.Set("shown", match[1])
	}
	for i := 0; i < len(pairs); i += 2 {
		form.Set(pairs[i], pairs[i+1])
	}
	return form
}

// Confirm posts the Form.
func (p Page) Confirm(pairs ...string) Page {
	p.console.T.Helper()
	return p.console.Do(http.MethodPost, p.URL.String(), p.Form(pairs...), nil)
}
