package importer

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// Secrets are those that the Output refers to. They are kept apart from it, so that it can be committed.
type Secrets struct {
	Detector

	names *names
	all   []hubSecret
}

type hubSecret struct {
	*corev1.Secret
	// content says in words what belongs in it. Its Data is nil if that could not be read.
	content string
}

func newSecrets(names *names) *Secrets { return &Secrets{names: names} }

// Add returns the name of the Secret of a hub namespace that has some content. Data is nil if it is not known.
func (s *Secrets) Add(namespace string, old Ref, content string, data map[string][]byte) *v1alpha1.LocalRef {
	for _, have := range s.all {
		if have.Namespace == namespace && have.content == content && maps.EqualFunc(have.Data, data, bytes.Equal) {
			return &v1alpha1.LocalRef{Name: have.Name}
		}
	}
	name := s.names.claim("Secret", namespace, old)
	s.all = append(s.all, hubSecret{content: content, Secret: &corev1.Secret{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}, ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Data: data,
	}})
	return &v1alpha1.LocalRef{Name: name}
}

// Copy is Add for a Secret that has the keys of some others, and of extra. It returns nil if there is none of either.
func (s *Secrets) Copy(namespace string, from *Catalog, extra map[string][]byte, old ...Ref) *v1alpha1.LocalRef {
	old = slices.DeleteFunc(old, func(ref Ref) bool { return ref.Name == "" })
	data, known, parts := map[string][]byte{}, true, []string(nil)
	for _, ref := range old {
		part := from.Data(ref)
		known, parts = known && part != nil, append(parts, "the keys of "+ref.String())
		maps.Copy(data, part)
	}
	for _, key := range slices.Sorted(maps.Keys(extra)) {
		data[key], parts = extra[key], append(parts, "the key "+key)
	}
	if len(parts) == 0 {
		return nil
	} else if !known {
		data = nil
	}
	return s.Add(namespace, append(old, Ref{Name: "registry"})[0], strings.Join(parts, " and "), data)
}

// Data returns that of a Secret which has been added, or nil.
func (s *Secrets) Data(namespace string, ref *v1alpha1.LocalRef) map[string][]byte {
	for _, secret := range s.all {
		if ref != nil && secret.Namespace == namespace && secret.Name == ref.Name {
			return secret.Data
		}
	}
	return nil
}

// Known returns those whose data could be read.
func (s *Secrets) Known() (all []client.Object) {
	for _, secret := range s.all {
		if secret.Data != nil {
			all = append(all, secret.Secret)
		}
	}
	return all
}

func (s *Secrets) keep(named sets.Set[client.ObjectKey]) {
	s.all = slices.DeleteFunc(s.all, func(secret hubSecret) bool { return !named.Has(client.ObjectKeyFromObject(secret)) })
}

func (s *Secrets) note(report *Report, home string) {
	for _, secret := range s.all {
		how := "--secrets FILE writes these"
		if secret.Data == nil {
			how = "Create these yourself, since their data is missing, encrypted or forbidden to you"
		}
		if secret.Namespace != home {
			how += ". A tenant can use them, so see that it may"
		}
		report.add(note{level: needed, text: how}, secret.Namespace+"/"+secret.Name+", with "+secret.content)
	}
}
