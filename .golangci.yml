version: "2"

run:
  tests: true
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bidichk
    - copyloopvar
    - depguard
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
    # Imports point downward; docs/architecture.md draws the layers.
    depguard:
      rules:
        proxy:
          files: ["**/proxy/**", "**/dialects/**", "**/validator/**", "**/internal/syntax/**", "**/internal/wire/**", "**/internal/engine/**", "!$test"]
          deny:
            - {pkg: net/http, desc: the proxy knows nothing of HTTP}
            - {pkg: github.com/danielgtaylor/huma, desc: the proxy knows nothing of HTTP}
            - {pkg: github.com/sqlgate/sqlgate/internal/http, desc: the proxy knows nothing of HTTP}
            - {pkg: github.com/sqlgate/sqlgate/internal/run, desc: run is a client of the proxy}
            - {pkg: github.com/sqlgate/sqlgate/internal/grade, desc: grading is a client of the proxy}
            - {pkg: github.com/sqlgate/sqlgate/internal/course, desc: courses are clients of the proxy}
            - {pkg: github.com/sqlgate/sqlgate/internal/history, desc: the proxy knows only its Recorder}
            - {pkg: github.com/sqlgate/sqlgate/internal/tutor, desc: tutors are clients of the proxy}
            - {pkg: github.com/sqlgate/sqlgate/internal/python, desc: Python is a client of the proxy}
            - {pkg: github.com/sqlgate/sqlgate/internal/gate, desc: gate assembles the rest}
        clients:
          files: ["**/internal/run/**", "**/internal/grade/**", "**/internal/course/**", "**/internal/auth/**", "**/internal/tutor/**", "**/internal/python/**", "**/internal/sandbox/**", "!$test"]
          deny:
            - {pkg: net/http, desc: only internal/http speaks HTTP}
            - {pkg: github.com/sqlgate/sqlgate/internal/http, desc: only internal/http speaks HTTP}
            - {pkg: github.com/sqlgate/sqlgate/dialects, desc: a dialect is reached through internal/engine}
        python:
          files: ["**/internal/python/**", "!$test"]
          deny:
            - {pkg: github.com/sqlgate/sqlgate/internal/tutor, desc: tutors are clients of Python}
        interpreter:
          files: ["**/internal/python/interpreter/**", "!$test"]
          deny:
            - {pkg: os, desc: code reaches nothing but its Host}
            - {pkg: net, desc: code reaches nothing but its Host}
            - {pkg: syscall, desc: code reaches nothing but its Host}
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
