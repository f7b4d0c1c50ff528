#!/bin/bash
# Installs what is missing, builds zbrs, and optimises a SQLite program with it.
set -euo pipefail
cd "$(dirname "$0")/.."

utils/install-packages.sh build quickstart
utils/build.sh zbrs-tools

workload=$PWD/test/Inputs/sql-workload.c
PATH=$PWD/build/bin:$PATH
mkdir -p build/quickstart
cd build/quickstart

show() {
  printf '\n$ %s\n' "$*" >&2
  "$@"
}

show gcc -O2 "$workload" -l:libsqlite3.a -lm -Wl,--emit-relocs -o app
show zbrs-optimize ./app -o app.bolt --runs 3 --verify --verify-runs 20 \
  -- ./app 100000
show install -s app.bolt app.stripped
show ./app.stripped 100000
