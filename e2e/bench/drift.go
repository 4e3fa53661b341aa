package main

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

const (
	singleEdits, singleEditGap = 5, 2 * time.Second
	manyEdits, manyEditsGap    = 200, 50 * time.Millisecond
	// byHand is what each edit writes.
	byHand = "by-hand"
)

// An edit changes one field of an object, as a person with kubectl would.
type edit struct {
	spoke       *realSpoke
	path, patch string
	began       time.Time
}

// repairs makes edits, and returns the time from the start of each to the end of its repair.
func (t *trial) repairs(ctx context.Context, all []edit, gap time.Duration) ([]time.Duration, error) {
	for i := range all {
		e := &all[i]
		e.began = time.Now()
		err := e.spoke.admin.CoreV1().RESTClient().Patch(types.StrategicMergePatchType).AbsPath(e.path).
			Param("fieldManager", "kubectl-edit").Body([]byte(e.patch)).Do(ctx).Error()
		if err != nil {
			return nil, err
		}
		if err := pause(ctx, time.Until(e.began.Add(gap))); err != nil {
			return nil, err
		}
	}
	if err := t.rest(ctx); err != nil {
		return nil, err
	}
	var times []time.Duration
	for _, e := range all {
		took, err := arrival(ctx, []spoke{e.spoke}, e.began, e.path)
		if err != nil {
			return nil, err
		}
		if body, err := e.spoke.Read(ctx, e.path); err != nil {
			return nil, err
		} else if bytes.Contains(body, []byte(byHand)) {
			return nil, fmt.Errorf("%s on %s was written, but not repaired", e.path, e.spoke.Name())
		}
		times = append(times, took)
	}
	return times, nil
}

// planEdits chooses Deployments and ConfigMaps, each once.
func (t *trial) planEdits(edits int) (all []edit) {
	for i := 1; len(all) < edits; i++ {
		for _, a := range t.apps {
			e := edit{path: a.object(i).path}
			switch {
			case strings.Contains(e.path, "/deployments/"):
				e.patch = `{"spec": {"template": {"spec": {"containers": [{"name": "web", "image": "` + byHand + `"}]}}}}`
			case strings.Contains(e.path, "/configmaps/"):
				e.patch = `{"data": {"greeting": "` + byHand + `"}}`
			default:
				continue
			}
			for _, s := range t.spokes {
				e.spoke = s.(*realSpoke)
				all = append(all, e)
			}
		}
	}
	return all[:edits]
}
