package build

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"maps"
	"slices"

	"sigs.k8s.io/kustomize/api/resource"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/render/manifest"
)

// hidden makes a comment of a line of an env file's sops block.
const hidden = "#hidden:"

var (
	ciphertext = lazy(`ENC\[AES256_GCM,[\w+/=:,]*\]`)
	envMAC     = lazy(`(?m)^sops_mac=ENC\[`)
	otherMAC   = lazy(`(?m)^\s*"?mac"?\s*:\s*"?ENC\[AES256_GCM,`)
	envBlock   = lazy(`(?m)^sops_`)
)

// hideMetadata keeps the sops block of an env file from becoming keys of a Secret.
func hideMetadata(name string, text []byte) ([]byte, error) {
	switch {
	case !bytes.Contains(text, []byte(manifest.EncryptedPrefix)):
	case envMAC().Match(text):
		return envBlock().ReplaceAll(text, []byte(hidden+"sops_")), nil
	case otherMAC().Match(text):
		return nil, position{file: name}.errorf("is encrypted with its keys, which rendering needs; " +
			"encrypt it with --input-type dotenv --output-type dotenv, or list it under files")
	}
	return text, nil
}

// attachEncrypted adds each SOPS file that the objects have values from to one
// of them. A MAC covers a file as it was, which cannot be told from what
// kustomize has made of it.
func attachEncrypted(p project, resources []*resource.Resource, objects [][]byte) ([][]byte, error) {
	users := map[string][]int{}
	for i, r := range resources {
		for _, value := range encryptedValues(r, objects[i]) {
			users[value] = append(users[value], i)
		}
	}
	if len(users) == 0 {
		return objects, nil
	}
	usersOf := func(text []byte) (all []int) {
		for _, value := range ciphertext().FindAll(text, -1) {
			all = append(all, users[string(value)]...)
		}
		return all
	}
	isSecret := func(i int) bool { return resources[i].GetKind() == "Secret" }
	attached := map[int][][]byte{}
	for _, content := range filesRead(p) {
		if len(usersOf(content)) == 0 {
			continue
		}
		for _, file := range encryptedFiles(content, p.repo.fileBytes) {
			if all := usersOf(file); len(all) > 0 {
				// A Secret if there is one, so that its clear values are withheld wherever it is.
				i := all[max(0, slices.IndexFunc(all, isSecret))]
				attached[i] = append(attached[i], file)
			}
		}
	}
	for i, files := range attached {
		// Sorted, so that the name of a file has no effect on the render.
		slices.SortFunc(files, bytes.Compare)
		var err error
		if objects[i], err = withFiles(objects[i], slices.CompactFunc(files, bytes.Equal)); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

// filesRead returns what kustomize was given, and the other files that were read, such as a chart's.
func filesRead(p project) map[string][]byte {
	all := map[string][]byte{}
	for name, answer := range p.repo.answers {
		all[name] = answer.Data
	}
	maps.Copy(all, p.contents)
	return all
}

// encryptedValues returns those of an object, which is also given as JSON.
func encryptedValues(r *resource.Resource, object []byte) (values []string) {
	if bytes.Contains(object, []byte(manifest.EncryptedPrefix)) {
		values = ciphertext().FindAllString(string(object), -1)
	}
	if r.GetKind() == "Secret" {
		for _, encoded := range r.GetDataMap() {
			value, _ := base64.StdEncoding.DecodeString(encoded)
			if bytes.HasPrefix(value, []byte(manifest.EncryptedPrefix)) {
				values = append(values, string(value))
			}
		}
	}
	if len(values) > 0 && r.GetAnnotations()[v1alpha1.DecryptAnnotation] == "false" {
		return nil
	}
	return values
}

// encryptedFiles returns the SOPS files in an input. A value
// that is in none fails at delivery, which can name its object and field.
func encryptedFiles(content []byte, fileBytes int64) [][]byte {
	if bytes.Contains(content, []byte(hidden+"sops_mac=")) {
		return [][]byte{bytes.ReplaceAll(content, []byte(hidden+"sops_"), []byte("sops_"))}
	}
	parsed, _ := manifest.Parse(content, fileBytes)
	files, _ := parsed.Encrypted()
	return files
}

func withFiles(object []byte, files [][]byte) (_ []byte, err error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(object, &fields); err != nil {
		return nil, err
	}
	if fields[v1alpha1.EncryptedFilesField], err = json.Marshal(files); err != nil {
		return nil, err
	}
	return json.Marshal(fields)
}
