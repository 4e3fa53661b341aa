package hub

import (
	"context"
	"encoding/json"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	clienttransport "k8s.io/client-go/transport"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// As returns a client that impersonates a user, over the same connections.
func (c *Client) As(user string, groups []string) (*Client, error) {
	as := clienttransport.ImpersonationConfig{UserName: user, Groups: groups}
	return newClient(c.config, newTransport(clienttransport.NewImpersonatingRoundTripper(as, c.transport.next)), c.nave.RESTMapper(), c.Namespace)
}

// In returns a client for another namespace, which another goroutine may use.
func (c *Client) In(namespace string) *Client {
	other := *c
	other.Namespace, other.homes = namespace, map[string]bool{}
	return &other
}

// User returns the name by which the hub knows the client, or "" if the hub does not say.
func (c *Client) User(ctx context.Context) (string, error) {
	var review authenticationv1.SelfSubjectReview
	err := c.review(ctx, "/apis/authentication.k8s.io/v1/selfsubjectreviews", &review)
	if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
		return "", nil
	}
	return review.Status.UserInfo.Username, err
}

// A Right is a verb on one of Nave's resources, in a namespace or else in all.
type Right struct {
	Verb, Resource, Namespace string
}

// May asks the hub whether the client has a right.
func (c *Client) May(ctx context.Context, right Right) (bool, error) {
	review := authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb: right.Verb, Group: v1alpha1.GroupVersion.Group, Resource: right.Resource, Namespace: right.Namespace,
		},
	}}
	err := c.review(ctx, "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", &review)
	return err == nil && review.Status.Allowed, err
}

func (c *Client) review(ctx context.Context, path string, review runtime.Object) error {
	body, err := json.Marshal(review)
	if err != nil {
		return err
	}
	return Explain(c.Builtin.Core.RESTClient().Post().AbsPath(path).SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body).Do(ctx).Into(review))
}
