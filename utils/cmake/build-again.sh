#!/bin/sh
# Builds a step of zbrs_optimize() in another tree than the user's:
#   build-again.sh CMAKE TREE CONFIG STEP PROFILE [RESULT COPY]...
# PROFILE is the compiler's, or empty. A RESULT is a file or directory in TREE.
set -eu

cmake=$1 tree=$2 config=$3 step=$4 profile=$5
shift 5

# Not every compiler lists its profile among an object's dependencies.
if [ -n "$profile" ] && ! cmp -s "$profile" "$tree/zbrs-profile-$config"; then
  find "$tree" -path '*.dir/*' -name '*.o' -delete
  cp -f "$profile" "$tree/zbrs-profile-$config"
fi
# Make's job server does not reach this far.
MAKEFLAGS='' "$cmake" --build "$tree" ${config:+--config "$config"} \
  --target "$step" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"

while [ $# -gt 0 ]; do
  cp -RPT --remove-destination "$tree/$1" "$2"
  echo "Wrote $2"
  shift 2
done
