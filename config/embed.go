// Package config holds the manifests that install Nave.
package config

import (
	"embed"
)

// Base has the kustomization of this folder at its root.
//
//go:embed kustomization.yaml gateway.yaml namespace.yaml agent authors crd manager rbac ui
var Base embed.FS
