#!/bin/sh
# Runs a command with the results of zbrs_optimize() in the place of the files
# that were linked: with-results.sh SWAPS COMMAND...
# SWAPS has pairs of lines: a target's file, and its result.
set -eu

swaps=$1
shift

restore() {
  while IFS= read -r plain && read -r _; do
    [ ! -e "$plain.zbrs-plain" ] || mv -f "$plain.zbrs-plain" "$plain"
  done <"$swaps"
}
trap restore EXIT
trap 'exit 1' HUP INT TERM

while IFS= read -r plain && IFS= read -r result; do
  mv -f "$plain" "$plain.zbrs-plain"
  cp "$result" "$plain"
  # If this script is killed, the next build finds the file too old, and links it.
  touch -d @1 "$plain"
done <"$swaps"
"$@"
