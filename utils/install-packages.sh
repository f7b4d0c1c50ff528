#!/bin/bash
# Installs the Debian 12 packages that are missing from the named groups:
#   install-packages.sh GROUP...
set -euo pipefail

declare -A groups=(
  [build]="g++ cmake ninja-build llvm-22-dev libzstd-dev zlib1g-dev libtbb-dev
           libboost-program-options1.81-dev libzydis-dev"
  [quickstart]="bolt-22 libbolt-22-dev libsqlite3-dev"
  [package]="dpkg-dev file"
  [test]="bolt-16 bolt-19 libbolt-19-dev make groff-base
          python3-distributed python3-cryptography iproute2 openssl parallel
          catch2 llvm-22-tools lld-22 clang-22 python3
          python3-psutil linux-perf time zstd g++-aarch64-linux-gnu
          elfutils gdb golang-go mold qemu-user cargo meson automake
          libssl-dev chromium patchelf libclang-rt-22-dev systemtap-sdt-dev
          sccache dwz debugedit valgrind fakeroot debhelper rpm
          python3-build python3-dev python3-setuptools python3-wheel"
  [gallery]="dpkg-dev bison flex libffi-dev libbz2-dev liblzma-dev
             clang-19 libclang-rt-22-dev tcl
             $(echo librust-{bstr,clap-2,grep,grep-searcher}-dev \
               librust-{ignore,lazy-static,log,num-cpus,regex,serde}-dev \
               librust-{serde-derive,serde-json,termcolor,walkdir}-dev)"
  [debian]="lintian autoconf-dickey bison flex libonig-dev libtool rake
            ruby-ronn"
  [corpus]="gcc-12-source"
  [llvm19]="llvm-19-dev bolt-19"
  [arm64]="g++-aarch64-linux-gnu cmake ninja-build qemu-system-arm cpio"
  [zen]="bc bison flex libelf-dev dpkg-dev libglib2.0-dev libpixman-1-dev
         libattr1-dev libcap-ng-dev libfdt-dev seabios qemu-system-data"
  [sanitize]="clang-22 libclang-rt-22-dev"
  [lint]="git clang-format-22 clang-tidy-22 shellcheck flake8 mypy"
)

missing=()
for group in "$@"; do
  for package in ${groups[$group]:?is not a group of packages}; do
    status=$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>&1) || true
    [[ $status == installed ]] || missing+=("$package")
  done
done
((${#missing[@]})) || exit 0

if ! command -v apt-get >/dev/null; then
  echo "error: this script needs Debian's apt-get" >&2
  echo "note: install the likes of ${missing[*]}, then build with cmake" >&2
  exit 1
fi
as_root=(env DEBIAN_FRONTEND=noninteractive)
((EUID == 0)) || as_root=(sudo "${as_root[@]}")

echo "Installing with apt-get: ${missing[*]}"
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}"
