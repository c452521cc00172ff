# This project's own layering. `make lint` validates it.
contract:
  name: architecture
  version: "1.0"
  status: active
  description: A call flows one way, from a face through the service to validators, domain and infrastructure.
  scope:
    paths: ['/shared/**/*.go', '/mcp-db/**/*.go', '/mcp-tasks/**/*.go']
    excludes: [testdata]
  rules:
    - id: layout
      check_type: structure_check
      severity: critical
      required_dirs:
        - shared/contracts
        - shared/toolkit
        - mcp-db/internal/tools
        - mcp-db/internal/service
        - mcp-db/internal/validators
        - mcp-db/internal/infrastructure
        - mcp-tasks/internal/tools
        - mcp-tasks/internal/service
        - mcp-tasks/internal/domain
        - mcp-tasks/internal/validators
        - mcp-tasks/internal/infrastructure

    - id: sdk-at-the-edge
      check_type: dependency_check
      severity: critical
      description: only toolkit, testkit and the tools packages know the MCP SDK
      exclude_files: [/shared/toolkit/, /shared/dev/testkit/, /internal/tools/, _test.go]
      forbidden_imports: [github.com/mark3labs/mcp-go]

    - id: plain-contracts
      check_type: dependency_check
      severity: critical
      description: the shared types import no driver and no SDK
      in_files: [/shared/contracts, /shared/caller, /shared/reply]
      exclude_files: [_test.go]
      forbidden_imports: [database/sql, github.com, modernc.org, mcp-servers]

    - id: mcp-db-stands-alone
      check_type: dependency_check
      severity: critical
      description: neither server needs the other, and the shared module needs neither
      in_files: [/shared, /mcp-tasks]
      forbidden_imports: [mcp-servers/mcp-db]

    - id: mcp-tasks-stands-alone
      check_type: dependency_check
      severity: critical
      description: neither server needs the other, and the shared module needs neither
      in_files: [/shared, /mcp-db]
      forbidden_imports: [mcp-servers/mcp-tasks, modernc.org/sqlite, github.com/ollama]

    - id: nothing-calls-a-face
      check_type: dependency_check
      severity: critical
      description: the layers below know nothing of tools, board or command line
      in_files: [internal]
      exclude_files: [internal/tools, internal/board, internal/terminal, _test.go]
      forbidden_imports:
        - mcp-servers/shared/toolkit
        - mcp-servers/shared/cli
        - mcp-servers/mcp-db/internal/tools
        - mcp-servers/mcp-tasks/internal/tools
        - mcp-servers/mcp-tasks/internal/board
        - mcp-servers/mcp-tasks/internal/terminal

    - id: only-faces-call-the-service
      check_type: dependency_check
      severity: critical
      description: every package but the faces and the worker lies below the service
      in_files: [internal]
      exclude_files: [internal/tools, internal/board, internal/terminal, internal/worker, _test.go]
      forbidden_imports: [mcp-servers/mcp-db/internal/service, mcp-servers/mcp-tasks/internal/service]

    - id: pure-rules
      check_type: dependency_check
      severity: critical
      description: rules and conclusions reach no database, program or network
      in_files: [internal/lexer, internal/definition, internal/masking, internal/validators, internal/domain,
        internal/params, internal/advice, internal/health, internal/quality/contract, internal/quality/yamlfile]
      exclude_files: [_test.go]
      forbidden_imports: [mcp-servers/mcp-db/internal/infrastructure, mcp-servers/mcp-tasks/internal/infrastructure, os/exec, net/http]

    - id: drivers-in-infrastructure
      check_type: dependency_check
      severity: critical
      description: only infrastructure talks to a database or to Ollama
      in_files: [internal]
      exclude_files: [/infrastructure/, _test.go]
      forbidden_imports: [database/sql, github.com/jmoiron/sqlx, github.com/go-sql-driver, modernc.org/sqlite, github.com/ollama]

    - id: faces-see-no-storage
      check_type: dependency_check
      severity: critical
      description: a face gets its data from the service, in the domain's types
      in_files: [internal/tools, internal/board, internal/terminal]
      exclude_files: [_test.go]
      forbidden_imports: [mcp-servers/mcp-db/internal/infrastructure, mcp-servers/mcp-tasks/internal/infrastructure]

    - id: no-dev-in-a-server
      check_type: dependency_check
      severity: critical
      description: test and benchmark code is never linked into a binary
      exclude_files: [/shared/dev/, gittest, ollamatest, projecttest, _test.go]
      forbidden_imports: [mcp-servers/shared/dev, testing]

    - id: pure-go
      check_type: dependency_check
      severity: critical
      description: the binaries build with CGO_ENABLED=0
      forbidden_imports: [C]

    - id: no-grab-bags
      check_type: forbidden_pattern
      severity: critical
      description: name a package for what it does
      regex: true
      patterns: ['^package (utils?|common|helpers?)$']

    - id: no-skipped-tests
      check_type: forbidden_pattern
      severity: critical
      description: put an optional suite behind a build tag
      in_files: ['*_test.go']
      patterns: [t.Skip(, t.Skipf(, t.SkipNow(]

    - id: one-job-per-file
      check_type: line_count
      severity: minor
      description: a long file often has two jobs
      pattern: '*.go'
      exclude_files: [_test.go]
      max_lines: 400
