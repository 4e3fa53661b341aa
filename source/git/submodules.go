package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/nave-gitops/nave/source/internal/httpclient"
	"github.com/nave-gitops/nave/source/internal/message"
)

const (
	maxSubmodules = 100 // nested ones included
	maxNesting    = 5
)

// submodules fills f.mounts. It fetches one at a time, so that each knows what
// the others have left of the limits and the first error is always the same.
func (f *fetch) submodules(ctx context.Context, root *Snapshot) error {
	f.mounts = map[string]*Snapshot{}
	return f.mountBelow(ctx, root.mounting(nil), f.root.url, "", 1)
}

// mountBelow mounts the submodules of parent, which came from base and is at dir.
func (f *fetch) mountBelow(ctx context.Context, parent *Snapshot, base *url.URL, dir string, depth int) error {
	modules, err := parent.gitmodules()
	if err != nil {
		return fmt.Errorf("%s: %w", message.Clip(path.Join(dir, gitmodules)), err)
	}
	for _, m := range modules {
		name := path.Join(dir, m.path)
		at, err := f.mount(ctx, m, base, name, depth)
		if err != nil {
			return fmt.Errorf("submodule %s: %w", message.Clip(name), err)
		}
		if err := f.mountBelow(ctx, f.mounts[name], at.url, name, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (f *fetch) mount(ctx context.Context, m module, base *url.URL, name string, depth int) (endpoint, error) {
	switch {
	case depth > maxNesting:
		return endpoint{}, fmt.Errorf("%w: submodules are nested more than %d deep", ErrTooLarge, maxNesting)
	case len(f.mounts) >= maxSubmodules:
		return endpoint{}, fmt.Errorf("%w: the commit has more than %d submodules", ErrTooLarge, maxSubmodules)
	}
	u, err := resolveURL(base, m.url)
	if err != nil {
		return endpoint{}, err
	}
	at, err := f.root.leadingTo(u)
	if err != nil {
		return endpoint{}, err
	}
	// A submodule that is at hand needs no connection, but its host may no longer be allowed.
	if err := at.allow(at.url); err != nil {
		return endpoint{}, err
	}
	snapshot, err := f.submodule(ctx, at, m.commit)
	if errors.Is(err, ErrAuth) && !httpclient.SameOrigin(f.root.url, at.url) {
		err = fmt.Errorf("%w; %s", err, f.root.credentialsRule())
	}
	if err == nil {
		f.mounts[name] = snapshot
	}
	return at, err
}

// submodule asks no server about a commit that it has, since a hash cannot move.
func (f *fetch) submodule(ctx context.Context, at endpoint, commit plumbing.Hash) (*Snapshot, error) {
	wanted := func(s *Snapshot) bool { return s.holds(at.id, target{object: commit, commit: commit}) }
	for _, mounted := range f.mounts {
		if wanted(mounted) {
			return mounted, nil
		}
	}
	for _, have := range f.have {
		modules := slices.Collect(maps.Values(have.mounts))
		if i := slices.IndexFunc(modules, wanted); i >= 0 {
			return modules[i], f.left.spend(modules[i].store.pack.Cost())
		}
	}
	snapshot, err := f.commit(ctx, at, Ref{Commit: commit.String()})
	if err != nil {
		return nil, err
	}
	return snapshot.mounting(nil), nil
}

// resolveURL takes base for a folder, as git does: ../lib.git is its neighbour.
func resolveURL(base *url.URL, raw string) (*url.URL, error) {
	if !strings.HasPrefix(raw, "./") && !strings.HasPrefix(raw, "../") {
		return parseURL(raw)
	}
	// The path of an scp-style URL may lack the slash, and must stay so.
	relative, rooted := strings.CutPrefix(base.Path, "/")
	scp := !rooted && base.Scheme == "ssh"
	// Git appends the text to the URL, so %20 is a blank there too.
	if unescaped, err := url.PathUnescape(raw); err == nil && !scp {
		raw = unescaped
	}
	joined := path.Join(relative, raw)
	first, _, _ := strings.Cut(joined, "/")
	if first == "." || first == ".." || !isRepository(joined) || strings.ContainsFunc(raw, unicode.IsControl) {
		return nil, invalid("the relative URL leads to no repository on %s", base.Host)
	}
	if !scp {
		joined = "/" + joined
	}
	return &url.URL{Scheme: base.Scheme, User: base.User, Host: base.Host, Path: joined}, nil
}

// leadingTo returns the endpoint of a submodule at u.
func (e endpoint) leadingTo(u *url.URL) (endpoint, error) {
	// Developers write git@host:path into .gitmodules, and give Nave a token.
	overSSH := &url.URL{Scheme: "ssh", Host: net.JoinHostPort(e.url.Hostname(), "22")}
	if e.url.Scheme == "https" && httpclient.SameOrigin(u, overSSH) {
		u = &url.URL{Scheme: "https", Host: e.url.Host, Path: path.Join("/", u.Path)}
	}
	next := endpoint{id: u.String(), url: u, proxy: e.proxy, allow: e.allow}
	if !strings.EqualFold(u.Hostname(), e.url.Hostname()) {
		next.allow = e.allowSubmodule
	}
	switch {
	case httpclient.SameOrigin(e.url, u):
		next.secret, u.User = e.secret, cmp.Or(u.User, e.url.User)
	case u.Scheme == "ssh":
		return endpoint{}, fmt.Errorf("%w: SSH to %s needs credentials; %s",
			ErrAuth, message.Clip(u.Host), e.credentialsRule())
	case u.Scheme == "https":
		next.secret = e.secret.Authorities()
	}
	return next, nil
}

func (e endpoint) credentialsRule() string {
	return fmt.Sprintf("the source's credentials go to %s://%s only", e.url.Scheme, e.url.Host)
}
