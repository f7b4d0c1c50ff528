#!/bin/bash
# Builds two of Debian's own packages with the dh add-on: jq, which has a shared
# library, and mawk. Each must pass its tests as packaged, draw no new tag from
# lintian, have a working dbgsym package, and build again to the same bytes from
# its saved profile. This is no part of CI.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=utils/debian-archive.bash
. utils/debian-archive.bash
utils/install-packages.sh build quickstart test debian
utils/build.sh all

rm -rf build/debian
mkdir build/debian
cd build/debian
cmake --install .. --prefix "$PWD/prefix" >/dev/null
export PATH=$PWD/prefix/bin:$PATH PERL5LIB=$PWD/prefix/share/perl5
libraries=usr/lib/$(dpkg-architecture -q DEB_HOST_MULTIARCH)
use_archive deb-src bookworm

fail() {
  echo "error: $*" >&2
  exit 1
}

train_jq() {
  cat <<'END'
jq -nc 'range(60000) | {id: ., name: "user \(. % 977)", tags: [range(. % 7)]}' |
  jq -s 'group_by(.name) | map({(.[0].name): map(.tags | length) | add}) | add' \
    >/dev/null
END
}

train_mawk() {
  cat <<'END'
mawk 'BEGIN { for (i = 0; i < 2000000; i++) printf "%d user%d\n", i, i % 977 }' |
  mawk '$2 ~ /[1-7]$/ { sub(/user/, "", $2); sum[$2] += $1 } END { print sum[1] }'
END
}

# These run in the source directory, with the packaged files on the paths.
test_jq() {
  for tests in jq onig; do
    valgrind -q --error-exitcode=1 \
      jq -L tests/modules --run-tests "tests/$tests.test" || return
  done
}

test_mawk() { AUTOPKGTEST_TMP=$PWD sh -e debian/tests/mawktest; }

# Builds the source directory, and leaves the packages, their files and
# lintian's tags in the directory $1.
build() {
  mkdir "$1"
  # -d, because the add-on comes from a prefix, and not from a package.
  (cd source && dpkg-buildpackage -b -d --no-sign) >"$1/log" 2>&1 ||
    fail "the build failed; see $PWD/$1/log"
  mv ./*.deb ./*.buildinfo ./*.changes "$1"
  for deb in "$1"/*.deb; do dpkg-deb -x "$deb" "$1/root"; done
  lintian --allow-root --display-info --fail-on none "$1"/*.changes |
    cut -d ' ' -f 1-3 | sort -u >"$1/tags"
}

# The first argument is text for the front of Build-Depends.
unpack() {
  rm -rf source
  dpkg-source -x ./*.dsc source >/dev/null 2>&1
  sed -i "s/^Build-Depends:/&$1/" source/debian/control
}

as_packaged() {
  PATH=$root/usr/bin:$PATH LD_LIBRARY_PATH=$root/$libraries "$@"
}

expect() { grep -Eq "$2" "$1" || fail "$PWD/$1 lacks '$2'"; }

# check PACKAGE FILE FUNCTION ARGUMENT...: FUNCTION is hot in FILE, and the
# package's program reaches it with these arguments.
check() (
  package=$1 file=$2 function=$3 root=$PWD/$1/trained/root
  mkdir "$package"
  cd "$package"
  apt-get "${apt[@]}" source --download-only "$package"
  unpack ''
  build plain

  unpack ' dh-sequence-zbrs,'
  "train_$package" >source/debian/zbrs-train
  build trained
  mv source/debian/.debhelper/zbrs-profiles .
  new_tags=$(comm -13 plain/tags trained/tags)
  [[ -z $new_tags ]] || fail "lintian has new tags: $new_tags"
  (cd source && as_packaged "test_$package") >trained/tests 2>&1 ||
    fail "the packaged files fail their tests; see $PWD/trained/tests"

  readelf -SW "$root/$file" >trained/sections
  as_packaged gdb -batch -iex "set debug-file-directory $root/usr/lib/debug" \
    -ex 'set breakpoint pending on' -ex "break $function" -ex run -ex backtrace \
    -ex "info symbol \$pc" --args "$package" "${@:4}" >trained/gdb 2>&1
  # llvm-bolt renames the old code's section, so .text holds only moved code.
  expect trained/sections '\.bolt\.org\.text'
  expect trained/gdb "^$function .*in section \.text( |$)"
  expect trained/gdb "^#0 +$function .* at .*\.c:[0-9]+"
  expect trained/gdb ' in main .* at .*\.c:[0-9]+'

  unpack ' dh-sequence-zbrs,'
  cp -r zbrs-profiles source/debian
  build again
  for built in trained/*.deb; do cmp "$built" "again/${built#*/}"; done
  echo "$package: passed; $file grew from $(stat -Lc %s "plain/root/$file")" \
    "to $(stat -Lc %s "$root/$file") bytes"
)

check jq "$libraries/libjq.so.1" jq_next -n 1
check mawk usr/bin/mawk execute 'BEGIN { print 1 }'
