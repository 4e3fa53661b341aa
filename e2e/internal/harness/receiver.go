package harness

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/chat"
)

// Receiver is a Notifier of the type webhook, and the server that it sends to.
type Receiver struct {
	// Notifier has the name of its Secret.
	Notifier, Secret Object
	Name             string

	f  *Fleet
	mu sync.Mutex
	// answer, if set, sees each message first. It is taken unless that returns false.
	answer func(http.ResponseWriter, chat.Message) bool
	taken  []chat.Message
}

// NewReceiver announces what happens to the app alone, unless changed.
func (a *App) NewReceiver(changes ...func(*v1alpha1.Notifier)) *Receiver {
	a.f.t.Helper()
	r := &Receiver{f: a.f}
	server := httptest.NewServer(http.HandlerFunc(r.receive))
	a.f.t.Cleanup(server.Close)
	a.f.Expose(server.URL)
	a.Edit(func(s *v1alpha1.Sync) { metav1.SetMetaDataLabel(&s.ObjectMeta, "app", a.Name) })
	secret, ref := a.Source.Secret(map[string]string{"address": server.URL + "/sesame", "token": "sesame"})
	n := &v1alpha1.Notifier{
		ObjectMeta: metav1.ObjectMeta{Namespace: a.Source.Namespace, Name: ref.Name},
		Spec:       v1alpha1.NotifierSpec{Type: v1alpha1.NotifyWebhook, SecretRef: *ref, SyncSelector: Selector("app", a.Name)},
	}
	for _, change := range changes {
		change(n)
	}
	a.f.Hub.Create(n)
	r.Name, r.Secret, r.Notifier = n.Name, secret, a.f.Hub.Object("Notifier", n.Namespace, n.Name)
	return r
}

func (r *Receiver) receive(w http.ResponseWriter, request *http.Request) {
	var event struct {
		ID   string
		Data chat.Message
	}
	if err := json.NewDecoder(request.Body).Decode(&event); err != nil || request.Header.Get("Webhook-Signature") == "" {
		http.Error(w, "want a signed CloudEvent", http.StatusBadRequest)
		return
	}
	event.Data.ID = event.ID
	r.mu.Lock()
	answer := r.answer
	r.mu.Unlock()
	if answer == nil || answer(w, event.Data) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.taken = append(r.taken, event.Data)
	}
}

// Answer has a function see each message first, and say whether it is taken. Nil takes all.
func (r *Receiver) Answer(answer func(http.ResponseWriter, chat.Message) (taken bool)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answer = answer
}

// WaitEvents waits until the messages that were taken are about just these events, and no other is pending.
func (r *Receiver) WaitEvents(want ...v1alpha1.HistoryEvent) (taken []chat.Message) {
	r.f.t.Helper()
	r.f.Eventually(func() error {
		pending := r.Notifier.Value("status.pending")
		r.mu.Lock()
		defer r.mu.Unlock()
		taken = slices.Clone(r.taken)
		if pending != "0" || !slices.EqualFunc(taken, want, func(m chat.Message, e v1alpha1.HistoryEvent) bool { return m.Event == e }) {
			return fmt.Errorf("want %s; %q are pending, and the receiver has %+v", want, pending, taken)
		}
		return nil
	})
	return taken
}
