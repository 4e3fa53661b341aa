# Needs only Go, make and Git. Tools are installed on first use, at these
# versions, into the user's cache folder.
ACTIONLINT_VERSION     := v1.7.12
CONTROLLER_GEN_VERSION := v0.23.0
CYCLONEDX_VERSION      := v1.10.0
GOLANGCI_LINT_VERSION  := v2.15.0
HELM_VERSION           := v4.3.2
KUBELET_VERSION        := 1.34.3
KUSTOMIZE_VERSION      := v5.8.2

BUF_VERSION                := v1.75.0
PROTOC_GEN_GO_VERSION      := v1.36.12
PROTOC_GEN_GO_GRPC_VERSION := v1.6.2

# The folder that Go's os.UserCacheDir names.
ifeq ($(shell uname -s),Darwin)
CACHE := $(HOME)/Library/Caches
else
CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)
endif
TOOLS := $(CACHE)/nave/tools

ACTIONLINT     := $(TOOLS)/actionlint-$(ACTIONLINT_VERSION)/actionlint
CONTROLLER_GEN := $(TOOLS)/controller-gen-$(CONTROLLER_GEN_VERSION)/controller-gen
CYCLONEDX      := $(TOOLS)/cyclonedx-gomod-$(CYCLONEDX_VERSION)/cyclonedx-gomod
GOLANGCI_LINT  := $(TOOLS)/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint
HELM           := $(TOOLS)/helm-$(HELM_VERSION)/helm
KUSTOMIZE      := $(TOOLS)/kustomize-$(KUSTOMIZE_VERSION)/kustomize

PINNED_BUF         := $(TOOLS)/buf-$(BUF_VERSION)/buf
BUF                ?= $(PINNED_BUF)
PROTOC_GEN_GO      := $(TOOLS)/protoc-gen-go-$(PROTOC_GEN_GO_VERSION)/protoc-gen-go
PROTOC_GEN_GO_GRPC := $(TOOLS)/protoc-gen-go-grpc-$(PROTOC_GEN_GO_GRPC_VERSION)/protoc-gen-go-grpc

# Releases are built with this tag (see cmd/nave/internal/dist), so all else is too.
LEAN := disable_grpc_modules
override GOFLAGS := $(or $(GOFLAGS),$(shell go env GOFLAGS)) -tags=$(LEAN)
export GOFLAGS

# Every build tag in the tree, so that lint and vet see all files.
TAGS := $(LEAN),browser,corpus,node,promtool,servers

TEST_FLAGS := -count=1 -timeout=60m
ifeq ($(RACE),1)
TEST_FLAGS += -race
# Else every instrumented process, each render among them, takes a second to exit.
export GORACE := atexit_sleep_ms=0
endif

.DEFAULT_GOAL := help
.PHONY: help build image push dist release test servers browser soak failover bench e2e-agents e2e-node e2e-kind rules corpus parity golden lint lint-workflows vet generate generate-api generate-proto check-generated demo controlplane

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  make %-16s %s\n", $$1, $$2 }' Makefile

build: ## Build bin/nave
	go build -o bin/nave ./cmd/nave

IMAGE   ?= nave:dev
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)

DIST    := go run ./cmd/nave/internal/dist

image: ## Write the image IMAGE=nave:dev to bin/nave-image.tar; ARCH=amd64 leaves out arm64; needs no container engine
	$(DIST) image -tag $(IMAGE) -version $(VERSION) $(if $(ARCH),-arch $(ARCH)) -o bin/nave-image.tar

push: ## Push the image to IMAGE=registry.example.com/nave:v1, with the credentials of docker login
	$(DIST) push -tag $(IMAGE) -version $(VERSION) $(if $(ARCH),-arch $(ARCH))

dist: ## Write archives of the command line and their checksums to bin/dist
	$(DIST) archives -version $(VERSION) -o bin/dist

# The manifest and the bill of materials come from a binary of the release, and so agree with it.
release: $(CYCLONEDX) push ## Push IMAGE, and write the files of the release VERSION to bin/dist; needs Linux
	rm -rf bin/dist
	$(DIST) archives -tag $(IMAGE) -version $(VERSION) $(if $(PLATFORMS),-platforms $(PLATFORMS)) -o bin/dist
	tar -xzf bin/dist/nave_$(VERSION)_linux_$$(go env GOHOSTARCH).tar.gz -C bin
	bin/nave install --export >bin/dist/install.yaml
	$(CYCLONEDX) bin -json -std -noserial -notimestamp -version $(VERSION) -output bin/dist/nave_$(VERSION).cdx.json bin/nave
	cd bin/dist && sha256sum install.yaml *.cdx.json >>checksums.txt

demo: ## Run a fleet on this machine until Ctrl-C
	@e2e/demo/build.sh
	exec bin/demo

test: controlplane $(HELM) ## Run all tests; RACE=1 adds the race detector
	HELM="$(HELM)" go test $(TEST_FLAGS) ./...

