#!/bin/bash
# Writes DIRECTORY/zbrs-VERSION-ARCHITECTURE-linux.tar.xz, which holds zbrs,
# llvm-bolt and every library that they load:
#   archive.sh DIRECTORY [x86_64|aarch64]
# It runs on Debian, whose packages it builds against and bundles.
set -euo pipefail
umask 022

architecture=${2:-$(uname -m)}
declare -A debian_names=([x86_64]=amd64 [aarch64]=arm64)
if (($# < 1 || $# > 2)) || [[ ! -v debian_names[$architecture] ]]; then
  echo "usage: $0 DIRECTORY [x86_64|aarch64]" >&2
  exit 2
fi
mkdir -p -- "$1"
destination=$(realpath -- "$1")
cd "$(dirname "$0")/.."
# shellcheck source=utils/debian-archive.bash
. utils/debian-archive.bash

llvm=22
triple=$architecture-linux-gnu
work=$PWD/build/archive/$architecture
root=$work/root

build() {
  local cross=()
  utils/install-packages.sh build archive
  if [[ $architecture != "$(uname -m)" ]]; then
    utils/install-packages.sh "cross-$architecture"
    cross=(-DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR="$architecture")
  fi
  local packages
  mapfile -t packages < <(utils/install-packages.sh --list libraries quickstart)
  make_sysroot "$root" "${debian_names[$architecture]}" libc6-dev "${packages[@]}"

  CFLAGS='' LDFLAGS='' CXXFLAGS="-ffile-prefix-map=${PWD@Q}=." \
    ZBRS_BUILD_DIR=$work/zbrs utils/build.sh zbrs-tools zbrs-launchers \
    "${cross[@]}" -DCMAKE_SYSROOT="$root" -DZBRS_LLVM_VERSION=$llvm \
    -DCMAKE_C_COMPILER="$triple-gcc" -DCMAKE_CXX_COMPILER="$triple-g++" \
    -DCMAKE_FIND_ROOT_PATH_MODE_{PACKAGE,LIBRARY,INCLUDE}=ONLY \
    -DCMAKE_SKIP_RPATH=ON
}

# bundle FILE TO copies a file of the sysroot, and the libraries that it needs.
bundle() {
  [[ ! -e $2 ]] || return 0
  install -D "$1" "$2"
  credit "$(realpath "$1")"
  bundle_needs "$2"
}

bundle_needs() {
  local name
  for name in $(readelf -d "$1" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p'); do
    [[ $name == ld-linux* ]] || bundle "$(find_library "$name")" "$inner/lib/$name"
  done
}

find_library() {
  find "$root"{,/usr}/lib/"$triple"/ -maxdepth 1 -name "$1" -print -quit 2>/dev/null || true
}

# Copies the copyright file of the package that has the given file.
credit() {
  local list package
  list=$(grep -lxF -- ".${1#"$root"}" "$root"/contents/*)
  package=${list##*/}
  install -Dm644 "$root/usr/share/doc/${package%%_*}/copyright" \
    "$notices/$package.copyright"
}

assemble() {
  rm -rf "$top"
  cmake --install "$work/zbrs" --prefix "$top" --strip >/dev/null
  local launchers=$work/zbrs/utils/archive tool
  mkdir -p "$inner"/{bin,lib} "$top/libexec/zbrs"
  "$triple-strip" "$launchers/tool-launcher" -o "$work/launcher"
  "$triple-strip" "$launchers/bolt-launcher" -o "$top/libexec/zbrs/llvm-bolt"
  "$triple-strip" "$launchers/libzbrs-restore.so" -o "$inner/lib/libzbrs-restore.so"
  for tool in "$top"/bin/zbrs-*; do
    [[ $tool != */zbrs-fleet ]] || continue
    bundle_needs "$tool"
    mv "$tool" "$inner/bin"
    cp "$work/launcher" "$tool"
  done

  # CMake's zip holds each file's time of access, so pack zbrs-fleet without it.
  (
    cd "$work/zbrs/tools/fleet"
    export TZ=UTC LC_ALL=C
    touch -d 2000-01-01 ./*.py
    python3 -m zipfile --create modules.zip ./*.py
    cat start.sh modules.zip >"$top/bin/zbrs-fleet"
  )

  bundle "$(find_library 'ld-linux-*')" "$inner/bin/ld.so"
  bundle "$root/usr/lib/llvm-$llvm/bin/llvm-bolt" "$inner/bin/llvm-bolt"
  # TBB opens its allocator as it starts.
  bundle "$(find_library libtbbmalloc.so.2)" "$inner/lib/libtbbmalloc.so.2"
  install -m644 -t "$inner/lib" "$root/usr/lib/llvm-$llvm"/lib/libbolt_rt_*.a
  credit "$root/usr/lib/llvm-$llvm/lib/libbolt_rt_instr.a"
  # These are compiled into the tools.
  credit "$root/usr/lib/llvm-$llvm/lib/libLLVMSupport.a"
  credit "$root/usr/include/boost/version.hpp"
  install -m644 utils/archive/notices.txt "$notices/README"
  grep -oh '/usr/share/common-licenses/[[:alnum:].-]*[[:alnum:]]' "$notices"/* |
    sort -u | while read -r licence; do
    [[ ! -e $licence ]] || install -Dm644 -t "$notices/common-licenses" "$licence"
  done
}

build
name=zbrs-$(sed -n 's/^CMAKE_PROJECT_VERSION:.*=//p' "$work/zbrs/CMakeCache.txt")
name+=-$architecture-linux
top=$work/$name
inner=$top/lib/zbrs
notices=$top/share/doc/zbrs/notices
assemble

# With one thread, xz's output does not depend on the machine, and one window
# spans the code that the tools have in common.
tar -C "$work" -c "$name" --format=ustar --sort=name --owner=0 --group=0 \
  --numeric-owner --mode=u+w,go-w,a+rX --mtime="@${SOURCE_DATE_EPOCH:-946684800}" |
  xz -9 -T1 >"$work/$name.tar.xz"
mv "$work/$name.tar.xz" "$destination"
echo "Wrote $destination/$name.tar.xz"
