#!/bin/sh
# Runs a step of zbrs_optimize(), and links LINK0, LINK1 and so on to its
# outputs: run-step.sh STEP LINK
# The lines of STEP are a directory, the profile to save or nothing, the outputs,
# an empty line, and the words of the command.
set -eu

step=$1
link=$2
outputs() { sed '1,2d; /^$/,$d' "$step"; }

set --
{
  IFS= read -r directory
  IFS= read -r profile
  mkdir -p "$(dirname "$profile")"
  while IFS= read -r output && [ -n "$output" ]; do
    mkdir -p "$(dirname "$output")"
  done
  while IFS= read -r word; do
    set -- "$@" "$word"
  done
} <"$step"

# A step that has failed, or was interrupted, must not pass for up to date.
rm -f "${link}0"
cd "$directory"
# Make and Ninja differ in what they would give the workload to read.
"$@" </dev/null
index=0
outputs | while IFS= read -r output; do
  ln -sf "$output" "$link$index"
  index=$((index + 1))
done
