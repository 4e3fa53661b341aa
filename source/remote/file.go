package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/nave-gitops/nave/source/internal/httpclient"
)

// File returns the content at an http or https URL.
func (s *Session) File(ctx context.Context, url string) ([]byte, error) {
	a, err := parseAddress(url, "https", "http")
	if err != nil {
		return nil, err
	}
	got, err := s.file(ctx, a)
	if err != nil {
		return nil, fmt.Errorf("fetch %s: %w", a, err)
	}
	return got.data, nil
}

func (s *Session) file(ctx context.Context, a address) (content, error) {
	policy := s.repositoryPolicy()
	secret, err := s.secretFor(ctx, a, policy)
	if err != nil {
		return content{}, err
	}
	k := key{kind: "file", url: a.url.String(), identity: secret.Digest()}
	return s.get(ctx, lookup{k, a, policy}, func(ctx context.Context, t *transfer, have content) (content, error) {
		return t.download(ctx, download{from: a, secret: secret, limit: t.fileLimit()}, have)
	})
}

// A limit bounds a download.
type limit struct {
	bytes int64
	name  string
}

func (f *Fetcher) fileLimit() limit {
	return limit{f.options.Limits.FileBytes, "--max-file-size"}
}

func (l limit) check(size int64) error {
	if size > l.bytes {
		return fmt.Errorf("it is larger than %s (%d bytes)", l.name, l.bytes)
	}
	return nil
}

// A download is one GET.
type download struct {
	from   address
	secret httpclient.Secret
	limit  limit
	// verbatim is for archives, which some servers label as compressed in transit.
	verbatim bool
}

// download returns the data and their ETag, or have if that is still current.
func (t *transfer) download(ctx context.Context, d download, have content) (content, error) {
	request, err := d.request(ctx, have.etag)
	if err != nil {
		return content{}, err
	}
	client, err := t.client(d.from.url, d.secret)
	if err != nil {
		return content{}, err
	}
	response, err := client.Do(request)
	if err != nil {
		return content{}, httpclient.Cause(err)
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotModified && have.etag != "" {
		return have, nil
	}
	if response.StatusCode != http.StatusOK {
		return content{}, httpclient.NewStatusError(response)
	}
	if err := d.limit.check(response.ContentLength); err != nil {
		return content{}, err
	}
	data := bytes.NewBuffer(make([]byte, 0, max(response.ContentLength, 0)+bytes.MinRead))
	if _, err := data.ReadFrom(io.LimitReader(response.Body, max(d.limit.bytes, d.limit.bytes+1))); err != nil {
		return content{}, httpclient.Cause(err)
	}
	return content{data: data.Bytes(), etag: response.Header.Get("ETag")}, d.limit.check(int64(data.Len()))
}

func (d download) request(ctx context.Context, etag string) (*http.Request, error) {
	if d.from.url.User != nil {
		return nil, errors.New("the URL holds a user name; move it to a Secret")
	}
	if err := requireKeys(d.secret, "username", "password", "bearerToken"); err != nil {
		return nil, err
	}
	login, err := d.secret.Login("")
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, d.from.url.String(), nil)
	if err != nil {
		return nil, errors.New("the URL is not valid")
	}
	request.Header.Set("User-Agent", userAgent)
	if authorization := login.Authorization(); authorization != "" {
		if err := d.secret.CheckEncrypted(d.from.url, nil); err != nil {
			return nil, err
		}
		request.Header.Set("Authorization", authorization)
	}
	if etag != "" {
		request.Header.Set("If-None-Match", etag)
	}
	if d.verbatim {
		request.Header.Set("Accept-Encoding", "identity")
	}
	return request, nil
}
