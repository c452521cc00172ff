# The .deb that deploy/dist.sh builds.
name: mcp-servers
version: ${PACKAGE_VERSION}
version_schema: none
arch: ${GOARCH}
section: devel
maintainer: The mcp-servers project
description: |
  MCP servers for guarded MariaDB access and a shared task list
  mcp-db gives a coding agent guarded access to MariaDB or MySQL, with undo.
  mcp-tasks is one task list for people and several agents.
contents:
  - { src: "${STAGE}/mcp-db", dst: /usr/bin/mcp-db, expand: true }
  - { src: "${STAGE}/mcp-tasks", dst: /usr/bin/mcp-tasks, expand: true }
  - { src: README.md, dst: /usr/share/doc/mcp-servers/README.md }
  - { src: docs, dst: /usr/share/doc/mcp-servers/docs, type: tree }
  - { src: deploy, dst: /usr/share/doc/mcp-servers/deploy, type: tree }
