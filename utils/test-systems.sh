#!/bin/bash
# Checks zbrs on other systems than the one that runs this script:
#   test-systems.sh [archive|conda|trixie|sid|trixie-corpus|sid-corpus]...
# By default it runs all of these, which takes about two hours. It needs root
# and, for conda, micromamba. This is no part of CI.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=utils/debian-archive.bash
. utils/debian-archive.bash
utils/install-packages.sh build quickstart test systems
work=$PWD/build/systems
mkdir -p "$work"
# Distributions are making these their defaults, one by one.
new_features='-Wa,--gsframe -fcf-protection -Wl,-z,pack-relative-relocs,-z,now'

bootstrap() {
  [[ ! -d $work/$1 ]] || return 0
  rm -rf "$work/$1.partial"
  debootstrap --variant=minbase "${1#bare-}" "$work/$1.partial" >"$work/$1.log"
  # Packages must not start their services.
  install <(echo 'exit 101') "$work/$1.partial/usr/sbin/policy-rc.d"
  mv "$work/$1.partial" "$work/$1"
}

# enter SYSTEM COMMAND... Unlike chroot, this leaves user namespaces usable.
# The kernel's settings are read-only, or packages would change the host's. A
# user namespace can then mount /proc only if there is a whole one, here at /srv.
enter() {
  bootstrap "$1"
  cp /etc/{hosts,resolv.conf} "$work/$1/etc"
  # apt reaches the archive as the host's does, such as through a proxy.
  apt-config dump --no-empty Acquire | grep -v IndexTargets \
    >"$work/$1/etc/apt/apt.conf.d/99host"
  # shellcheck disable=SC2016
  env -i HOME=/root PATH=/usr/sbin:/usr/bin:/sbin:/bin \
    unshare --mount --pid --fork --kill-child bash -ec '
    mount --bind "$0" "$0" && cd "$0"
    mount -t proc proc proc && mount --bind -o ro proc/sys proc/sys
    mount -t proc proc srv && mount --bind -o ro /sys sys && mount --rbind /dev dev
    pivot_root . mnt && hash -r && umount --lazy /mnt && cd /
    "$@"' "$work/$1" "${@:2}"
}

copy_source() {
  mkdir -p "$1"
  find "$1" -mindepth 1 -maxdepth 1 ! -name build -exec rm -r {} +
  git ls-files -z --cached --others --exclude-standard |
    tar -c --null -T - --ignore-failed-read | tar -x -C "$1"
}

check_archive() {
  local out=$work/archives system
  rm -rf "$out"
  utils/archive.sh "$out/first"
  copy_source "$work/other-checkout"
  (umask 077 && "$work/other-checkout/utils/archive.sh" "$out/second")
  cmp "$out"/{first,second}/*.tar.xz
  (($(stat -c %s "$out"/first/*) <= 60000000))

  # A bare system has no compiler, and no xz.
  mkdir "$out/files"
  xz -dc "$out"/first/* >"$out/files/zbrs.tar"
  cp test/systems/use-archive.sh "$out/files"
  gcc -O2 -static test/Inputs/sql-workload.c -l:libsqlite3.a -lm \
    -Wl,--emit-relocs -o "$out/files/app" 2>/dev/null
  for system in bullseye trixie; do
    bootstrap "bare-$system"
    rm -rf "$work/bare-$system/tmp/files"
    install -Dm755 -t "$work/bare-$system/tmp/files" "$out"/files/*
    enter "bare-$system" setpriv --reuid=1234 --regid=1234 --clear-groups \
      /tmp/files/use-archive.sh
  done

  # With no C library at all, its version cannot matter.
  mkdir -p "$out/empty"/{dev,proc,tmp,zbrs}
  tar -xf "$out/files/zbrs.tar" -C "$out/empty/zbrs" --strip-components=1
  cp "$out/files/app" "$out/empty"
  # shellcheck disable=SC2016
  unshare --mount sh -ec 'mount --rbind /proc "$0/proc"; mount --rbind /dev "$0/dev"
    chroot "$0" /zbrs/bin/zbrs-optimize /app -- /app 20000' "$out/empty"
  "$out/empty/app.bolt" 100
}

in_source() {
  bootstrap "$1"
  copy_source "$work/$1/zbrs"
  enter "$1" env -C /zbrs "${@:2}"
}

check_release() {
  in_source "$1" utils/quickstart.sh
  in_source "$1" utils/test.sh -DZBRS_WERROR=ON
}

# check_conda LLVM_VERSION. conda-forge has no Zydis, so the system's is used.
check_conda() {
  local prefix=$work/conda-$1
  [[ -d $prefix ]] || micromamba create -y -q -p "$prefix" -c conda-forge \
    gxx_linux-64 "llvmdev=$1" libboost-devel tbb-devel zstd zlib
  rm -rf "$work/conda-install"
  micromamba run -p "$prefix" env ZBRS_BUILD_DIR="$prefix-build" utils/build.sh \
    -DCMAKE_PREFIX_PATH="$prefix" -DZBRS_LINK_LLVM_DYLIB=ON -DZBRS_WERROR=ON
  cmake --install "$prefix-build" --prefix "$work/conda-install" >/dev/null
  local tool=$work/conda-install/bin/zbrs-optimize library
  ldd "$tool" >"$work/conda-libraries"
  for library in LLVM boost tbb; do
    grep "lib$library.* => $prefix/" "$work/conda-libraries"
  done
  gcc -O2 test/Inputs/sql-workload.c -l:libsqlite3.a -lm -Wl,--emit-relocs \
    -o "$work/app"
  "$tool" "$work/app" --verify -- "$work/app" 200000
}

(($#)) || set -- archive conda trixie sid trixie-corpus sid-corpus
for part; do
  case $part in
  archive) check_archive ;;
  conda) for version in 20 21 22; do check_conda $version; done ;;
  trixie | sid) check_release "$part" ;;
  trixie-corpus) in_source trixie utils/test-gcc-corpus.py ;;
  sid-corpus) in_source sid utils/test-gcc-corpus.py --gcc-flags="$new_features" ;;
  *) echo "error: there is no part '$part'" >&2 && exit 2 ;;
  esac
  echo "$part: passed"
done
