// Package extensionv1alpha1 is the gRPC contract between Nave and an extension,
// generated from api/extension/proto. docs/reference/extensions.md describes it.
package extensionv1alpha1

// MaxRequestBytes is the size of the largest request that Nave sends. A server
// that implements AfterRender should pass it to grpc.MaxRecvMsgSize, whose
// default is 4 MiB.
const MaxRequestBytes = 256 << 20
