#!/bin/bash
# Runs libFuzzer under ASan and UBSan:
#   utils/fuzz.sh SECONDS PerfData|Text|Fdata|Yaml|Counts|Bat|Rewrite...
# The corpora and any finding stay in build/fuzz/corpus.
set -euo pipefail
cd "$(dirname "$0")/.."

utils/install-packages.sh build quickstart test sanitize
fuzzers=("${@:2}")
fuzzers=("${fuzzers[@]/%/Fuzzer}")
ZBRS_BUILD_DIR=build/fuzz utils/build.sh -DZBRS_BUILD_TESTS=ON \
  -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22 \
  -DCMAKE_BUILD_TYPE=Debug "-DCMAKE_CXX_FLAGS_DEBUG=-O1 -gline-tables-only" \
  -DZBRS_SANITIZE=address,undefined,fuzzer-no-link "${fuzzers[@]}"
utils/build.sh zbrs-tools

PATH=$PWD/build/bin:$PWD/build/fuzz/bin:$PWD/test/bin:/usr/lib/llvm-22/bin:$PATH
mkdir -p build/fuzz/corpus
cd build/fuzz/corpus
make-seeds >seeds.log 2>&1
for target in "${@:2}"; do
  "${target}Fuzzer" -max_total_time="$1" -timeout=10 -max_len=16384 "$target"
done
