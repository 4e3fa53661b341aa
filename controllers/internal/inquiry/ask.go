package inquiry

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/trial"
)

const (
	// patience leaves the controller time to say that a cluster has not answered.
	patience       = trial.Timeout + 15*time.Second
	cleanUpTimeout = 5 * time.Second
)

// Relay returns the way to a cluster through the hub. Namespace is Nave's own.
func Relay(hub client.Client, namespace, cluster string) trial.Relay {
	return func(ctx context.Context, question []byte) ([]byte, error) {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		asked := newInquiry(namespace, v1alpha1.InquirySpec{ClusterName: cluster})
		defer remove(ctx, hub, asked)

		var err error
		if asked.Spec.Payload, err = store(ctx, hub, namespace, question); err == nil {
			err = hub.Create(ctx, asked)
		}
		if apierrors.IsForbidden(err) {
			return nil, fmt.Errorf("you may not ask it through the hub; the ClusterRole nave-edit allows that: %w", err)
		} else if err != nil {
			return nil, fmt.Errorf("asking through the hub: %w", err)
		}
		if err := await(ctx, hub, asked); err != nil {
			return nil, err
		}
		if asked.Status.Failure != "" {
			return nil, errors.New(asked.Status.Failure)
		}
		return load(ctx, hub, namespace, asked.Status.Payload)
	}
}

func await(ctx context.Context, hub client.Reader, asked *v1alpha1.Inquiry) error {
	pauses := wait.Backoff{Duration: 20 * time.Millisecond, Factor: 1.5, Steps: math.MaxInt, Cap: time.Second}
	err := pauses.DelayFunc().Until(ctx, false, true, func(ctx context.Context) (bool, error) {
		err := hub.Get(ctx, client.ObjectKeyFromObject(asked), asked)
		return isAnswered(asked), err
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("the controller has not answered within %s", patience)
	}
	return err
}

func isAnswered(i *v1alpha1.Inquiry) bool { return len(i.Status.Data) > 0 || i.Status.Failure != "" }

// remove deletes an Inquiry and its parts. What it fails to, the controller deletes later.
func remove(ctx context.Context, hub client.Writer, asked *v1alpha1.Inquiry) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTimeout)
	defer cancel()
	for _, name := range slices.Concat([]string{asked.Name}, asked.Spec.Rest, asked.Status.Rest) {
		_ = hub.Delete(ctx, &v1alpha1.Inquiry{ObjectMeta: metav1.ObjectMeta{Namespace: asked.Namespace, Name: name}})
	}
}
