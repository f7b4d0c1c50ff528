#!/bin/bash
# Builds the given targets, passing flags that start with -D to cmake. The build
# directory is $ZBRS_BUILD_DIR, or else build/.
set -euo pipefail
cd "$(dirname "$0")/.."

settings=()
targets=()
for argument in "$@"; do
  case $argument in
  -D*) settings+=("$argument") ;;
  *) targets+=("$argument") ;;
  esac
done

# A directory that is already there keeps its settings. Compiling each module as
# one file reads LLVM's headers far fewer times.
directory=${ZBRS_BUILD_DIR:-build}
[[ -e $directory/CMakeCache.txt ]] ||
  settings=(-G Ninja -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0
    "${settings[@]}")
cmake -S . -B "$directory" --log-level=WARNING "${settings[@]}"
cmake --build "$directory" --parallel "$(nproc)" --target "${targets[@]:-all}"
