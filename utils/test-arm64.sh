#!/bin/bash
# Builds zbrs for arm64 against Debian's packages, and runs test/arm64/init on
# Debian's kernel under QEMU. It takes about six minutes, and is no part of CI.
set -euo pipefail
cd "$(dirname "$0")/.."
utils/install-packages.sh build quickstart test arm64
utils/build.sh zbrs-convert

work=$PWD/build/arm64
root=$work/root

# A private apt fetches the packages, so the host's own are not touched.
if [[ ! -d $root ]]; then
  mkdir -p "$work"/apt/{lists,archives}/partial "$root.partial"
  touch "$work/apt/status"
  apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
    -o Dir::State="$work/apt" -o Dir::State::status="$work/apt/status"
    -o Dir::Cache="$work/apt")
  "${apt[@]}" update
  "${apt[@]}" install -y --download-only --no-install-recommends \
    llvm-22-dev libzstd-dev zlib1g-dev libtbb-dev bolt-22 libbolt-22-dev \
    libboost-program-options1.81-dev libsqlite3-dev busybox-static \
    linux-image-cloud-arm64
  for package in "$work"/apt/archives/*.deb; do
    dpkg-deb -x "$package" "$root.partial"
  done
  # Absolute paths would lead the linker to the host's files.
  sed -i "s|/usr/lib/aarch64|$root&|g" \
    "$root.partial/usr/lib/llvm-22/lib/cmake/llvm/LLVMExports.cmake"
  find "$root.partial" -lname '/*' | while read -r link; do
    ln -sfnr "$root.partial$(readlink "$link")" "$link"
  done
  mv "$root.partial" "$root"
fi

ZBRS_BUILD_DIR=$work/zbrs utils/build.sh zbrs-tools \
  -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
  -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc \
  -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ -DCMAKE_SYSROOT="$root" \
  -DCMAKE_FIND_ROOT_PATH_MODE_{PACKAGE,LIBRARY,INCLUDE}=ONLY -DZBRS_WERROR=ON

guest=$work/guest
rm -rf "$guest"
mkdir -p "$guest"/{dev,proc,sys,tmp,work,usr/local/bin}
cp "$work"/zbrs/bin/zbrs-* "$guest/usr/local/bin"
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
    -o -name 'python3*' -o -name gcc -o -name '*.a' ! -name 'libbolt_rt_*' \) \
    -prune -o -print | pack
  cd "$guest"
  find . | pack
} >"$work/initrd"

timeout 1800 qemu-system-aarch64 -M virt -cpu neoverse-n1 -smp 2 -m 4G \
  -nic none -display none -serial stdio -no-reboot -initrd "$work/initrd" \
  -kernel "$root"/boot/vmlinuz-* -append 'quiet panic=-1' </dev/null |
  tee "$work/log"
grep -q '^all passed' "$work/log"
