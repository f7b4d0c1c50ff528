#!/bin/sh
# Writes a manual page from what a program says about itself:
#   help-to-man.sh PROGRAM PAGE VERSION 'RELATED TOOLS'
set -eu

help=$("$1" --help)
page=$(printf '%s\n' "$help" |
  awk -v tool="$(basename "$1")" -v version="$3" -v related="$4" \
    -f "$(dirname "$0")/help-to-man.awk")
printf '%s\n' "$page" | gzip -9n >"$2"
