#!/bin/sh
# Runs a step of zbrs_optimize(), and links to its output: run-step.sh STEP LINK
# The lines of STEP are a directory, the output, the profile to save or nothing,
# and the words of the command.
set -eu

step=$1
link=$2
set --
while IFS= read -r word; do
  set -- "$@" "$word"
done <"$step"
directory=$1
output=$2
profile=$3
shift 3

mkdir -p "$(dirname "$output")" "$(dirname "$profile")"
cd "$directory"
# After Ctrl-C, what a short training has given must not pass for up to date.
rm -f "$link"
# Make and Ninja differ in what they would give the workload to read.
"$@" </dev/null
ln -sf "$output" "$link"
