package notifier

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/source/chat"
)

func TestAMessageThatIsRefusedLetsOthersPass(t *testing.T) {
	for name, c := range map[string]struct {
		code    int
		age     time.Duration
		pending int
	}{
		"the receiver objects to it":         {http.StatusBadRequest, time.Hour, 1},
		"it has done so for a day":           {http.StatusBadRequest, 25 * time.Hour, 0},
		"the receiver refuses all, for long": {http.StatusForbidden, 25 * time.Hour, 2},
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), "blog") {
					w.WriteHeader(c.code)
				}
			}))
			defer server.Close()
			to, err := new(chat.Client).Receiver(v1alpha1.NotifyWebhook, map[string][]byte{"address": []byte(server.URL)}, nil)
			if err != nil {
				t.Fatal(err)
			}
			n, tried := &v1alpha1.Notifier{}, &attempts{refused: map[string]*refusal{}}
			syncs := []v1alpha1.Sync{
				syncWith("blog", v1alpha1.HistoryEntry{Time: metav1.NewTime(time.Now().Add(-c.age)), Event: v1alpha1.EventFailed}),
				syncWith("shop", v1alpha1.HistoryEntry{Time: metav1.Now(), Event: v1alpha1.EventFailed}),
			}
			for range 3 {
				s := sender{to: to, attempts: tried, pacer: &pacer{free: map[string]time.Time{}}}
				s.sendNext(t.Context(), n, backlogOf(n, labels.Everything(), syncs).pending)
			}
			pending, ready := backlogOf(n, labels.Everything(), syncs).pending, status.Get(n.Status.CommonStatus, v1alpha1.ConditionReady)
			if len(pending) != c.pending || ready.IsTrue() != (c.pending == 0) {
				t.Errorf("%d are pending and Ready is %+v, want %d", len(pending), ready, c.pending)
			}
		})
	}
}
