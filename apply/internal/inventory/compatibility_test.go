package inventory

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"os"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// withHub is what testdata/format-1-with-hub.json holds. It uses every field that came after the first release.
func withHub() Inventory {
	return Inventory{
		Header: Header{
			Owner: "default/nave-system/shop", Cluster: "cluster-uid", Tenant: true,
			Hub: "hub-identity", TakenOver: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC),
			Target: "target-uid", Generation: 7, Content: "0123456789abcdef",
			Whole: 3, Workloads: 1, Origin: "fedcba9876543210", Kustomized: true,
		},
		Entries: map[v1alpha1.ObjectRef]Entry{
			{Kind: "ConfigMap", Namespace: "shop", Name: "cleared"}: {
				Version: "v1", UID: "cleared-uid", Prune: "confirm", Cleared: true,
			},
			{Group: "batch", Kind: "Job", Namespace: "shop", Name: "migrate"}: {
				Version: "v1", UID: "job-uid", Digest: "d1", Fingerprint: "f1", Shapes: [2]string{"s1", "s2"},
				Prune: "keep", Release: 4, Added: true, Updated: true, Outcome: Complete,
			},
			{Kind: "Namespace", Name: "common"}: {Version: "v1", UID: "common-uid", Digest: "d2", Shared: true},
			{Kind: "Namespace", Name: "old"}: {
				Version: "v1", UID: "old-uid", Approved: true,
				Adopted: true, AdoptedAt: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC),
			},
		},
	}
}

func TestFormatOneWithAHubOpensWhole(t *testing.T) {
	plain, err := os.ReadFile("testdata/format-1-with-hub.json")
	if err != nil {
		t.Fatal(err)
	}
	got, err := decode(gzipped(t, string(plain)))
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(withHub(), got); diff != "" {
		t.Error(diff)
	}
}

// firstDocument and firstRecord are the types into which the first release decodes.
// They must not follow the package's own: that release runs again when an upgrade is undone.
type firstDocument struct {
	Format     int           `json:"format"`
	Owner      string        `json:"owner"`
	Cluster    string        `json:"cluster"`
	Tenant     bool          `json:"tenant"`
	Target     string        `json:"target"`
	Generation int64         `json:"generation"`
	Content    string        `json:"content"`
	Whole      int           `json:"whole"`
	Kustomized bool          `json:"kustomized"`
	Objects    []firstRecord `json:"objects"`
}

type firstRecord struct {
	Group       string `json:"group"`
	Kind        string `json:"kind"`
	Namespace   string `json:"namespace"`
	Name        string `json:"name"`
	Version     string `json:"version"`
	UID         string `json:"uid"`
	Digest      string `json:"digest"`
	Fingerprint string `json:"fingerprint"`
	Prune       string `json:"prune"`
	Adopted     bool   `json:"adopted"`
	Shared      bool   `json:"shared"`
	Approved    bool   `json:"approved"`
	Outcome     string `json:"outcome"`
}

func TestTheFirstReleaseReadsWhatIsWrittenToday(t *testing.T) {
	packed, err := encode(withHub())
	if err != nil {
		t.Fatal(err)
	}
	plain, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		t.Fatal(err)
	}
	var got firstDocument
	if err := json.NewDecoder(plain).Decode(&got); err != nil {
		t.Fatal(err)
	}
	want := firstDocument{
		Format: 1, Owner: "default/nave-system/shop", Cluster: "cluster-uid", Tenant: true,
		Target: "target-uid", Generation: 7, Content: "0123456789abcdef", Whole: 3, Kustomized: true,
		Objects: []firstRecord{
			{Kind: "ConfigMap", Namespace: "shop", Name: "cleared", Version: "v1", UID: "cleared-uid", Prune: "confirm"},
			{
				Group: "batch", Kind: "Job", Namespace: "shop", Name: "migrate",
				Version: "v1", UID: "job-uid", Digest: "d1", Fingerprint: "f1", Prune: "keep", Outcome: "Complete",
			},
			{Kind: "Namespace", Name: "common", Version: "v1", UID: "common-uid", Digest: "d2", Shared: true},
			{Kind: "Namespace", Name: "old", Version: "v1", UID: "old-uid", Adopted: true, Approved: true},
		},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
