#!/bin/sh
# Prints docs/tools.md from the tool declarations in the built binaries. Run it as `make docs`.
set -eu
printf '# Tool reference\n\nGenerated from the code by `make docs`.\n\n'
for server in mcp-db mcp-tasks; do
  printf '## %s\n\n' "$server"
  env -i HOME="$HOME" "bin/$server" --env-file /dev/null tools --markdown
done
