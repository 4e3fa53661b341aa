package manifest

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// EncryptedPrefix starts a value that SOPS has encrypted.
const EncryptedPrefix = "ENC[AES256_GCM,"

func isEncrypted(n *yaml.Node) bool {
	return n != nil && strings.HasPrefix(n.Value, EncryptedPrefix)
}

// macOf returns the MAC in a document's sops block, if it has one.
func macOf(document *yaml.Node) string {
	if mac := Field(Field(document, "sops"), "mac"); isEncrypted(mac) {
		return mac.Value
	}
	return ""
}

// Encrypted returns the SOPS files that make up f, without comments. There are
// several if files were joined. It changes the style of f's documents.
func (f File) Encrypted() (files [][]byte, _ error) {
	var macs []string
	byMAC := map[string][]*yaml.Node{}
	for _, document := range f.Documents {
		mac := macOf(document)
		if mac != "" && byMAC[mac] == nil {
			macs = append(macs, mac)
		}
		byMAC[mac] = append(byMAC[mac], document)
	}
	for _, mac := range macs {
		text, err := encode(byMAC[mac])
		if err != nil {
			return nil, err
		}
		files = append(files, text)
	}
	return files, nil
}

// checkInstructions refuses an encrypted document that tells kustomize what to do.
func checkInstructions(document *yaml.Node) error {
	if macOf(document) == "" {
		return nil
	}
	version, resources := Text(document, "apiVersion"), Field(document, "resources")
	if version == "builtin" || strings.HasPrefix(version, "kustomize.config.k8s.io/") ||
		Field(document, "secretGenerator") != nil || Field(document, "configMapGenerator") != nil ||
		resources != nil && resources.Kind == yaml.SequenceNode && Field(document, "metadata") == nil {
		return errorAt(document.Line, "a kustomization or a plugin's configuration cannot be encrypted, since rendering has no keys; "+
			"move the secret values to an encrypted file under a secretGenerator's envs or files")
	}
	return nil
}

// checkClear refuses ciphertext in the fields that are needed before decryption.
func (o Object) checkClear() error {
	fields, metadata := []string{"apiVersion", "kind"}, Field(o.Node, "metadata")
	nodes := []*yaml.Node{Field(o.Node, "apiVersion"), Field(o.Node, "kind")}
	for _, key := range []string{"name", "namespace", "labels"} {
		fields, nodes = append(fields, "metadata."+key), append(nodes, Field(metadata, key))
	}
	if annotations := Field(metadata, "annotations"); annotations != nil && annotations.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(annotations.Content, 2) {
			if key := pair[0].Value; strings.HasPrefix(key, "nave.dev/") || strings.HasPrefix(key, "config.kubernetes.io/") {
				fields, nodes = append(fields, "the annotation "+key), append(nodes, pair[1])
			}
		}
	}
	for i, n := range nodes {
		if isEncrypted(n) || n != nil && slices.ContainsFunc(n.Content, isEncrypted) {
			return errorAt(n.Line, "%s is encrypted, but is needed before decryption; encrypt the file with --encrypted-regex '^(data|stringData)$'", fields[i])
		}
	}
	return nil
}
