#!/bin/bash
# Makes the AArch64 archive, and runs test/arm64/init with it on Debian's kernel
# under QEMU. It takes about ten minutes, and is no part of CI.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=utils/debian-archive.bash
. utils/debian-archive.bash
utils/install-packages.sh build quickstart test arm64
utils/build.sh zbrs-convert

work=$PWD/build/arm64
root=$work/root
guest=$work/guest
make_sysroot "$root" arm64 libsqlite3-dev libstdc++6 busybox-static \
  linux-image-cloud-arm64
rm -rf "$guest" "$work"/*.tar.xz
mkdir -p "$guest"/{dev,proc,sys,tmp,work,opt/zbrs}
utils/archive.sh "$work" aarch64
tar -xf "$work"/*.tar.xz -C "$guest/opt/zbrs" --strip-components=1
cp test/arm64/init "$guest"

# The guest must convert this recording just as the host does.
export PATH=$PWD/build/bin:$PWD/test/bin:/usr/lib/llvm-22/bin:$PATH
inputs=$PWD/test/Inputs
cd "$guest/work"
flags=(-O2 --sysroot="$root" -mno-fix-cortex-a53-843419 "-Wl,--emit-relocs")
aarch64-linux-gnu-gcc "${flags[@]}" "$inputs/calls.c" -o calls
aarch64-linux-gnu-gcc "${flags[@]}" "$inputs/calls.c" -static -o static
aarch64-linux-gnu-gcc "${flags[@]}" "$inputs/sql-workload.c" -l:libsqlite3.a -lm -o sql
aarch64-linux-gnu-gcc "${flags[@]}" "$inputs/workers.c" -o workers
aarch64-linux-gnu-g++ "${flags[@]}" "$inputs/interpreter.cpp" -o interpreter
aarch64-stacks interpreter | make-perf-data perf.data
zbrs-convert interpreter -p perf.data -o host.fdata -w host.yaml

pack() { cpio -o -H newc --quiet; }
{
  cd "$root"
  find . \( -name include -o -name share -o -name modules -o -name boot \
    -o -name contents -o -name '*.a' \) -prune -o -print | pack
  cd "$guest"
  find . | pack
} >"$work/initrd"

timeout 1800 qemu-system-aarch64 -M virt -cpu neoverse-n1 -smp 2 -m 4G \
  -nic none -display none -serial stdio -no-reboot -initrd "$work/initrd" \
  -kernel "$root"/boot/vmlinuz-* -append 'quiet panic=-1' </dev/null |
  tee "$work/log"
grep -q '^all passed' "$work/log"
