#!/bin/bash
# Runs the tests under AddressSanitizer and UndefinedBehaviorSanitizer, with
# assertions on.
set -euo pipefail
cd "$(dirname "$0")/.."

utils/install-packages.sh sanitize
# CMake forgets every option if PATH leads to a compiler by another name.
ZBRS_BUILD_DIR=build/sanitize utils/test.sh \
  -DCMAKE_C_COMPILER=/usr/bin/clang-22 \
  -DCMAKE_CXX_COMPILER=/usr/bin/clang++-22 \
  -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG='-O1 -gline-tables-only' \
  -DZBRS_SANITIZE=address,undefined "$@"
