#!/bin/bash
# Installs the Debian packages that are missing from the named groups:
#   install-packages.sh [--list] GROUP...
# --list only prints their names. On other systems, the script names what the
# build needs.
set -euo pipefail

ID='' ID_LIKE='' VERSION_ID=''
# shellcheck source=/dev/null
[[ ! -r /etc/os-release ]] || . /etc/os-release

# advise INSTALLER QUERY PACKAGES succeeds if QUERY finds all the packages.
advise() {
  # shellcheck disable=SC2086 # Both are lists of words.
  $2 $3 >/dev/null 2>&1 && return
  echo "error: this script installs packages only on Debian"
  echo "note: to build and use zbrs, run: $1 $(xargs <<<"$3")"
  echo "note: that list has not been tried; those for Debian 12, 13 and" \
    "unstable have, and docs/installing.md has a tried one for conda-forge"
  echo "note: then build with cmake, as the README shows"
  return 1
} >&2

case " $ID $ID_LIKE " in
' debian '*) ;;
*' ubuntu '* | *' debian '*)
  advise 'apt-get install' 'dpkg-query -s' "g++ cmake ninja-build llvm-19-dev
    libzstd-dev zlib1g-dev libtbb-dev libboost-program-options-dev libzydis-dev
    bolt-19 libbolt-19-dev libsqlite3-dev"
  exit
  ;;
*' fedora '*)
  advise 'dnf install' 'rpm -q --whatprovides' "gcc-c++ cmake ninja-build
    llvm-devel llvm-static libzstd-devel zlib-devel tbb-devel boost-devel
    zydis-devel llvm-bolt sqlite-devel"
  exit
  ;;
*)
  advise 'your package manager, for the likes of' false "g++ cmake ninja
    llvm-bolt, and the development files of LLVM 19 to 22, zstd, zlib, TBB,
    Boost 1.81 or later, and Zydis 4"
  exit
  ;;
esac

# Debian 12's default Boost is too old, and later releases have no BOLT 16.
if [[ $VERSION_ID == 12 ]]; then
  boost=libboost-program-options1.81-dev by_release="bolt-16 gcc-11"
else
  boost=libboost-program-options-dev by_release="binutils-gold libcatch2-dev"
fi
libraries="llvm-22-dev libzstd-dev zlib1g-dev libtbb-dev $boost libzydis-dev"

declare -A groups=(
  [libraries]=$libraries
  [build]="g++ cmake ninja-build $libraries"
  [archive]="xz-utils python3"
  [cross-aarch64]="g++-aarch64-linux-gnu"
  [cross-x86_64]="g++-x86-64-linux-gnu"
  [systems]="debootstrap debian-archive-keyring"
  [quickstart]="bolt-22 libbolt-22-dev libsqlite3-dev"
  [package]="dpkg-dev file"
  [test]="$by_release bolt-19 libbolt-19-dev make groff-base
          python3-distributed python3-cryptography iproute2 openssl parallel
          catch2 llvm-22-tools lld-22 clang-22 python3
          python3-psutil linux-perf time zstd g++-aarch64-linux-gnu
          elfutils gdb golang-go mold qemu-user cargo meson automake
          libssl-dev chromium patchelf libclang-rt-22-dev systemtap-sdt-dev
          sccache dwz debugedit valgrind fakeroot debhelper rpm cpio
          python3-build python3-dev python3-setuptools python3-wheel"
  [gallery]="dpkg-dev bison flex libffi-dev libbz2-dev liblzma-dev
             clang-19 libclang-rt-22-dev tcl automake libtool libonig-dev
             $(echo librust-{bstr,clap-2,grep,grep-searcher}-dev \
               librust-{ignore,lazy-static,log,num-cpus,regex,serde}-dev \
               librust-{serde-derive,serde-json,termcolor,walkdir}-dev)"
  [debian]="lintian autoconf-dickey bison flex libonig-dev libtool rake
            ruby-ronn"
  [corpus]="gcc-12-source"
  [llvm19]="llvm-19-dev bolt-19"
  [arm64]="qemu-system-arm cpio"
  [zen]="bc bison flex libelf-dev dpkg-dev libglib2.0-dev libpixman-1-dev
         libattr1-dev libcap-ng-dev libfdt-dev seabios qemu-system-data
         systemd kmod"
  [sanitize]="clang-22 libclang-rt-22-dev"
  [lint]="git clang-format-22 clang-tidy-22 shellcheck flake8 mypy"
)

wanted=()
for group in "$@"; do
  [[ $group != --list ]] || continue
  for package in ${groups[$group]:?is not a group of packages}; do
    wanted+=("$package")
  done
done
if [[ ${1:-} == --list ]]; then
  printf '%s\n' "${wanted[@]}"
  exit
fi

missing=()
for package in "${wanted[@]}"; do
  status=$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>&1) || true
  [[ $status == installed ]] || missing+=("$package")
done
((${#missing[@]})) || exit 0

as_root=(env DEBIAN_FRONTEND=noninteractive)
((EUID == 0)) || as_root=(sudo "${as_root[@]}")

echo "Installing with apt-get: ${missing[*]}"
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}"
