package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	mainPackage  = "github.com/nave-gitops/nave/cmd/nave"
	allPlatforms = "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64"
	// leanTag leaves out xDS, 13 MB that SOPS links for uploads to Cloud Storage. Nave makes none.
	leanTag = "disable_grpc_modules"
)

// validVersion admits what is safe in a file's name and in the linker's flags.
var validVersion = regexp.MustCompile(`^[\w.+-]+$`)

type platform struct{ os, arch string }

func parsePlatform(text string) (platform, error) {
	if !slices.Contains(strings.Split(allPlatforms, ","), text) {
		return platform{}, fmt.Errorf("the platform %q is not one of %s", text, allPlatforms)
	}
	system, arch, _ := strings.Cut(text, "/")
	return platform{system, arch}, nil
}

// compiler returns the nave binary for a platform.
type compiler func(ctx context.Context, p platform, version string) ([]byte, error)

// compile builds without cgo, so that the binary needs no C library.
func compile(ctx context.Context, p platform, version string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "nave-dist-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	binary := filepath.Join(dir, "nave")
	cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-tags="+leanTag, "-ldflags=-s -w -X main.version="+version, "-o", binary, mainPackage)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+p.os, "GOARCH="+p.arch)
	if out, err := cmd.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("build for %s/%s: %w\n%s", p.os, p.arch, err, out)
	}
	return os.ReadFile(binary)
}
