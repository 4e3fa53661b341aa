package extension

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"google.golang.org/protobuf/proto"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/api/digest"
	pb "github.com/nave-gitops/nave/api/extension/v1alpha1"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/metrics"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/plan"
)

const (
	// rejectionTTL lets a change of the server's rules take effect without a commit.
	rejectionTTL        = time.Minute
	maxRejectionMessage = 800
)

// Proposal is a release that is about to be recorded.
type Proposal struct {
	Sync    *v1alpha1.Sync
	Release *v1alpha1.SyncReleaseSpec
	Commit  plan.Commit
	// Clusters are those that the Sync selects, sorted.
	Clusters []*v1alpha1.SpokeCluster
	// Read returns a fresh copy of a Bundle's objects.
	Read func(bundle string) ([]*unstructured.Unstructured, error)
}

// Review is the outcome of AfterRender. The zero Review allows the release.
type Review struct {
	// Refusal says why it may not be recorded, and Retry when to ask again.
	Refusal status.Verdict
	Retry   time.Time
	// Waived names, once, a failure that an open policy has let pass.
	Waived string
}

// AfterRender says whether a release may be recorded. It calls the server unless
// an answer to the same proposal still holds.
func (c *Client) AfterRender(ctx context.Context, p Proposal) (review Review) {
	if c.afterRender.policy == Off {
		return Review{}
	}
	m, request := c.answersOf(p.Sync), p.outline()
	if digest := digest.Of([]any{request, p.Release.Template, p.Release.Renders}); digest != m.reviewed {
		m.reviewed, m.review = digest, answer{}
	}
	if !m.review.valid(c.now()) {
		if err := p.addObjects(request); err != nil {
			// The server is not to blame, so an open policy must not let this pass.
			m.review = c.backOff(m.review, "AfterRender cannot be called: "+err.Error())
		} else {
			m.review, review.Waived = c.invoke(ctx, c.afterRender, m.review, func(ctx context.Context) (answer, error) {
				return c.callAfterRender(ctx, request)
			})
		}
	}
	switch review.Retry = m.review.until; m.review.ruling {
	case metrics.CallReject:
		review.Refusal = status.False(v1alpha1.ReasonReleaseRejected,
			"the extension has rejected the release: "+m.review.message)
	case metrics.CallError:
		review.Refusal = status.False(v1alpha1.ReasonExtensionFailed,
			"the release waits for the extension: "+m.review.message)
	}
	return review
}

func (c *Client) callAfterRender(ctx context.Context, request *pb.AfterRenderRequest) (answer, error) {
	if proto.Size(request) > pb.MaxRequestBytes {
		return answer{}, errTooLarge
	}
	response, err := c.server.AfterRender(ctx, request)
	if err != nil {
		return answer{}, err
	}
	switch response.GetVerdict() {
	case pb.AfterRenderResponse_VERDICT_ALLOW:
		return answer{ruling: metrics.CallAllow}, nil
	case pb.AfterRenderResponse_VERDICT_REJECT:
		message := clipMessage(response.GetMessage(), maxRejectionMessage)
		return answer{ruling: metrics.CallReject, message: message, until: c.now().Add(rejectionTTL)}, nil
	}
	return answer{}, errNoVerdict
}

// outline returns the request without its objects, which are costly to read. Its
// renders are in the order of the release's.
func (p Proposal) outline() *pb.AfterRenderRequest {
	request := &pb.AfterRenderRequest{
		Sync: syncMessage(p.Sync), Release: plan.ReleaseName(p.Release), Commit: commitMessage(p.Commit),
	}
	for _, render := range p.Release.Renders {
		request.Renders = append(request.Renders, &pb.Render{Path: render.Path})
	}
	for _, cluster := range p.Clusters {
		in, err := plan.InputFor(p.Release.Template, cluster)
		i := plan.RenderFor(p.Release, in, cluster)
		if err != nil || i < 0 {
			continue // The release has nothing for it.
		}
		to := &pb.Destination{Cluster: clusterMessage(cluster), Variables: map[string]string{}}
		for _, use := range p.Release.Renders[i].Variables {
			if value, set := in.Values[use.Name]; set {
				to.Variables[use.Name] = value
			}
		}
		request.Renders[i].Destinations = append(request.Renders[i].Destinations, to)
	}
	return request
}

// addObjects completes an outline, and takes what is secret out of it. It stops
// reading once the request is too large to be sent.
func (p Proposal) addObjects(request *pb.AfterRenderRequest) error {
	secret, size := sets.New[string](), 0
	for i, render := range p.Release.Renders {
		if size > pb.MaxRequestBytes {
			break
		}
		objects, err := p.Read(render.Bundle)
		if err != nil {
			return fmt.Errorf("reading Bundle %s: %w", render.Bundle, err)
		}
		if err := insertUnseen(secret, render, objects); err != nil {
			return err
		}
		for _, obj := range objects {
			if err := redact(obj, secret); err != nil {
				return err
			}
			encoded, err := json.Marshal(obj.Object)
			if err != nil {
				return fmt.Errorf("encoding %s %s: %w", obj.GetKind(), obj.GetName(), err)
			}
			request.Renders[i].Objects, size = append(request.Renders[i].Objects, encoded), size+len(encoded)
		}
	}
	withhold(request, secret)
	return nil
}
