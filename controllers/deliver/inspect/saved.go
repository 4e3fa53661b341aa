package inspect

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/secretstore"
)

const (
	savedKind secretstore.Kind = "logs"
	// savedFormat is the version of the encoding: gzip of a JSON document.
	savedFormat = 1

	savedPods, savedContainers = 5, 3
	// stepTimeout is for finding the Pods, for reading their logs and for storing those. A rollback waits for all three.
	stepTimeout = 2 * time.Second
)

var savedTail = tail{200, 32 << 10}

// Saved are logs from just before a rollback, which deletes the Pods that have failed.
type Saved struct {
	Format int       `json:"format"`
	Time   time.Time `json:"time,omitzero"`
	// Release names the one that was rolled back.
	Release string `json:"release,omitempty"`
	// Logs is empty if none have been saved.
	Logs []Log `json:"logs"`
	// Gaps say why Pods may have been missed.
	Gaps []string `json:"gaps,omitempty"`
}

func (in *Inspector) store() *secretstore.Store {
	return secretstore.New(in.cluster.Core(), savedKind, in.applier.Owner().String())
}

// SaveLogs keeps on the cluster the logs of the Pods that are least well and newest, once for each order.
func (in *Inspector) SaveLogs(ctx context.Context, target *v1alpha1.SyncTarget) error {
	if in.savedFor == target.Spec.ObjectsGeneration {
		return nil
	}
	in.savedFor = target.Spec.ObjectsGeneration
	saved := Saved{Format: savedFormat, Time: time.Now().UTC(), Release: target.Spec.Decision.Release}
	saved.Logs, saved.Gaps = in.worthSaving(ctx, target.Status.Inventory)
	if len(saved.Logs)+len(saved.Gaps) == 0 {
		return nil
	}
	in.reader.fillAll(ctx, saved.Logs)
	plain, err := json.Marshal(saved)
	if err != nil {
		return err
	}
	packed, err := secretstore.Pack(plain, MaxAnswerBytes)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	store := in.store()
	if _, err := store.Read(ctx); err != nil && !store.Exists() {
		return err
	}
	return store.Write(ctx, packed)
}

// worthSaving returns logs without their text.
func (in *Inspector) worthSaving(ctx context.Context, inventory []v1alpha1.ObjectGroup) (logs []Log, gaps []string) {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	pods, gaps := in.workloads(ctx, inventory)
	pods = slices.DeleteFunc(pods, func(l lineage) bool { return !isPod(l[0].ref) })
	slices.SortFunc(pods, func(a, b lineage) int {
		return cmp.Or(slices.Index(healthOrder, a[0].health)-slices.Index(healthOrder, b[0].health), b[0].created.Compare(a[0].created))
	})
	for _, pod := range pods[:min(len(pods), savedPods)] {
		all := pod[0].containers
		worstFirst := slices.SortedStableFunc(slices.Values(all), func(a, b corev1.ContainerStatus) int { return urgency(a) - urgency(b) })
		for _, c := range worstFirst[:min(len(all), savedContainers)] {
			// One that waits for its restart has written nothing yet.
			logs = append(logs, Log{Pod: pod[0].ref, Container: c.Name, Previous: c.State.Waiting != nil && c.RestartCount > 0})
		}
	}
	return logs, gaps
}

func (r reader) fillAll(ctx context.Context, logs []Log) {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	var reads sync.WaitGroup
	for i := range logs {
		reads.Go(func() { r.fill(ctx, &logs[i], savedTail) })
	}
	reads.Wait()
}

// urgency is lowest for the container whose log is most likely to say what is wrong.
func urgency(c corev1.ContainerStatus) int {
	switch ended := c.State.Terminated; {
	case c.RestartCount > 0, ended != nil && ended.ExitCode != 0:
		return 0
	case !c.Ready && ended == nil:
		return 1
	}
	return 2
}

func (in *Inspector) saved(ctx context.Context) (*Saved, error) {
	store := in.store()
	packed, err := store.Read(ctx)
	if err != nil || !store.Exists() {
		return &Saved{}, err
	}
	return decodeSaved(packed)
}

func decodeSaved(packed []byte) (*Saved, error) {
	plain, err := secretstore.Unpack(packed, MaxAnswerBytes)
	if err != nil {
		return nil, err
	}
	saved := &Saved{}
	if json.Unmarshal(plain, saved) != nil {
		return nil, errors.New("the saved logs are damaged")
	} else if saved.Format != savedFormat {
		return nil, fmt.Errorf("this version of Nave cannot read saved logs of format %d", saved.Format)
	}
	return saved, nil
}

// DeleteLogs removes the saved logs from a cluster that the Sync has left.
func (in *Inspector) DeleteLogs(ctx context.Context) error {
	store := in.store()
	if _, err := store.Read(ctx); err != nil && !store.Exists() {
		return err
	}
	return store.Delete(ctx)
}
