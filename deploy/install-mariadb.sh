#!/bin/sh
# Makes sure that MariaDB's programs are installed. The demo and the tests start private servers from them.
set -eu
PATH=$PATH:/usr/sbin:/usr/local/sbin:/usr/libexec

if command -v mariadbd >/dev/null && command -v mariadb-install-db >/dev/null; then
  exit 0
fi

# The -core packages bring the programs alone: no service starts, and no existing data is touched.
packages="mariadb-server-core mariadb-client-core"
if command -v apt-get >/dev/null; then
  install="apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-remove $packages"
  if [ "$(id -u)" -eq 0 ]; then
    run="sh -c"
  elif command -v sudo >/dev/null && { [ -t 0 ] || sudo -n true 2>/dev/null; }; then
    run="sudo sh -c"
  else
    echo "MariaDB is not installed. Run this as root, then try again: apt-get update && apt-get install $packages" >&2
    exit 1
  fi
elif command -v brew >/dev/null; then
  install="brew install mariadb" run="sh -c"
else
  echo "MariaDB is not installed. Install it with your package manager, such as: sudo dnf install mariadb-server" >&2
  exit 1
fi
echo "MariaDB is not installed. Running: $install"
$run "$install"
