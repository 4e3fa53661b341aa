package kubelet

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

// Logs makes up the log of each container: a line for each second of its life, up to 200.
// One whose image has "faulty" in its name is ready, and logs errors.
func Logs(core corev1client.CoreV1Interface) http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /containerLogs/{namespace}/{pod}/{container}", func(w http.ResponseWriter, r *http.Request) {
		pod, err := core.Pods(r.PathValue("namespace")).Get(r.Context(), r.PathValue("pod"), metav1.GetOptions{})
		if err != nil {
			http.Error(w, err.Error(), http.StatusNotFound)
			return
		}
		all := slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers)
		i := slices.IndexFunc(all, func(c corev1.Container) bool { return c.Name == r.PathValue("container") })
		if i < 0 || broken(all[i]) || r.URL.Query().Get("previous") == "true" {
			http.Error(w, fmt.Sprintf("container %q in pod %q has no such log", r.PathValue("container"), pod.Name), http.StatusBadRequest)
			return
		}
		answer, began := "GET /ready 200", pod.CreationTimestamp.UTC()
		if strings.Contains(all[i].Image, "faulty") {
			answer = `GET /ready 500 relation "orders" does not exist`
		}
		fmt.Fprintln(w, began.Format(time.RFC3339), "started", all[i].Image)
		for second := range min(int(time.Since(began).Seconds())+1, 200) {
			fmt.Fprintln(w, began.Add(time.Duration(second)*time.Second).Format(time.RFC3339), answer)
		}
	})
	return routes
}
