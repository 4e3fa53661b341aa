package clusters

import (
	"bytes"
	"maps"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/types"
)

func TestResourceVersionsAreReadAsApimachineryWritesThem(t *testing.T) {
	list := &metav1.PartialObjectMetadataList{ListMeta: metav1.ListMeta{ResourceVersion: "30"}}
	want := map[types.NamespacedName]string{}
	for _, next := range []metav1.ObjectMeta{
		{Name: "shop", ResourceVersion: "10", Generation: 4},
		{Namespace: "shop", Name: "web", ResourceVersion: "20", Labels: map[string]string{"name": "other"}},
		{},
	} {
		var body bytes.Buffer
		if err := protobuf.NewSerializer(nil, nil).Encode(list, &body); err != nil {
			t.Fatal(err)
		}
		if got, err := decodeResourceVersions(body.Bytes()); err != nil || got.list != "30" || !maps.Equal(got.objects, want) {
			t.Errorf("got %v and %v, want %v", got, err, want)
		}
		for size := range body.Len() {
			if got, err := decodeResourceVersions(body.Bytes()[:size]); err == nil && !maps.Equal(got.objects, want) {
				t.Errorf("the first %d bytes pass for %v", size, got)
			}
		}
		list.Items, want[keyOf(&next)] = append(list.Items, metav1.PartialObjectMetadata{ObjectMeta: next}), next.ResourceVersion
	}
	if _, err := decodeResourceVersions([]byte(`{"kind": "PartialObjectMetadataList", "items": []}`)); err == nil {
		t.Error("JSON passes for an empty list")
	}
}
