#!/bin/bash
# Builds the given targets in build/, passing flags that start with -D to cmake.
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

# A build directory that is already there keeps its generator.
[[ -e build/CMakeCache.txt ]] || settings+=(-G Ninja)
cmake -S . -B build --log-level=WARNING "${settings[@]}"
cmake --build build --parallel "$(nproc)" --target "${targets[@]}"
