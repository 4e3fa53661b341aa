// Package inquiry takes the questions of a live preview through the hub's API, to the
// clusters that only the controller or an agent can reach. So the asker needs no way to
// the gateway, and the hub's RBAC decides who may ask.
package inquiry

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// partBytes keeps a question's and an answer's first parts, in base64, together under etcd's limit of 1.5 MiB.
const partBytes = 512 << 10

// store returns the Payload for some data, after it has created the Inquiries for all but the first part.
func store(ctx context.Context, hub client.Writer, namespace string, data []byte) (p v1alpha1.Payload, _ error) {
	for chunk := range slices.Chunk(data, partBytes) {
		if p.Data == nil {
			p.Data = chunk
			continue
		}
		part := newInquiry(namespace, v1alpha1.InquirySpec{Payload: v1alpha1.Payload{Data: chunk}})
		if err := hub.Create(ctx, part); err != nil {
			return p, err
		}
		p.Rest = append(p.Rest, part.Name)
	}
	return p, nil
}

// load undoes store.
func load(ctx context.Context, hub client.Reader, namespace string, p v1alpha1.Payload) ([]byte, error) {
	data := slices.Clone(p.Data)
	for _, name := range p.Rest {
		var part v1alpha1.Inquiry
		if err := hub.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &part); err != nil {
			return nil, err
		}
		data = append(data, part.Spec.Data...)
	}
	return data, nil
}

func newInquiry(namespace string, spec v1alpha1.InquirySpec) *v1alpha1.Inquiry {
	return &v1alpha1.Inquiry{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: strings.ToLower(rand.Text())}, Spec: spec}
}
