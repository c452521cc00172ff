version: "2"
run:
  build-tags: [browser, checkers, clients, galera, ollama]
  timeout: 20m
linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable: [errorlint, gosec, nilerr, nolintlint, rowserrcheck, unconvert, unparam]
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    errcheck:
      exclude-functions:
        - (*database/sql.Rows).Close
        - (*github.com/jmoiron/sqlx.Rows).Close
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
