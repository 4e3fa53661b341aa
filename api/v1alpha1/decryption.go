package v1alpha1

// Decryption says where the keys for SOPS files are. In Nave's own namespace it
// also allows key services, such as a KMS, which are asked as the controller.
type Decryption struct {
	// SecretRef names a Secret with age, SSH or OpenPGP private keys.
	// +optional
	SecretRef *LocalRef `json:"secretRef,omitempty"`
}

// ReasonKeyServiceFailed says that a key service gave no key, and is asked again.
const ReasonKeyServiceFailed = "KeyServiceFailed"

// EncryptedFilesField is a field at the top of an object in a Bundle. It lists,
// in base64, SOPS files as they were before kustomize changed them, so that
// their MACs can be verified. It reaches no cluster and no extension.
const EncryptedFilesField = "nave.dev/encrypted-files"
