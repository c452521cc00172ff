# A starting point for a layered PHP application. Copy it into your project's contracts folder.
contract:
  name: layered-php
  version: "1.0"
  status: active
  description: Thin controllers, a domain that depends on nothing, and no debugging left behind.
  scope:
    paths: ['/src/**/*.php']
    excludes: [/src/Legacy]
  rules:
    - id: layers
      check_type: structure_check
      severity: major
      required_dirs: [src/Controller, src/Domain, src/Infrastructure]

    - id: independent-domain
      check_type: dependency_check
      severity: critical
      description: declare an interface in the domain, and implement it in Infrastructure
      in_files: [/src/Domain]
      forbidden_imports: ['App\Controller', 'App\Infrastructure', Doctrine, Symfony]

    - id: no-sql-in-controllers
      check_type: forbidden_pattern
      severity: critical
      description: queries belong in a repository
      in_files: [/src/Controller]
      patterns: ['new PDO', 'new \PDO', 'mysqli_', 'SELECT ', 'INSERT INTO', 'DELETE FROM']

    - id: no-debugging
      check_type: forbidden_pattern
      severity: major
      description: use the logger
      regex: true
      patterns: ['\b(var_dump|print_r|dd)\(']
      exclude_files: [/Debug/]

    - id: thin-controllers
      check_type: line_count
      severity: major
      description: move logic into the domain
      pattern: 'Controller/**/*.php'
      max_lines: 200

    - id: strict-types
      check_type: required_pattern
      severity: minor
      patterns: ['declare(strict_types=1);']
