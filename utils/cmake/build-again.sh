#!/bin/sh
# Builds a step of zbrs_optimize() in a second tree, with a compiler's profile:
#   build-again.sh CMAKE GENERATOR SOURCE FIRST SECOND CONFIG STEP PROFILE
#                  [RESULT COPY]...
# Each RESULT is a file or a directory in the tree SECOND.
set -eu

cmake=$1 generator=$2 source=$3 first=$4 second=$5 config=$6 step=$7 profile=$8
shift 8

# A variable that has left the first cache must leave the second too.
cache=$first/CMakeFiles/zbrs-cache.cmake
mkdir -p "$second"
cmp -s "$cache" "$second/zbrs-cache.cmake" || rm -f "$second/CMakeCache.txt"
cp "$cache" "$second"
"$cmake" -S "$source" -B "$second" -G "$generator" -C "$cache" \
  --log-level=WARNING -DZBRS_PGO_STEP="$step" -DZBRS_PGO_PROFILE="$profile" \
  -DZBRS_PGO_FIRST_BUILD="$first"
# Make's job server does not reach this far.
MAKEFLAGS='' "$cmake" --build "$second" ${config:+--config "$config"} \
  --target "$step" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"

while [ $# -gt 0 ]; do
  cp -RPT --remove-destination "$second/$1" "$2"
  echo "Wrote $2"
  shift 2
done
