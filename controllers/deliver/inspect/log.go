package inspect

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// A tail is how much of a log is read.
type tail struct{ lines, bytes int }

var liveTail = tail{500, 256 << 10}

// A Log is the end of one container's.
type Log struct {
	Pod       v1alpha1.ObjectRef `json:"pod"`
	Container string             `json:"container"`
	// Previous says that it is of the container's last run.
	Previous bool `json:"previous,omitempty"`
	// Containers names all of the Pod's.
	Containers []string `json:"containers,omitempty"`
	Text
}

func (in *Inspector) podLog(ctx context.Context, pod ref, container string, previous bool) (*Log, error) {
	pod.Group, pod.Kind = podKind.Group, podKind.Kind
	_, l, err := in.newFamily().find(ctx, pod)
	if err != nil {
		return nil, err
	}
	log := &Log{Pod: l[0].ref, Container: container, Previous: previous}
	for _, c := range l[0].containers {
		log.Containers = append(log.Containers, c.Name)
	}
	if container == "" && len(log.Containers) > 0 {
		log.Container = log.Containers[0]
	} else if !slices.Contains(log.Containers, container) {
		return nil, fmt.Errorf("%s has no container %q", pod, container)
	}
	in.reader.fill(ctx, log, liveTail)
	return log, nil
}

// fill reads the text of a log, or says why it cannot.
func (r reader) fill(ctx context.Context, log *Log, limit tail) {
	// The server's own limit on bytes would cut off the newest lines.
	const mostRead = 4 << 20
	stream, err := r.client.Get().AbsPath("/api/v1").Namespace(log.Pod.Namespace).Resource("pods").Name(log.Pod.Name).SubResource("log").
		Param("container", log.Container).Param("previous", strconv.FormatBool(log.Previous)).Param("tailLines", strconv.Itoa(limit.lines)).
		SetHeader("Accept", "application/json, */*").MaxRetries(0).Stream(ctx)
	var text []byte
	if err == nil {
		defer stream.Close()
		text, err = io.ReadAll(io.LimitReader(stream, mostRead))
	}
	if err != nil {
		log.Missing = err.Error()
		return
	}
	if len(text) == mostRead {
		text = append(text, "\n(The newest lines are left out, since those before them fill 4 MiB.)\n"...)
	}
	log.Text.Text = strings.ToValidUTF8(string(text[max(0, len(text)-limit.bytes):]), "\uFFFD")
}
