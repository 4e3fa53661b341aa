// Package patch builds JSON patches that name what must not have changed. Unlike
// a resourceVersion, that lets the writers of spec and status pass each other.
package patch

import (
	"encoding/json"
	"errors"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Patch is a client.Patch for the object that it was made for, and no successor.
type Patch struct {
	obj        client.Object
	operations []operation
}

type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

// For begins a patch of obj.
func For(obj client.Object) *Patch {
	return (&Patch{obj: obj}).add("test", "/metadata/uid", obj.GetUID())
}

func (p *Patch) add(op, path string, value any) *Patch {
	p.operations = append(p.operations, operation{op, path, value})
	return p
}

// IfGeneration requires that the spec has not changed.
func (p *Patch) IfGeneration() *Patch {
	return p.add("test", "/metadata/generation", p.obj.GetGeneration())
}

// IfLabel requires that a label has not changed, come or gone.
func (p *Patch) IfLabel(key string) *Patch {
	labels := p.obj.GetLabels()
	if value, has := labels[key]; has {
		return p.add("test", "/metadata/labels/"+escape(key), value)
	} else if len(labels) > 0 {
		return p.add("test", "/metadata/labels/"+escape(key), nil)
	}
	return p.add("test", "/metadata/labels", nil)
}

// Set replaces a field whole.
func (p *Patch) Set(path string, value any) *Patch { return p.add("add", path, value) }

// Annotate sets an annotation, and keeps the others.
func (p *Patch) Annotate(key, value string) *Patch {
	if len(p.obj.GetAnnotations()) == 0 {
		return p.add("test", "/metadata/annotations", nil).Set("/metadata/annotations", map[string]string{key: value})
	}
	return p.Set("/metadata/annotations/"+escape(key), value)
}

// IfAnnotation requires that an annotation, which the object has, has not changed or gone.
func (p *Patch) IfAnnotation(key string) *Patch {
	return p.add("test", "/metadata/annotations/"+escape(key), p.obj.GetAnnotations()[key])
}

// RemoveAnnotation removes an annotation that the object has.
func (p *Patch) RemoveAnnotation(key string) *Patch {
	return p.add("remove", "/metadata/annotations/"+escape(key), nil)
}

func escape(key string) string { return strings.ReplaceAll(key, "/", "~1") }

// Type implements client.Patch.
func (*Patch) Type() types.PatchType { return types.JSONPatchType }

// Data implements client.Patch.
func (p *Patch) Data(client.Object) ([]byte, error) { return json.Marshal(p.operations) }

// Outdated reports whether a patch failed because a requirement did not hold.
// The server refuses it as invalid, without causes.
func Outdated(err error) bool {
	s, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && apierrors.IsInvalid(s) && (s.ErrStatus.Details == nil || len(s.ErrStatus.Details.Causes) == 0)
}
