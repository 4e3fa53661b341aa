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
