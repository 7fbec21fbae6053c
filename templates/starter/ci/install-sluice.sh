#!/bin/sh
# Installs the compiler into the folder $1, from $SLUICE_SOURCE. That is the path or URL of a release's .tar.gz,
# or the URL of a git repository, with #TAG or #COMMIT after it to keep to one version.
set -eu
source=${SLUICE_SOURCE:?set it to a release archive of Sluice, or to its git repository}
mkdir -p "${1:?name the folder to install into}"
target=$(cd "$1" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

case $source in
*.tar.gz)
	case $source in
	*://*) curl --fail --silent --show-error --location --output "$work/archive" "$source" ;;
	*) cp "$source" "$work/archive" ;;
	esac
	tar -xzf "$work/archive" -C "$work" --strip-components=1
	cp "$work/sluice" "$target/"
	;;
*)
	git clone --quiet "${source%%#*}" "$work"
	case $source in
	*#*) git -C "$work" checkout --quiet "${source#*#}" ;;
	esac
	CGO_ENABLED=0 go build -C "$work" -trimpath -o "$target/sluice" ./cmd/sluice
	;;
esac
"$target/sluice" version
