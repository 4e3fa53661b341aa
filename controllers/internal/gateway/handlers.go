package gateway

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nave-gitops/nave/api/agentproto"
	"github.com/nave-gitops/nave/controllers/internal/bundles"
	"github.com/nave-gitops/nave/controllers/internal/shard"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

// maxField bounds each text in a heartbeat but its problem.
const maxField = 128

// poll answers once the orders differ from those that the agent has.
func (s *Server) poll(r *http.Request, a agent) reply {
	beat := agentproto.HeartbeatIn(r.URL.Query())
	beat.Version, beat.ClusterID = status.Clip(beat.Version, maxField), status.Clip(beat.ClusterID, maxField)
	beat.KubernetesVersion, beat.Problem = status.Clip(beat.KubernetesVersion, maxField), status.Text(beat.Problem)
	end, err := s.Agents.Heartbeat(a.Cluster, a.Keys, a.accepted, beat)
	if err != nil {
		return refuse(http.StatusConflict, err.Error())
	}
	defer end()
	// A proxy that compresses makes the tag a weak one.
	known := strings.TrimPrefix(r.Header.Get("If-None-Match"), "W/")
	for held := time.After(agentproto.PollHold); ; {
		orders, tag, changed, err := s.Agents.Collect(a.Caller, beat.ClusterID, known)
		if err != nil {
			return refuse(http.StatusInternalServerError, err.Error())
		} else if orders != nil {
			answer := encode(http.StatusOK, orders)
			answer.header["ETag"] = tag
			return answer
		}
		select {
		case <-changed:
		case <-held:
			return reply{code: http.StatusNotModified, header: map[string]string{"ETag": tag}}
		case <-r.Context().Done():
			return noContent
		case <-s.stopping:
			return refuse(http.StatusServiceUnavailable, "this replica is stopping")
		}
		// The agent may have been shut out while it waited.
		if cluster, err := s.cluster(r.Context(), a.Cluster); err == nil && agentproto.KeysOf(cluster) != a.Keys {
			return notAccepted
		} else if err != nil || !s.Leads(shard.Of(cluster)) {
			return refuse(http.StatusServiceUnavailable, "this replica no longer leads the cluster's shard")
		}
	}
}

func (s *Server) report(r *http.Request, a agent) reply {
	var reports agentproto.Reports
	if err := json.NewDecoder(r.Body).Decode(&reports); err != nil {
		return unreadable(err)
	}
	cost := 0
	for _, report := range reports.Items {
		if err := report.Validate(); err != nil {
			return refuse(http.StatusBadRequest, "the report on "+status.Text(report.Name)+" is malformed: "+err.Error())
		}
		cost += report.Cost()
	}
	if cost > agentproto.MaxReportsCost {
		return refuse(http.StatusRequestEntityTooLarge, fmt.Sprintf("the request has more than %d reports and Events", agentproto.MaxReportsCost))
	}
	if refusal, ok := a.quota.spend(cost); !ok {
		return refusal
	}
	s.Agents.Receive(a.Caller, reports)
	return noContent
}

func (s *Server) bundle(r *http.Request, a agent) reply {
	key := types.NamespacedName{Namespace: r.PathValue("namespace"), Name: r.PathValue("name")}
	index, err := strconv.Atoi(r.PathValue("part"))
	if err != nil || !s.Agents.Names(a.Caller, key) {
		return refuse(http.StatusForbidden, "no order of this cluster names that Bundle")
	}
	part, err := s.Part(r.Context(), key.Namespace, key.Name, index)
	if errors.Is(err, bundles.ErrNoPart) {
		return refuse(http.StatusNotFound, err.Error())
	} else if err != nil {
		return refuse(http.StatusServiceUnavailable, err.Error())
	}
	return encode(http.StatusOK, part)
}

func (s *Server) question(r *http.Request, a agent) reply {
	question := s.Agents.Question(a.Cluster, r.PathValue("id"))
	if question == nil {
		return refuse(http.StatusNotFound, "no such question waits for this cluster")
	}
	return reply{code: http.StatusOK, header: map[string]string{"Content-Type": "application/octet-stream"}, body: question}
}

func (s *Server) answer(r *http.Request, a agent) reply {
	// Nothing is read for a question that was not asked.
	if asked := s.question(r, a); asked.code != http.StatusOK {
		return asked
	}
	answer, err := io.ReadAll(r.Body)
	if err != nil {
		return unreadable(err)
	}
	s.Agents.Answer(a.Cluster, r.PathValue("id"), answer)
	return noContent
}
