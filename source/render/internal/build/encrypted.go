package build

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"maps"
	"slices"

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
func attachEncrypted(p project, built objects) (objects, error) {
	users := map[string][]int{}
	for i, o := range built {
		for _, value := range o.encryptedValues() {
			users[value] = append(users[value], i)
		}
	}
	if len(users) == 0 {
		return built, nil
	}
	usersOf := func(text []byte) (all []int) {
		for _, value := range ciphertext().FindAll(text, -1) {
			all = append(all, users[string(value)]...)
		}
		return all
	}
	isSecret := func(i int) bool { return built[i].id.Kind == "Secret" }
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
		built[i].decoded = nil
		if built[i].json, err = withField(built[i].json, slices.CompactFunc(files, bytes.Equal), v1alpha1.EncryptedFilesField); err != nil {
			return nil, err
		}
	}
	return built, nil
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

func (o object) encryptedValues() (values []string) {
	if bytes.Contains(o.json, []byte(manifest.EncryptedPrefix)) {
		values = ciphertext().FindAllString(string(o.json), -1)
	}
	if len(values) == 0 && o.id.Kind != "Secret" {
		return nil
	}
	var fields struct {
		Metadata struct{ Annotations map[string]string }
		Data     map[string]string
	}
	_ = json.Unmarshal(o.json, &fields) // It skips what is not a string.
	if fields.Metadata.Annotations[v1alpha1.DecryptAnnotation] == "false" {
		return nil
	}
	for _, encoded := range fields.Data {
		value, _ := base64.StdEncoding.DecodeString(encoded)
		if o.id.Kind == "Secret" && bytes.HasPrefix(value, []byte(manifest.EncryptedPrefix)) {
			values = append(values, string(value))
		}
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
