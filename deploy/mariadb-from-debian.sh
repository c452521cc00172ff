#!/bin/sh
# Unpacks a Debian release with its MariaDB into a folder, and writes FOLDER/bin, with which it runs on this system.
# Usage, as root: mariadb-from-debian.sh RELEASE FOLDER
set -eu
release=$1 root=$2/root programs=$2/bin
"$(dirname "$0")/require.sh" debootstrap
[ -x "$root/usr/sbin/mariadbd" ] || PATH=$PATH:/usr/sbin debootstrap --variant=minbase \
  --include=mariadb-server-core,mariadb-client-core "$release" "$root" >/dev/null

# Each program runs through that release's own loader and libraries.
loader=$(find "$root/usr/lib" -maxdepth 2 -type f -name 'ld-linux*' | head -n 1)
mkdir -p "$programs"
for program in sbin/mariadbd bin/my_print_defaults; do
  printf '#!/bin/sh\nexec "%s" --library-path "%s" "%s" "$@"\n' "$loader" "$(dirname "$loader")" "$root/usr/$program" \
    >"$programs/${program#*/}"
done
sed -i "s|\"\$@\"|& --basedir=\"$root/usr\" --plugin-dir=\"$root/usr/lib/mysql/plugin\"|" "$programs/mariadbd"
ln -sfn root/usr/share "$2/share"
ln -sfn bin "$2/sbin"
printf '#!/bin/sh\nexec sh "%s" "$@" --force --basedir="%s"\n' "$root/usr/bin/mariadb-install-db" "$2" >"$programs/mariadb-install-db"
chmod +x "$programs"/*
