#!/bin/bash
# Builds zbrs-convert against LLVM 19, and holds its YAML to BOLT 19. Run
# utils/test.sh first: the recorder comes from that build.
set -euo pipefail
cd "$(dirname "$0")/.."

utils/install-packages.sh llvm19
ZBRS_BUILD_DIR=build/llvm19 utils/build.sh -DZBRS_LLVM_VERSION=19 \
  -DCMAKE_BUILD_TYPE=None -DZBRS_BUILD_TESTS=ON "$@" zbrs-convert
PATH=$PWD/build/bin:/usr/lib/llvm-22/bin:$PATH lit -sv build/llvm19/test/yaml
