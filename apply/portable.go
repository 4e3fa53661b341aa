package apply

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"
	kjson "sigs.k8s.io/json"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// A source is what a Set was made from.
type source struct {
	Objects   json.RawMessage   `json:"objects"`
	Settings  v1alpha1.Settings `json:"settings"`
	Rendering *Rendering        `json:"rendering,omitempty"`
}

// NewPortableSet is NewSet, or with a Rendering NewRenderedSet, for a Set that keeps a copy of its objects.
// Only such a Set, and a Prospect that is made from such Sets, can be encoded as JSON.
func NewPortableSet(objects []*unstructured.Unstructured, settings v1alpha1.Settings, r *Rendering) (*Set, error) {
	contents := make([]map[string]any, len(objects))
	for i, obj := range objects {
		contents[i] = obj.Object
	}
	encoded, err := json.Marshal(contents)
	if err != nil {
		return nil, err
	}
	return (&source{encoded, settings, r}).setOf(objects)
}

func (s *source) setOf(objects []*unstructured.Unstructured) (set *Set, err error) {
	if s.Rendering == nil {
		set, err = NewSet(objects, s.Settings)
	} else {
		set, err = NewRenderedSet(objects, s.Settings, *s.Rendering)
	}
	if err == nil {
		set.source = s
	}
	return set, err
}

// MarshalJSON implements json.Marshaler.
func (s *Set) MarshalJSON() ([]byte, error) {
	if s.source == nil {
		return nil, errors.New("the Set is not portable")
	}
	return json.Marshal(s.source)
}

// UnmarshalJSON implements json.Unmarshaler.
func (s *Set) UnmarshalJSON(data []byte) error {
	var from source
	var contents []map[string]any
	// The parser's own error can quote a Secret.
	if json.Unmarshal(data, &from) != nil || utiljson.Unmarshal(from.Objects, &contents) != nil {
		return errors.New("the objects cannot be read")
	}
	objects := make([]*unstructured.Unstructured, len(contents))
	for i, content := range contents {
		objects[i] = &unstructured.Unstructured{Object: content}
	}
	set, err := from.setOf(objects)
	if err == nil {
		*s = *set
	}
	return err
}

// pairs is a map by reference, whose keys JSON cannot spell.
type pairs[V any] []struct {
	Object ref `json:"object"`
	Value  V   `json:"value"`
}

func pairsOf[V any](m map[ref]V) pairs[V] {
	all, i := make(pairs[V], len(m)), 0
	for r, v := range m {
		all[i].Object, all[i].Value = r, v
		i++
	}
	return all
}

func (all pairs[V]) toMap() map[ref]V {
	m := make(map[ref]V, len(all))
	for _, pair := range all {
		m[pair.Object] = pair.Value
	}
	return m
}

// portableProspect names each object by the index of its Set.
type portableProspect struct {
	Spec         v1alpha1.SyncTargetSpec `json:"spec"`
	Sets         []*Set                  `json:"sets"`
	Had          pairs[int]              `json:"had"`
	Wanted       pairs[int]              `json:"wanted"`
	Whole        pairs[int]              `json:"whole"`
	Origin       string                  `json:"origin"`
	Kustomized   bool                    `json:"kustomized"`
	NewNamespace string                  `json:"newNamespace"`
	Conflicts    pairs[string]           `json:"conflicts"`
	Cleared      []ref                   `json:"cleared"`
	Failing      []ref                   `json:"failing"`
	Kept         []ref                   `json:"kept"`
	Arriving     []ref                   `json:"arriving"`
	Masked       []ref                   `json:"masked"`
}

// MarshalJSON implements json.Marshaler.
func (p Prospect) MarshalJSON() ([]byte, error) {
	out := portableProspect{
		Spec: p.Spec, Origin: p.Whole.Origin, Kustomized: p.Whole.Kustomized, NewNamespace: p.NewNamespace,
		Conflicts: pairsOf(p.Conflicts), Cleared: p.Cleared.UnsortedList(), Failing: p.Failing.UnsortedList(),
		Kept: p.Kept, Arriving: p.Arriving.UnsortedList(), Masked: p.Masked.UnsortedList(),
	}
	out.Had, out.Wanted, out.Whole = out.index(p.Had), out.index(p.Wanted), out.index(p.Whole.Objects)
	return json.Marshal(&out)
}

func (p *portableProspect) index(objects Objects) pairs[int] {
	indexes := map[ref]int{}
	for r, o := range objects {
		if o.set == nil {
			continue // The zero Object stands for none.
		}
		if !slices.Contains(p.Sets, o.set) {
			p.Sets = append(p.Sets, o.set)
		}
		indexes[r] = slices.Index(p.Sets, o.set)
	}
	return pairsOf(indexes)
}

// UnmarshalJSON implements json.Unmarshaler.
func (p *Prospect) UnmarshalJSON(data []byte) error {
	var in portableProspect
	if err := json.Unmarshal(data, &in); err != nil {
		return err
	}
	// The sender has settled each kind's scope, so an object is found with and without its namespace.
	members := make([]Objects, len(in.Sets))
	for i, set := range in.Sets {
		members[i] = Objects{}
		for _, m := range cmp.Or(set, &Set{}).all() {
			for _, r := range []ref{m.Ref(true), m.Ref(false)} {
				members[i][r] = Object{r, m, set}
			}
		}
	}
	complete := true
	resolve := func(indexes pairs[int]) Objects {
		objects := Objects{}
		for r, i := range indexes.toMap() {
			if complete = complete && i >= 0 && i < len(members) && members[i][r].set != nil; complete {
				objects[r] = members[i][r]
			}
		}
		return objects
	}
	*p = Prospect{
		Spec: in.Spec, Had: resolve(in.Had), Wanted: resolve(in.Wanted), Whole: Whole{resolve(in.Whole), in.Origin, in.Kustomized},
		NewNamespace: in.NewNamespace, Conflicts: in.Conflicts.toMap(), Cleared: sets.New(in.Cleared...), Failing: sets.New(in.Failing...),
		Kept: in.Kept, Arriving: sets.New(in.Arriving...), Masked: sets.New(in.Masked...),
	}
	if !complete {
		return errors.New("it names an object that it does not hold")
	}
	return nil
}

type portableForecast struct {
	Steps []Step            `json:"steps"`
	Hold  string            `json:"hold"`
	Live  pairs[Comparison] `json:"live"`
}

// MarshalJSON implements json.Marshaler.
func (f Forecast) MarshalJSON() ([]byte, error) {
	return json.Marshal(portableForecast{f.Steps, f.Hold, pairsOf(f.Live)})
}

// UnmarshalJSON implements json.Unmarshaler.
func (f *Forecast) UnmarshalJSON(data []byte) error {
	var in portableForecast
	if err := kjson.UnmarshalCaseSensitivePreserveInts(data, &in); err != nil {
		return err
	}
	*f = Forecast{in.Steps, in.Hold, in.Live.toMap()}
	return nil
}