e2e-agents: controlplane $(HELM) ## Run the end-to-end suite with an agent on every spoke
	HELM="$(HELM)" NAVE_E2E_AGENTS=all go test $(TEST_FLAGS) ./e2e

servers: controlplane $(HELM) ## Test against Gitea, OpenSSH, nginx, Prometheus, docker-registry, cosign, oras and flux, which must be on the PATH
	HELM="$(HELM)" go test $(TEST_FLAGS) -tags $(LEAN),servers ./source/git ./e2e/servers

browser: controlplane ## Test nave ui in headless Chromium, and its sign-in against Gitea; CHROMIUM=path names another build
	go test $(TEST_FLAGS) -p 1 -tags $(LEAN),browser,servers -run '^TestUI' ./e2e ./e2e/servers

STEPS ?= 2000
ONLY  ?= RandomHistories

soak: controlplane ## Play STEPS=2000 random steps against each model; SEED=n repeats a run, ONLY=TestMistakes chooses
	@seed=$(or $(SEED),$$(date +%s)); echo "SEED=$$seed STEPS=$(STEPS)"; \
	go test $(TEST_FLAGS) -timeout=0 -v -run '$(ONLY)' ./e2e -model.seed=$$seed -model.steps=$(STEPS)

FUZZTIME ?= 1m

.PHONY: fuzz
# Go fuzzes one target at a time. It would spend a minute on shortening each input that finds new code.
fuzz: ## Fuzz each target for FUZZTIME=1m; FUZZ_FLAGS=-parallel=1 spares the other cores
	@set -e; for file in $$(grep -rl --include='*_test.go' '^func Fuzz' .); do \
		for target in $$(sed -n 's/^func \(Fuzz[A-Za-z0-9_]*\)(.*/\1/p' $$file); do \
			echo "$$target in $$file"; \
			go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 100x $(FUZZ_FLAGS) $$(dirname $$file); \
		done; \
	done

failover: controlplane ## Check how long a failover takes; needs a quiet machine
	go test $(TEST_FLAGS) -v -run TestElection/standby ./e2e -failover.timed

# It measures the binary of a release, which is a third smaller than one with cgo.
bench: controlplane $(HELM) $(KUSTOMIZE) ## Measure against the targets; ARGO=dir, FLUX=dir and CHART=dir add those, PARTS=a,b chooses; needs Linux and a quiet machine
	CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o bin/ ./cmd/nave ./e2e/bench
	exec bin/bench -argo "$(ARGO)" -flux "$(FLUX)" -chart "$(CHART)" -helm "$(HELM)" -kustomize "$(KUSTOMIZE)" -parts "$(PARTS)" $(BENCH_FLAGS)

# The release that make e2e-node upgrades from, built from Git's history.
RELEASED     := 999f347
RELEASED_DIR := $(CACHE)/nave/released-$(RELEASED)
NODE_DIR     := $(CACHE)/nave/node-$(KUBELET_VERSION)

e2e-node: ARCH = amd64
e2e-node: controlplane image $(NODE_DIR)/root.img $(RELEASED_DIR)/nave ## Run the image on a real kubelet; needs Debian, QEMU and micromamba
	NAVE_NODE_ROOT="$(NODE_DIR)" NAVE_IMAGE="$(IMAGE)" NAVE_RELEASED="$(RELEASED_DIR)" go test $(TEST_FLAGS) -tags $(LEAN),node -v ./e2e/node

$(NODE_DIR)/root.img: e2e/node/root.sh $(shell find e2e/node/root -type f)
	KUBELET_VERSION=$(KUBELET_VERSION) e2e/node/root.sh $(@D)

$(RELEASED_DIR)/nave:
	mkdir -p $(@D) && git archive $(RELEASED) | tar -x -C $(@D)
	$(MAKE) -C $(@D) image IMAGE=nave:released VERSION=$(RELEASED)
	CGO_ENABLED=0 go -C $(@D) build -trimpath -o nave ./cmd/nave

e2e-kind: ## Run the end-to-end suite on kind; SMALL=1 keeps to a hub and two spokes; needs Linux and Docker
	@go run ./e2e/kind/internal/check
	NAVE_E2E_PROVIDER=kind NAVE_E2E_SMALL=$(SMALL) go test -count=1 -timeout=170m -v ./e2e

rules: ## Test the alert rules and dashboards; needs promtool
	go test $(TEST_FLAGS) -tags $(LEAN),promtool ./config/monitoring

corpus: $(HELM) $(KUSTOMIZE) ## Compare renders of the repositories in CORPUS=dir with Helm's and kustomize's
	@test -d "$(CORPUS)" || { echo "CORPUS must name a folder, as in: make corpus CORPUS=dir" >&2; exit 2; }
	NAVE_CORPUS="$$(CDPATH= cd -- "$(CORPUS)" && pwd)" HELM="$(HELM)" KUSTOMIZE="$(KUSTOMIZE)" go test $(TEST_FLAGS) -tags $(LEAN),corpus -run Corpus ./e2e

