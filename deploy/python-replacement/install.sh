#!/bin/sh
# Puts each binary into the folder of the Python server that it replaces, where it reads the .env beside it.
# Nothing else there is changed. Run `make build` first. Usage: install.sh [FOLDER]
set -eu
target=${1:-/var/www/mcp-servers}
repository=$(dirname "$0")/../..

for server in mcp-db mcp-tasks; do
  mkdir -p "$target/$server"
  install -m 755 "$repository/bin/$server" "$target/$server/$server"
  if [ ! -e "$target/$server/.env" ]; then
    install -m 600 "$repository/deploy/env.example" "$target/$server/.env"
    echo "Fill in $target/$server/.env"
  fi
  echo "Installed. Check it with: $target/$server/$server doctor"
done
