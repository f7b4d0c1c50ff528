#!/bin/bash
# Runs the tests that need AMD's sampling hardware, on Linux's own drivers and an
# emulated PMU. Arguments go to lit. The first run builds QEMU and two kernels.
# It is no part of CI: run it whenever recording changes.
set -euo pipefail
cd "$(dirname "$0")/.."
utils/install-packages.sh build quickstart test zen
utils/build.sh -DZBRS_BUILD_TESTS=ON all

emulator=$PWD/test/emulator
old=bookworm-backports new=trixie-backports
"$emulator/build" build/zen qemu
"$emulator/build" build/zen linux $old
"$emulator/build" build/zen linux $new

# run_tests SUITE GENERATION LIT-ARGUMENT...
run_tests() {
  # An emulated interrupt is slow, so the kernel would lower its sampling limit
  # to a few thousand. One test lets it.
  # shellcheck disable=SC2016
  "$emulator/boot" "$1" "$2" sh -c '
    echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent
    echo "Zen$0 with Linux $(uname -r)"
    exec /usr/lib/llvm-22/bin/lit -j1 -v --timeout=900 -Demulator "$@"' "$2" \
    --filter=/real- "${@:3}" hardware
}

cd "${ZBRS_BUILD_DIR:-build}/test"
status=0
run_tests $old 3 -Ddouble=milan "$@" || status=1
run_tests $old 4 -Ddouble=genoa "$@" || status=1
run_tests $new 3 "$@" || status=1
run_tests $new 5 -Ddouble=turin "$@" || status=1
exit $status
