version: "2"
run:
  timeout: 30m
linters:
  default: standard
  enable:
  - bodyclose
  - copyloopvar
  - depguard
  - durationcheck
  - errname
  - errorlint
  - gocognit
  - gocritic
  - intrange
  - misspell
  - modernize
  - nilerr
  - noctx
  - nolintlint
  - revive
  - thelper
  - unconvert
  - unparam
  - usestdlibvars
  - usetesting
  settings:
    depguard:
      rules:
        product:
          files: ["!$test", "!**/e2e/**"]
          deny:
          - {pkg: k8s.io/client-go/kubernetes$, desc: a Clientset adds 8 MB to the binary; use the client of one group}
        # Imports point one way: cmd, controllers, then source, apply and clusters side by side, then api.
        api:
          files: ["**/api/**", "!$test"]
          deny:
          - &source {pkg: github.com/nave-gitops/nave/source, desc: only controllers and cmd may import source}
          - &apply {pkg: github.com/nave-gitops/nave/apply, desc: only controllers and cmd may import apply}
          - &clusters {pkg: github.com/nave-gitops/nave/clusters, desc: only controllers and cmd may import clusters}
          - &controllers {pkg: github.com/nave-gitops/nave/controllers, desc: only cmd may import controllers}
        source:
          files: ["**/source/**", "!$test"]
          deny: [*apply, *clusters, *controllers]
        apply:
          files: ["**/apply/**", "!$test"]
          deny: [*source, *clusters, *controllers]
        clusters:
          files: ["**/clusters/**", "!$test"]
          deny: [*source, *apply, *controllers]
        pure:
          files: ["**/controllers/plan/**", "**/controllers/internal/status/**", "**/apply/internal/deletion/**", "!$test"]
          deny:
          - {pkg: sigs.k8s.io/controller-runtime, desc: a decision makes no request}
          - {pkg: k8s.io/client-go, desc: a decision makes no request}
          - {pkg: net/http, desc: a decision makes no request}
        deliver:
          files: ["**/controllers/deliver/**", "!$test"]
          deny:
          - {pkg: github.com/nave-gitops/nave/controllers/plan, desc: an order is self-contained}
          - {pkg: github.com/nave-gitops/nave/controllers/internal/publish, desc: a delivery knows no hub}
          - {pkg: github.com/nave-gitops/nave/controllers/internal/bundles, desc: a delivery knows no hub}
          - {pkg: sigs.k8s.io/controller-runtime, desc: a delivery knows no hub}
    gocognit:
      min-complexity: 25
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    generated: strict
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/nave-gitops/nave]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
