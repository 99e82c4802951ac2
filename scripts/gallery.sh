#!/usr/bin/env bash
# Redraws the pictures of the gallery and the README, by running the commands that docs/gallery.md shows.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
go build -o "$work/bin/" ./cmd/diffuse
awk '/^```/ {inside = ($0 == "```sh"); next} inside' docs/gallery.md >"$work/commands"
(cd "$work" && PATH=$work/bin:$PATH bash -ex commands)
rm -rf docs/gallery
mv "$work/gallery" docs/
du -sh docs/gallery
