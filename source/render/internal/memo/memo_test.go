package memo

import (
	"errors"
	"testing"
)

type sized int

func (s sized) Size() int { return int(s) }

func TestATableKeepsWhatIsInUseAndForgetsTheRest(t *testing.T) {
	var table Table[sized]
	computes := func(key Key, value sized, err error) (computed bool) {
		got, gotErr := table.Get(key, func() (sized, error) { computed = true; return value, err })
		if got != value || !errors.Is(gotErr, err) {
			t.Fatalf("got %d, %v; want %d, %v", got, gotErr, value, err)
		}
		return computed
	}
	used, unused, failing, large, failure := Key{1}, Key{2}, Key{3}, Key{4}, errors.New("failure")
	computes(used, 1, nil)
	computes(unused, 2, nil)
	for i := range byte(3 * generationBytes / maxValueBytes) {
		if computes(Key{5, i}, maxValueBytes, nil); computes(used, 1, nil) {
			t.Fatalf("a value in use is lost after %d others", i)
		}
	}
	if !computes(unused, 2, nil) {
		t.Error("a value is kept past the limit")
	}
	for range 2 {
		if !computes(failing, 0, failure) || !computes(large, maxValueBytes+1, nil) {
			t.Error("an error or a large value is kept")
		}
	}
}

func TestAKeyTellsFieldsApart(t *testing.T) {
	if NewHasher().Add([]byte("ab"), nil).Key() == NewHasher().Add([]byte("a"), []byte("b")).Key() {
		t.Error("two lists of fields have one Key")
	}
}
