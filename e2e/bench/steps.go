package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nave-gitops/nave/e2e/internal/provider"
)

// pushes returns the median of n one-line pushes. The first spokes, as many as
// frozen, answer nothing from just before each push until it is on the others.
func (t *trial) pushes(ctx context.Context, n, frozen int) (cost, error) {
	return median(n, func() (cost, error) {
		return t.push(ctx, frozen, func() error { return each(t.spokes[:frozen], spoke.Freeze) })
	})
}

// push calls freeze as the clock starts. That must leave the first spokes frozen.
func (t *trial) push(ctx context.Context, silent int, freeze func() error) (cost, error) {
	t.version++
	changed := t.apps[t.version%len(t.apps)].settings(t.version)
	if err := t.commit(ctx, map[string]string{changed.file: changed.yaml}); err != nil {
		return cost{}, err
	}
	c, err := t.delivery(ctx, fmt.Sprintf("push with %d frozen", silent), silent, []string{changed.path}, func() error {
		return errors.Join(freeze(), t.who.request(ctx))
	})
	if err != nil {
		return c, err
	}
	return c, each(t.spokes, func(s spoke) error { return holds(ctx, s, changed.path, strconv.Itoa(t.version)) })
}

func each(spokes []spoke, do func(spoke) error) (err error) {
	for _, s := range spokes {
		err = errors.Join(err, do(s))
	}
	return err
}

// holds checks a ConfigMap, since the log says only that it was written.
func holds(ctx context.Context, s spoke, path, version string) error {
	body, err := s.Read(ctx, path)
	if err != nil {
		return err
	}
	var settings corev1.ConfigMap
	if err := json.Unmarshal(body, &settings); err != nil {
		return err
	}
	if got := settings.Data["version"]; got != version {
		return fmt.Errorf("%s on %s has version %q, not %q", path, s.Name(), got, version)
	}
	return nil
}

func (t *trial) pushReadme(ctx context.Context) (cost, error) {
	if err := t.commit(ctx, map[string]string{"README.md": "# Our fleet\n"}); err != nil {
		return cost{}, err
	}
	return t.measure(ctx, "README", func(time.Time) (time.Duration, error) { return 0, t.who.request(ctx) })
}

func (t *trial) restart(ctx context.Context) (cost, error) {
	if err := t.who.stop(); err != nil {
		return cost{}, err
	}
	return t.measure(ctx, "restart", func(began time.Time) (time.Duration, error) {
		if err := t.who.start(ctx); err != nil {
			return 0, err
		}
		// Before its first look at the objects, a contender is as calm as after its last.
		err := each(t.spokes, func(s spoke) error {
			return await(ctx, "a look at "+s.Name(), func(context.Context) (bool, error) { return lookedAt(s, began) })
		})
		return 0, errors.Join(err, pause(ctx, time.Until(began.Add(afterRestart))))
	})
}

// lookedAt reports whether the contender has asked a spoke about the apps' objects.
func lookedAt(s spoke, since time.Time) (bool, error) {
	requests, err := requestsSince(s, since)
	return slices.ContainsFunc(requests, func(r provider.Request) bool { return r.Resource == "configmaps" }), err
}

// idleMinute lowers the drift interval for good, and counts a minute that holds one round of checks.
func (t *trial) idleMinute(ctx context.Context) (c cost, _ error) {
	const interval = time.Minute
	changed := time.Now()
	if err := errors.Join(t.who.declare(ctx, interval), await(ctx, "the new interval", t.who.delivered), t.rest(ctx)); err != nil {
		return c, err
	}
	// Away from the rounds, which jitter could move out of the minute.
	if err := pause(ctx, time.Until(changed.Add(interval/3))); err != nil {
		return c, err
	}
	return t.count("idle minute", func(began time.Time) (time.Duration, error) {
		if err := pause(ctx, interval); err != nil {
			return 0, err
		}
		if p, isPeer := t.who.(peer); isPeer && p.tool() == argoCD {
			return interval, nil // It leaves drift to its watches, and Git to its webhook.
		}
		return interval, each(t.spokes, func(s spoke) error {
			looked, err := lookedAt(s, began)
			if err == nil && !looked {
				err = fmt.Errorf("%s was not checked for drift", s.Name())
			}
			return err
		})
	})
}