parity: controlplane $(HELM) ## Deliver each entry of CORPUS=dir with Helm or kubectl and with Nave, and compare; ENTRY=name chooses
	@test -z "$(CORPUS)" || test -d "$(CORPUS)" || { echo "CORPUS must name a folder, as in: make parity CORPUS=dir" >&2; exit 2; }
	NAVE_PARITY_CORPUS="$(if $(CORPUS),$$(CDPATH= cd -- "$(CORPUS)" && pwd))" HELM="$(HELM)" \
		go test $(TEST_FLAGS) -v -run '^TestParity$$/$(if $(ENTRY),^($(ENTRY))$$)' ./e2e/parity

golden: $(HELM) $(KUSTOMIZE) ## Have Helm and kustomize rewrite what the tests of charts expect
	cd source/render/testdata/helm && \
	$(HELM) template web shop --namespace store --values prod.yaml --include-crds \
		--kube-version 1.36.1 --api-versions monitoring.coreos.com/v1 >helm.golden && \
	$(KUSTOMIZE) build kustomize/all --enable-helm --helm-command $(HELM) --load-restrictor LoadRestrictionsNone >kustomize.golden

controlplane: ## Build etcd, the Kubernetes servers and kubectl once, and print their folder
	@go run ./e2e/local/internal/build

# e2e/controlplane gets only gofmt and vet: linting it analyses all of Kubernetes.
lint: $(GOLANGCI_LINT) ## Run golangci-lint
	$(GOLANGCI_LINT) run --allow-parallel-runners --build-tags $(TAGS) ./...
	@diff=$$("$$(go env GOROOT)/bin/gofmt" -d e2e/controlplane) && test -z "$$diff" || { echo "$$diff"; exit 1; }

lint-workflows: $(ACTIONLINT) ## Check the GitHub workflows
	$(ACTIONLINT) .github/workflows/*.yml

# With these flags, e2e/controlplane reuses the packages that its build compiled.
vet: ## Run go vet
	go vet -tags $(TAGS) ./...
	CGO_ENABLED=0 go -C e2e/controlplane vet -gcflags=all=-dwarf=false ./...

generate: generate-api ## Regenerate deep copies, CRDs, the controller's role and the manual's reference
	go run ./docs/internal/generate

generate-api: $(CONTROLLER_GEN)
	$(CONTROLLER_GEN) object crd paths=./api/... output:crd:dir=config/crd
	$(CONTROLLER_GEN) rbac:roleName=nave paths=./controllers/... output:rbac:dir=config/rbac

# Apart from generate, since buf takes minutes to build. A test finds code that is out of date.
generate-proto: $(filter $(PINNED_BUF),$(BUF)) $(PROTOC_GEN_GO) $(PROTOC_GEN_GO_GRPC) ## Lint the .proto and regenerate its code; BUF=path names your own buf
	$(BUF) lint api/extension
	PATH="$(dir $(PROTOC_GEN_GO)):$(dir $(PROTOC_GEN_GO_GRPC)):$$PATH" $(BUF) generate api/extension --template api/extension/buf.gen.yaml -o api/extension

# It generates in a copy, so it neither minds nor touches uncommitted work.
check-generated: $(CONTROLLER_GEN) ## Fail if generate would change a file
	@set -e; copy=$$(mktemp -d); trap 'rm -rf "$$copy"' EXIT; \
	cp -R $(filter-out bin,$(wildcard *)) "$$copy"; \
	$(MAKE) -s -C "$$copy" generate-api; \
	for dir in api config; do \
		diff -ruN $$dir "$$copy/$$dir" || { echo "$$dir is out of date: run make generate" >&2; exit 1; }; \
	done
	go run ./docs/internal/generate -check

$(ACTIONLINT):
	GOBIN=$(@D) go install github.com/rhysd/actionlint/cmd/actionlint@$(ACTIONLINT_VERSION)

$(CONTROLLER_GEN):
	GOBIN=$(@D) go install sigs.k8s.io/controller-tools/cmd/controller-gen@$(CONTROLLER_GEN_VERSION)

$(CYCLONEDX):
	GOBIN=$(@D) go install github.com/CycloneDX/cyclonedx-gomod/cmd/cyclonedx-gomod@$(CYCLONEDX_VERSION)

$(GOLANGCI_LINT):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

$(HELM):
	GOBIN=$(@D) go install helm.sh/helm/v4/cmd/helm@$(HELM_VERSION)

$(KUSTOMIZE):
	GOBIN=$(@D) go install sigs.k8s.io/kustomize/kustomize/v5@$(KUSTOMIZE_VERSION)

$(PINNED_BUF):
	GOBIN=$(@D) go install github.com/bufbuild/buf/cmd/buf@$(BUF_VERSION)

$(PROTOC_GEN_GO):
	GOBIN=$(@D) go install google.golang.org/protobuf/cmd/protoc-gen-go@$(PROTOC_GEN_GO_VERSION)

$(PROTOC_GEN_GO_GRPC):
	GOBIN=$(@D) go install google.golang.org/grpc/cmd/protoc-gen-go-grpc@$(PROTOC_GEN_GO_GRPC_VERSION)
