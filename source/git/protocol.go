package git

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"

	"github.com/nave-gitops/nave/source/git/internal/pack"
	"github.com/nave-gitops/nave/source/internal/httpclient"
	"github.com/nave-gitops/nave/source/internal/message"
)

// A conn is one conversation with git-upload-pack: a listing of refs, then at
// most one request. It ends with the context that it was dialled with.
//
// go-git's own transports are not used. They read global and ambient settings,
// put no bound on answers, and ignore the context in an SSH handshake.
type conn interface {
	list(read func(io.Reader) error) error
	send(request []byte, read func(io.Reader) error) error
	close()
}

type dialer func(context.Context) (conn, error)

// errNotOffered is the server's refusal of a wanted hash.
var errNotOffered = errors.New("the server no longer offers the commit that it listed")

func listRefs(c conn, limits Limits) (*packp.AdvRefs, error) {
	refs := packp.NewAdvRefs()
	err := c.list(func(r io.Reader) error { return refs.Decode(limits.capRefs(bufio.NewReader(r))) })
	if errors.Is(err, packp.ErrEmptyAdvRefs) || err == nil && refs.IsEmpty() {
		return nil, ErrEmptyRepository
	}
	// Hosts say only in words why they list no refs, as when the repository is gone or closed to this user.
	_, refused := errors.AsType[*pktline.ErrorLine](err)
	if _, exited := errors.AsType[exitError](err); refused || exited {
		return nil, httpclient.Permanentf("%s", message.Clip(err.Error()))
	}
	if bad, ok := errors.AsType[*packp.ErrUnexpectedData](err); ok {
		if bytes.Contains(bad.Data, []byte("object-format=sha256")) {
			return nil, invalid("SHA-256 repositories are not supported")
		}
		return nil, errors.New("the server's list of refs is malformed")
	}
	return refs, err
}

// offers reports whether the server lets a client ask for hash alone.
func offers(refs *packp.AdvRefs, hash plumbing.Hash) bool {
	for _, tip := range refs.References {
		if tip == hash {
			return true
		}
	}
	return refs.Head != nil && *refs.Head == hash || refs.Capabilities.Supports(capability.AllowReachableSHA1InWant)
}

// tips returns what HEAD, the branches and the tags point to.
func tips(refs *packp.AdvRefs) []plumbing.Hash {
	var hashes []plumbing.Hash
	if refs.Head != nil {
		hashes = append(hashes, *refs.Head)
	}
	for name, hash := range refs.References {
		if strings.HasPrefix(name, branchPrefix) || strings.HasPrefix(name, tagPrefix) {
			hashes = append(hashes, hash)
		}
	}
	return hashes
}

// newRequest asks for depth commits of history behind wants; zero means all. With
// a base, it asks only for what that commit lacks.
//
// It makes its one claim at once, so there is nothing to negotiate. That makes it
// safe to accept multi_ack, without which Azure DevOps refuses a client.
func newRequest(
	offered *capability.List, wants []plumbing.Hash, depth int, base *Snapshot,
) (*packp.UploadRequest, error) {
	request := packp.NewUploadRequestFromCapabilities(offered)
	if request.Wants = wants; base != nil {
		request.Shallows = []plumbing.Hash{base.target.commit}
	} else {
		request.Capabilities.Delete(capability.ThinPack)
	}
	for _, c := range []capability.Capability{capability.Shallow, capability.NoProgress} {
		if !offered.Supports(c) {
			continue
		}
		if err := request.Capabilities.Set(c); err != nil {
			return nil, err
		}
	}
	if offered.Supports(capability.Shallow) {
		request.Depth = packp.DepthCommits(depth)
	}
	return request, request.Validate()
}

func requestPack(
	ctx context.Context, c conn, request *packp.UploadRequest, base *Snapshot, left budget,
) (*pack.Pack, error) {
	var under *pack.Pack
	ending := []string{"done\n"}
	if base != nil {
		under, ending = base.store.pack, []string{"have " + base.target.commit.String() + "\n", "done\n"}
		if err := left.spend(under.Cost()); err != nil {
			return nil, err
		}
	}
	var body bytes.Buffer
	if err := errors.Join(request.Encode(&body), pktline.NewEncoder(&body).EncodeString(ending...)); err != nil {
		return nil, err
	}
	var objects *pack.Pack
	err := c.send(body.Bytes(), func(r io.Reader) error {
		data, err := skipToPack(bufio.NewReader(left.capDownload(r)), request)
		if err == nil {
			objects, err = pack.Read(ctx, data, under, left.pack)
		}
		return err
	})
	// The protocol has no codes for errors, but Git has long used these words.
	if refusal, ok := errors.AsType[*pktline.ErrorLine](err); ok && strings.Contains(refusal.Text, "not our ref") {
		return nil, errNotOffered
	}
	return objects, left.limits.nameFlag(err)
}

func skipToPack(r *bufio.Reader, request *packp.UploadRequest) (io.Reader, error) {
	if !request.Depth.IsZero() {
		if err := new(packp.ShallowUpdate).Decode(r); err != nil {
			return nil, err
		}
	}
	if err := new(packp.ServerResponse).Decode(r, false); err != nil {
		return nil, err
	}
	switch {
	case request.Capabilities.Supports(capability.Sideband64k):
		return sideband.NewDemuxer(sideband.Sideband64k, r), nil
	case request.Capabilities.Supports(capability.Sideband):
		return sideband.NewDemuxer(sideband.Sideband, r), nil
	}
	return r, nil
}
