package clusters

import (
	"bytes"
	"context"
	"sync"

	"google.golang.org/protobuf/encoding/protowire"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
)

// A drift check lists every object of every cluster, and needs three fields of each. The metadata
// client would copy their labels, annotations and managed fields too, which is most of what an idle hub allocates.

const (
	metadataList = "application/vnd.kubernetes.protobuf;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"
	// protobufPrefix precedes each answer in that encoding.
	protobufPrefix = "k8s\x00"
)

// These are the numbers of fields in apimachinery's runtime.Unknown, PartialObjectMetadataList,
// PartialObjectMetadata, ListMeta and ObjectMeta.
const (
	unknownRaw                                 protowire.Number = 2
	listMetadata, listItems                    protowire.Number = 1, 2
	itemMetadata                               protowire.Number = 1
	listVersion                                protowire.Number = 2
	objectName, objectNamespace, objectVersion protowire.Number = 1, 3, 6
)

var listBodies = sync.Pool{New: func() any { return &bytes.Buffer{} }}

// resourceVersions are those of a list and of its objects.
type resourceVersions struct {
	list    string
	objects map[types.NamespacedName]string
}

// listResourceVersions fails for a server that does not speak protobuf.
func listResourceVersions(ctx context.Context, request *rest.Request) (resourceVersions, error) {
	stream, err := request.SetHeader("Accept", metadataList).Stream(ctx)
	if err != nil {
		return resourceVersions{}, err
	}
	defer stream.Close()
	body := listBodies.Get().(*bytes.Buffer)
	defer listBodies.Put(body)
	body.Reset()
	if _, err := body.ReadFrom(stream); err != nil {
		return resourceVersions{}, err
	}
	return decodeResourceVersions(body.Bytes())
}

func decodeResourceVersions(body []byte) (resourceVersions, error) {
	var d wireDecoder
	envelope, isProtobuf := bytes.CutPrefix(body, []byte(protobufPrefix))
	list := d.field(envelope, unknownRaw)
	v := resourceVersions{string(d.field(d.field(list, listMetadata), listVersion)), map[types.NamespacedName]string{}}
	d.each(list, listItems, func(item []byte) {
		meta := d.field(item, itemMetadata)
		key := types.NamespacedName{Namespace: string(d.field(meta, objectNamespace)), Name: string(d.field(meta, objectName))}
		v.objects[key] = string(d.field(meta, objectVersion))
	})
	// An answer that is no list must not pass for an empty one.
	if !isProtobuf || d.malformed || list == nil {
		return resourceVersions{}, errMalformed
	}
	return v, nil
}

// A wireDecoder picks strings and messages out of protobuf messages, and remembers whether any was malformed.
type wireDecoder struct{ malformed bool }

// field returns the value of a field that does not repeat, or nil.
func (d *wireDecoder) field(message []byte, number protowire.Number) (value []byte) {
	d.each(message, number, func(found []byte) { value = found })
	return value
}

func (d *wireDecoder) each(message []byte, number protowire.Number, visit func([]byte)) {
	for len(message) > 0 {
		found, wireType, size := protowire.ConsumeField(message)
		if size < 0 {
			d.malformed = true
			return
		}
		if found == number && wireType == protowire.BytesType {
			value, _ := protowire.ConsumeBytes(message[protowire.SizeTag(found):size])
			visit(value)
		}
		message = message[size:]
	}
}
