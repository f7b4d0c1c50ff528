#!/bin/bash
# Takes a server through three releases under one recorder. Each runs stripped
# and optimised, and is built from the profile of those before it.
#   releases.sh host|container FLAG...
# The flags are the recorder's. It has only the capabilities of its unit.
# shellcheck source=test/continuous/Inputs/service.bash
. "$(dirname "$0")/service.bash"
place=$1
shift

# ship RELEASE ARGUMENT... optimises a release, keeps it, and installs it.
ship() {
  build "$1"
  zbrs-optimize "r$1/server" -o "week/releases/$1" "${@:2}" 2>"r$1/log" ||
    { cat "r$1/log" && false; }
  strip "week/releases/$1" -o bin/new
  mv bin/new bin/server
}

# Outside the container, neither its pids nor its path /mnt/server exist.
start() {
  if [[ $place == host ]]; then
    start_service "$PWD/bin/server"
    return
  fi
  mkdir -p empty
  start_service unshare --mount --pid --fork --mount-proc sh -ec '
    mount -t tmpfs tmpfs empty
    mount -t overlay -o lowerdir=bin:empty overlay /mnt
    exec setpriv --reuid=65534 --regid=65534 --clear-groups /mnt/server'
}

mkdir -p week/releases bin
ship 1 --runs=auto -- r1/server 2
capabilities=$(sed -n 's/^CapabilityBoundingSet=//p' \
  "$inputs/../../../utils/package/zbrs-record@.service.in")
capabilities=${capabilities//CAP_/,+}
setpriv --bounding-set="-all$(tr -d ' ' <<<"${capabilities,,}")" \
  zbrs-record --cgroup "$unit" --output-dir week --interval=1s "$@" 2>log &
recorder=$!
await grep -qs "waiting for the cgroup" log
start
await_more week writes_total 2

ship 2 --profile week
if [[ $place == host ]]; then
  kill -HUP "$service"
else
  stop_service
  start
fi
await_more week writes_total 3

ship 3 --profile week
stop_service
await grep -q 'target_present.* 0$' week/status.prom
start
await_more week writes_total 2
stop_service
kill $recorder
wait $recorder
if grep warning: log; then exit 1; fi

build 4
zbrs-optimize r4/server --profile week --since=1h --save-profile saved.fdata \
  --verify --verify-runs=2 -- r4/server 1 2>r4/log
cat r4/log
for release in 1 2 3; do
  id=$(readelf -n "week/releases/$release" | awk '/Build ID/ {print $3}')
  grep -E "[1-9][0-9.]+% of the counts are from .*build id $id" r4/log
done
# Each request calls parse once, whatever the release. Only the third has
# audit, with one and a half edges a call.
parses=$(count-calls saved.fdata parse/1 | cut -d' ' -f2)
responses=$(count-calls saved.fdata respond/1 | cut -d' ' -f2)
audits=$(awk '$2 == "audit/1" {sum += $8} END {print sum + 0}' saved.fdata)
((parses < 2 * responses && responses < 2 * parses))
((audits > 0 && audits < parses))
