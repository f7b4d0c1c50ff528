#!/bin/bash
# Holds the perfscript format against BOLT 23, the first that reads it. Only
# Debian sid has that, so it is unpacked in the build directory, with its own C
# library. This is no part of CI. Arguments go to lit.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=utils/debian-archive.bash
. utils/debian-archive.bash
utils/install-packages.sh build quickstart test
utils/build.sh -DZBRS_BUILD_TESTS=ON zbrs-tools

mkdir -p build/bolt23
cd build/bolt23
if [[ ! -x perf2bolt-23 ]]; then
  use_archive deb sid
  apt-get "${apt[@]}" download bolt-23 libc6 libgcc-s1 libstdc++6 libz3-4 \
    libzstd1 zlib1g
  for package in *.deb; do dpkg-deb -x "$package" root; done
  libraries=$PWD/root/usr/lib/x86_64-linux-gnu
  cat >perf2bolt-23 <<END
#!/bin/bash
exec ${libraries@Q}/ld-linux-x86-64.so.2 --library-path ${libraries@Q} \\
  ${PWD@Q}/root/usr/lib/llvm-23/bin/perf2bolt "\$@"
END
  chmod +x perf2bolt-23
fi
PATH=$PWD:$PATH /usr/lib/llvm-22/bin/lit -v -Dbolt-23 "$@" \
  ../test/inputs/perfscript-bolt.test
