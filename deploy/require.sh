#!/bin/sh
# Installs what the demo and the tests need besides Go, or else prints the command that does.
# Usage: require.sh mariadb | compiler | debootstrap | galera | sshd
set -eu
PATH=$PATH:/usr/sbin:/usr/local/sbin:/usr/libexec
have() { command -v "$1" >/dev/null; }

case $1 in
  mariadb)
    if have mariadbd && have mariadb-install-db; then exit 0; fi
    # The -core packages bring the programs alone: no service starts, and no existing data is touched.
    missing="MariaDB" debian="mariadb-server-core mariadb-client-core" fedora="mariadb-server"
    ;;
  sshd)
    if have sshd && have ssh; then exit 0; fi
    # The tests start a private sshd. This file keeps the package from starting the system's own.
    have sshd || before="mkdir -p /etc/ssh && touch /etc/ssh/sshd_not_to_be_run && "
    missing="OpenSSH" debian="openssh-server openssh-client" fedora="openssh-server openssh-clients"
    ;;
  galera)
    if [ -e "${TEST_GALERA:-/usr/lib/galera/libgalera_smm.so}" ]; then exit 0; fi
    missing="Galera" debian="galera-4" fedora="galera"
    ;;
  debootstrap)
    if have debootstrap; then exit 0; fi
    missing="debootstrap" debian="debootstrap" fedora="debootstrap"
    ;;
  compiler)
    if [ "$(uname)" = Darwin ] || have "$(go env CC)"; then exit 0; fi
    missing="The C compiler for Go's race detector" debian="gcc libc6-dev" fedora="gcc"
    ;;
esac

if have apt-get; then
  install="${before:-}apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-remove $debian"
  if [ "$(id -u)" -eq 0 ]; then
    run="sh -c"
  elif have sudo && { [ -t 0 ] || sudo -n true 2>/dev/null; }; then
    run="sudo sh -c"
  else
    echo "$missing is not installed. Run this as root, then try again: ${before:-}apt-get update && apt-get install $debian" >&2
    exit 1
  fi
elif [ "$1" = mariadb ] && have brew; then
  install="brew install mariadb" run="sh -c"
else
  echo "$missing is not installed. Install it with your package manager, such as: sudo dnf install $fedora" >&2
  exit 1
fi
echo "$missing is not installed. Running: $install"
$run "$install"
