#!/bin/sh
# Builds the release archives, the .deb packages and their checksums into dist/. Run it as `make dist`.
set -eu
rm -rf dist
mkdir dist

# A Debian version starts with a digit, so a build between tags becomes 0~<commit>.
case $VERSION in
  v[0-9]*) PACKAGE_VERSION=${VERSION#v} ;;
  *) PACKAGE_VERSION=0~$VERSION ;;
esac
export PACKAGE_VERSION

for platform in $PLATFORMS; do
  export GOOS="${platform%/*}" GOARCH="${platform#*/}"
  name=mcp-servers-$VERSION-$GOOS-$GOARCH
  export STAGE="dist/$name"
  make -s build BIN="$STAGE"
  cp -R README.md CHANGELOG.md docs deploy "$STAGE"
  case $GOOS in
    windows) (cd dist && zip -qr "$name.zip" "$name") ;;
    *) tar -C dist -czf "$STAGE.tar.gz" "$name" ;;
  esac
  if [ "$GOOS" = linux ]; then
    "$NFPM" package --config deploy/nfpm.yaml --packager deb --target dist/
  fi
  rm -r "$STAGE"
done

cd dist
shasum -a 256 mcp-servers* >SHA256SUMS
cat SHA256SUMS
