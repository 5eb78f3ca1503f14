version: "2"

run:
  tests: true
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bidichk
    - copyloopvar
    - durationcheck
    - errname
    - errorlint
    - gocheckcompilerdirectives
    - gocritic
    - intrange
    - makezero
    - misspell
    - nilnesserr
    - nolintlint
    - reassign
    - recvcheck
    - rowserrcheck
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    recvcheck:
      exclusions: ["*.UnmarshalText", "*.UnmarshalJSON", "*.UnmarshalYAML", "*.Set", "*.Scan"]
    staticcheck:
      # ST1005: messages to learners are whole sentences. QF: matters of taste.
      checks: [all, -ST1000, -ST1005, -QF*]
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
