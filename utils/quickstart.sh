#!/bin/bash
# Installs what is missing, builds zbrs, and optimises a SQLite program with it.
set -euo pipefail
cd "$(dirname "$0")/.."

utils/install-packages.sh build quickstart
utils/build.sh zbrs-tools

workload=$PWD/test/Inputs/sql-workload.c
PATH=$PWD/build/bin:/usr/lib/llvm-22/bin:$PATH
mkdir -p build/quickstart
cd build/quickstart

show() {
  printf '\n$ %s\n' "$*" >&2
  "$@"
}

show gcc -O2 "$workload" -l:libsqlite3.a -lm -Wl,--emit-relocs -o app
show zbrs-record -o perf.data -- ./app >expected.txt
show zbrs-convert ./app -p perf.data -o app.fdata
show llvm-bolt ./app -data app.fdata -o app.bolt -reorder-blocks=ext-tsp \
  -reorder-functions=cdsort -split-functions -split-all-cold \
  -stale-threshold=0 >bolt.log
grep 'have non-empty execution profile' bolt.log
show ./app.bolt >actual.txt
cmp expected.txt actual.txt

printf '\nThe optimised program prints the same result: %s\n' "$PWD/app.bolt"
