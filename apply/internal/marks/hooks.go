package marks

import (
	"cmp"
	"slices"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// deliveryEvents are the events of each tool's hooks at which something is delivered.
var deliveryEvents = []struct {
	key    string
	events []string
}{
	{argoHook, []string{"presync", "sync", "postsync"}},
	{helmHook, []string{"pre-install", "post-install", "pre-upgrade", "post-upgrade", "crd-install"}},
}

// OtherHook returns the mark that makes a manifest a hook for anything but a
// delivery, such as a deletion or a failure, or "". Run at a delivery, such a
// hook would clean up what is in use.
func OtherHook(obj Metadata) string {
	annotations, labels := obj.GetAnnotations(), obj.GetLabels()
	if annotations[v1alpha1.HookAnnotation] != "" {
		return "" // Its chart has found that it runs on install or upgrade.
	}
	for _, tool := range deliveryEvents {
		events := cmp.Or(annotations[tool.key], labels[tool.key])
		if events == "" {
			continue
		}
		// Argo CD ignores Helm's events on an object that has its own.
		if slices.ContainsFunc(items(events), func(event string) bool { return slices.Contains(tool.events, event) }) {
			return ""
		}
		return tool.key + ": " + events
	}
	return ""
}

// IsHook reports whether any tool runs the object as a hook.
func IsHook(obj Metadata) bool {
	annotations := obj.GetAnnotations()
	return cmp.Or(annotations[v1alpha1.HookAnnotation], annotations[argoHook], annotations[helmHook]) != ""
}
