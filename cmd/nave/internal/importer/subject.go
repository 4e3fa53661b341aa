package importer

import (
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// A Loss is what follows when a field is not carried over.
type Loss struct {
	consequence string
	blocking    bool
}

// Minor returns a Loss with which a Sync still delivers the same objects.
func Minor(consequence string) Loss { return Loss{consequence, false} }

// Blocking returns a Loss that somebody must make up for before the Sync is resumed.
func Blocking(consequence string) Loss { return Loss{consequence, true} }

// Losses are by path, without the indices of lists. One also holds for the fields below it.
type Losses map[string]Loss

var (
	unknownField = Blocking("Nave does not know this field, or not with such a value")
	listIndex    = regexp.MustCompile(`\[\d+\]`)
)

// A Subject is an object that is being translated.
type Subject struct {
	Ref
	Object *unstructured.Unstructured
	Spec   Field

	report *Report
	// blocking says that its Syncs must be suspended, and dropped that it has none.
	blocking, dropped bool
}

// Subject begins the translation of an object.
func (r *Report) Subject(obj *unstructured.Unstructured) *Subject {
	return &Subject{Ref: RefOf(obj), Object: obj, Spec: NewField(obj.Object["spec"]), report: r}
}

// Part returns the Subject for a spec that s generates. Its notes go under the name of s.
func (s *Subject) Part(spec map[string]any) *Subject {
	return &Subject{Ref: s.Ref, Object: s.Object, Spec: NewField(spec), report: s.report, blocking: s.blocking}
}

// Lose reports a Loss. The field may be empty.
func (s *Subject) Lose(field string, loss Loss) {
	s.blocking = s.blocking || loss.blocking
	level := differs
	if loss.blocking {
		level = suspended
	}
	s.report.add(note{level, field, loss.consequence}, s.String())
}

// Drop reports that the Subject gives no Sync.
func (s *Subject) Drop(field, cause string) {
	s.dropped = true
	s.report.add(note{dropped, field, cause}, s.String())
}

// LoseUnread reports each field of the spec that has not been read, and returns whether any of them is blocking.
func (s *Subject) LoseUnread(losses Losses) (blocking bool) {
	for _, path := range s.Spec.unread() {
		field := listIndex.ReplaceAllString(path, "")
		name, loss := field, unknownField
		for prefix := field; prefix != ""; prefix = prefix[:max(0, strings.LastIndex(prefix, "."))] {
			if known, ok := losses[prefix]; ok {
				name, loss = prefix, known
				break
			}
		}
		s.Lose(name, loss)
		blocking = blocking || loss.blocking
	}
	return blocking
}

// Needs makes s share the fate of an object that it cannot do without.
func (s *Subject) Needs(other *Subject) {
	switch {
	case other.dropped:
		s.Drop("", "it needs "+other.String())
	case other.blocking:
		s.Lose("", Blocking("it needs "+other.String()))
	}
}

// Dropped reports whether the Subject gives no Sync.
func (s *Subject) Dropped() bool { return s.dropped }

// Transferable reports whether Nave can take over from it at once.
func (s *Subject) Transferable() bool { return !s.dropped && !s.blocking }
