package main

import (
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"fmt"
	"html/template"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	appsv1 "k8s.io/client-go/kubernetes/typed/apps/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
	"github.com/nave-gitops/nave/e2e/internal/provider"
	"github.com/nave-gitops/nave/e2e/local/gitserver"
	"github.com/nave-gitops/nave/source/chat"
)

//go:embed chat.html
var chatHTML string

var chatPage = template.Must(template.New("chat").Funcs(template.FuncMap{"short": v1alpha1.ShortRevision}).Parse(chatHTML))

// A site stands in for the application checkout, which no container runs, and for the team's chat.
type site struct {
	*httptest.Server
	clusters []provider.Cluster
	repo     *gitserver.Repo
	hook     webhook
	// chatPath is secret, since the links in messages hold the token of `nave ui`.
	chatPath string

	mu sync.Mutex
	// messages has the newest first.
	messages []chat.Message
	pushes   int
}

func startSite(clusters []provider.Cluster, repo *gitserver.Repo, hook webhook) *site {
	s, routes := &site{clusters: clusters, repo: repo, hook: hook, chatPath: "/" + rand.Text() + "/"}, http.NewServeMux()
	routes.HandleFunc("GET /ready/{cluster}", s.answer)
	routes.HandleFunc("GET "+s.chatPath+"{$}", s.show)
	routes.HandleFunc("POST "+s.chatPath+"{$}", s.receive)
	routes.HandleFunc("POST "+s.chatPath+"push", s.push)
	s.Server = httptest.NewServer(routes)
	return s
}

func (s *site) chatURL() string { return s.URL + s.chatPath }

// answer fails while a cluster runs an image with "faulty" in its name.
func (s *site) answer(w http.ResponseWriter, r *http.Request) {
	i := slices.IndexFunc(s.clusters, func(c provider.Cluster) bool { return c.Name() == r.PathValue("cluster") })
	if i < 0 {
		http.NotFound(w, r)
		return
	}
	web, err := appsv1.NewForConfigOrDie(s.clusters[i].Config()).Deployments("checkout").Get(r.Context(), "web", metav1.GetOptions{})
	if err != nil || strings.Contains(web.Spec.Template.Spec.Containers[0].Image, "faulty") {
		w.WriteHeader(http.StatusInternalServerError)
	}
}

func (s *site) receive(w http.ResponseWriter, r *http.Request) {
	var event struct{ Data chat.Message }
	if err := json.NewDecoder(r.Body).Decode(&event); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if event.Data.Release == 1 {
		return // The demo has set that one up, and has approved it itself.
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.messages = slices.Insert(s.messages, 0, event.Data)
}

func (s *site) show(w http.ResponseWriter, _ *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = chatPage.Execute(w, s.messages) // The browser may have gone.
}

func (s *site) push(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pushes++
	subject, tag := "Create the orders table before reading it", fmt.Sprintf("1.%d.0", s.pushes)
	if r.PostFormValue("version") == "faulty" {
		subject, tag = "Read orders from their new table", tag+"-faulty"
	}
	_, err := s.repo.Push(r.Context(), subject, checkoutFiles(tag))
	if err == nil {
		err = s.hook.send(r.Context(), s.repo.URL())
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	http.Redirect(w, r, s.chatPath, http.StatusSeeOther)
}

func checkoutFiles(tag string) map[string]string {
	return map[string]string{"web.yaml": manifest.Deployment("web", "example.com/checkout/web:"+tag)}
}
