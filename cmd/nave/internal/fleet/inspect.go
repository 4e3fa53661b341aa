package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/nave-gitops/nave/api/agentproto"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/secretstore"
	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
	"github.com/nave-gitops/nave/controllers/deliver/inspect"
)

// inspectPatience leaves the controller time to say that a cluster has not answered.
const inspectPatience = 30 * time.Second

// Inspect has the controller answer a question about a Sync of the client's namespace.
func Inspect(ctx context.Context, h *hub.Client, question v1alpha1.InspectionSpec) (answer inspect.Answer, _ error) {
	ctx, cancel := context.WithTimeout(ctx, inspectPatience)
	defer cancel()
	keys, err := agentproto.NewKeys()
	if err != nil {
		return answer, err
	}
	question.Recipient = string(keys.Public())
	asked := &v1alpha1.Inspection{ObjectMeta: metav1.ObjectMeta{Namespace: h.Namespace, GenerateName: "ui-"}, Spec: question}
	if err := h.Create(ctx, asked); err != nil {
		return answer, err
	}
	// Asking again is cheaper for the hub than a watch for each page.
	pauses := wait.Backoff{Duration: 40 * time.Millisecond, Factor: 1.4, Steps: math.MaxInt, Cap: time.Second}
	err = pauses.DelayFunc().Until(ctx, false, true, func(ctx context.Context) (bool, error) {
		err := h.Get(ctx, asked.Name, asked)
		return asked.IsAnswered(), err
	})
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return answer, fmt.Errorf("the controller has not answered within %s", inspectPatience)
	case err != nil:
		return answer, err
	case asked.Status.Failure != "":
		return answer, errors.New(asked.Status.Failure)
	}
	packed, err := keys.Open(asked.Status.Answer)
	if err != nil {
		return answer, fmt.Errorf("the answer cannot be read: %w", err)
	}
	plain, err := secretstore.Unpack(packed, inspect.MaxAnswerBytes)
	if err == nil {
		err = json.Unmarshal(plain, &answer)
	}
	return answer, err
}
