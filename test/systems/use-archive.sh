#!/bin/bash
# Uses the archive as an ordinary user, on a system that has nothing else.
# utils/test-systems.sh puts it and a program beside this script.
set -euxo pipefail
files=$(dirname "$0")
cd "$(mktemp -d)"
export HOME=$PWD
mkdir 'my tools' links
tar -xf "$files/zbrs.tar" -C 'my tools' --strip-components=1
cp "$files/app" .
test "$(ls 'my tools/bin')" = "$(cd 'my tools/bin' && ls -d dh_zbrs zbrs-*)"

# An llvm-bolt on PATH must not be used.
printf '#!/bin/sh\necho LLVM version 22\n' >links/llvm-bolt
chmod +x links/llvm-bolt
ln -s "$PWD/my tools/bin"/* links
PATH=$PWD/links:$PATH

zbrs-optimize app --verify --verify-runs 2 --html app.html -- ./app 20000
zbrs-optimize app -o counted --source=instrument -- ./app 2000
zbrs-compare app counted --verify-runs 2 -- ./app 2000
zbrs-record -z -o perf.data -- ./app.bolt 20000
zbrs-convert app.bolt -p perf.data -o app.fdata -w app.yaml
zbrs-record --self-test
zbrs-merge app.fdata app.fdata -o sum.fdata
zbrs-report app -p sum.fdata --top 3

# The workload gets the user's environment, and no file of zbrs's.
export LD_LIBRARY_PATH=/nowhere LD_PRELOAD=libtinfo.so.6
look='env; ls /proc/self/fd; grep -o "/.*" /proc/self/maps | sort -u'
bash -c "$look" >plain
zbrs-record -o look.data -- bash -c "$look" >recorded
diff plain recorded
grep libtinfo recorded
# shellcheck disable=SC2016
zbrs-record -o look.data -- sh -c 'grep -x zbrs-record /proc/$PPID/comm'

zbrs-fleet --help 2>log && exit 1
grep 'found no python3' log
