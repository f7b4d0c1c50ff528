#!/bin/bash
# Installs what is missing, builds zbrs, and runs the Catch2 and lit tests.
# Arguments such as -DZBRS_WERROR=ON go to cmake.
set -euo pipefail
cd "$(dirname "$0")/.."

utils/install-packages.sh build quickstart package test
utils/build.sh -DZBRS_BUILD_TESTS=ON "$@" all
cmake --build "${ZBRS_BUILD_DIR:-build}" --target check
