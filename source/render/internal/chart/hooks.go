package chart

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	release "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/api/stage"
	"github.com/nave-gitops/nave/api/v1alpha1"
)

const resourcePolicyAnnotation = "helm.sh/resource-policy"

// A hook is what an object's annotations say of it. Any other object has no events.
type hook struct {
	events []string
	weight int
}

// A timing places a hook relative to the chart's other objects.
type timing int

const (
	never timing = iota
	before
	after
)

func hookOf(o *unstructured.Unstructured) (h hook) {
	annotations := o.GetAnnotations()
	if events, ok := annotations[release.HookAnnotation]; ok {
		for event := range strings.SplitSeq(events, ",") {
			h.events = append(h.events, strings.ToLower(strings.TrimSpace(event)))
		}
		h.weight, _ = strconv.Atoi(annotations[release.HookWeightAnnotation]) // For Helm too, anything else is 0.
	}
	return h
}

func (h hook) on(event release.HookEvent) bool { return slices.Contains(h.events, event.String()) }

func (h hook) isTest() bool { return h.on(release.HookTest) || h.on("test-success") }

// unknown reports whether Helm would drop the hook, as it does for a single event that it does not know.
func (h hook) unknown() bool {
	known := []release.HookEvent{
		release.HookPreInstall, release.HookPostInstall, release.HookPreUpgrade, release.HookPostUpgrade,
		release.HookPreDelete, release.HookPostDelete, release.HookPreRollback, release.HookPostRollback,
		release.HookTest, "test-success",
	}
	return slices.ContainsFunc(h.events, func(event string) bool { return !slices.Contains(known, release.HookEvent(event)) })
}

// timing lets the install event decide. A migration for "post-install,pre-upgrade"
// needs the chart's database, and would wait for ever before it on a new cluster.
func (h hook) timing() timing {
	switch {
	case h.unknown():
		return never
	case h.on(release.HookPreInstall):
		return before
	case h.on(release.HookPostInstall):
		return after
	case h.on(release.HookPreUpgrade):
		return before
	case h.on(release.HookPostUpgrade):
		return after
	}
	return never
}

// Translate adds Nave's annotations for Helm's to the objects of one release,
// once they are patched and [Generated.Mark] has seen them. An annotation for a
// stage or for pruning that is already there stays.
func Translate(objects []*unstructured.Unstructured, generated Generated) error {
	var lowest, highest int
	hooks := map[timing][]*unstructured.Unstructured{}
	for _, o := range objects {
		annotations := o.GetAnnotations()
		if strings.EqualFold(strings.TrimSpace(annotations[resourcePolicyAnnotation]), "keep") {
			annotateUnlessSet(o, v1alpha1.PruneAnnotation, "keep")
		}
		if when := hookOf(o).timing(); when != never {
			hooks[when] = append(hooks[when], o)
		} else if own, err := stage.Of(annotations); err == nil {
			lowest, highest = min(lowest, own), max(highest, own)
		}
	}
	if len(hooks) == 0 {
		return nil
	}
	sum, err := digest(objects, generated)
	if err != nil {
		return err
	}
	assignStages(hooks[before], lowest-len(weights(hooks[before])), sum)
	assignStages(hooks[after], highest+1, sum)
	return nil
}

// assignStages gives each weight a stage, from first upwards.
func assignStages(hooks []*unstructured.Unstructured, first int, digest string) {
	order := weights(hooks)
	for _, o := range hooks {
		annotateUnlessSet(o, v1alpha1.StageAnnotation, strconv.Itoa(first+slices.Index(order, hookOf(o).weight)))
		Annotate(o, v1alpha1.HookAnnotation, digest)
	}
}

func weights(hooks []*unstructured.Unstructured) (all []int) {
	for _, o := range hooks {
		all = append(all, hookOf(o).weight)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// digest identifies objects, in any order, by all but their generated fields.
func digest(objects []*unstructured.Unstructured, generated Generated) (string, error) {
	texts := make([]string, len(objects))
	for i, o := range objects {
		lasting, ok := generated[o]
		if !ok {
			lasting = o.Object
		}
		text, err := json.Marshal(lasting)
		if err != nil {
			return "", err
		}
		texts[i] = string(text)
	}
	slices.Sort(texts)
	sum := sha256.Sum256([]byte(strings.Join(texts, "\n")))
	return hex.EncodeToString(sum[:16]), nil
}

func annotateUnlessSet(o *unstructured.Unstructured, key, value string) {
	if _, ok := o.GetAnnotations()[key]; !ok {
		Annotate(o, key, value)
	}
}
