#!/bin/sh
# Builds a step of zbrs_optimize() in another tree than the user's:
#   build-again.sh CMAKE GENERATOR SOURCE USER TREE CONFIG STEP PROFILE
#                  [RESULT COPY]...
# PROFILE is the compiler's, or empty. A RESULT is a file or directory in TREE.
set -eu

cmake=$1 generator=$2 source=$3 user=$4 tree=$5 config=$6 step=$7 profile=$8
shift 8

# A variable that has left the user's cache must leave this one too.
cache=$user/CMakeFiles/zbrs-cache.cmake
mkdir -p "$tree"
cmp -s "$cache" "$tree/zbrs-cache.cmake" || rm -f "$tree/CMakeCache.txt"
cp "$cache" "$tree"
"$cmake" -S "$source" -B "$tree" -G "$generator" -C "$cache" \
  --log-level=WARNING -DZBRS_PGO_STEP="$step" -DZBRS_PGO_PROFILE="$profile" \
  -DZBRS_PGO_USER_BUILD="$user"
# Make's job server does not reach this far.
MAKEFLAGS='' "$cmake" --build "$tree" ${config:+--config "$config"} \
  --target "$step" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"

while [ $# -gt 0 ]; do
  cp -RPT --remove-destination "$tree/$1" "$2"
  echo "Wrote $2"
  shift 2
done
