# shellcheck shell=bash
# Builds, starts and awaits a service and its recorder, for a test's script.
set -euo pipefail
inputs=$(dirname "${BASH_SOURCE[0]}")
unit=zbrs-test-$$-$RANDOM
group=${CGROUPS:-}/$unit.slice/$unit.service

# build RELEASE writes rRELEASE/server.
build() {
  mkdir -p "r$1"
  gcc -O2 -DRELEASE="$1" -Wl,--emit-relocs,--build-id "$inputs/server.c" \
    -o "r$1/server"
}

await() {
  for _ in {1..2400}; do
    "$@" && return
    sleep .05
  done
  echo "timed out: $*"
  return 1
}

# metric DIRECTORY NAME
metric() {
  awk -v name="zbrs_record_$2{" 'index($0, name) == 1 {print $NF}' \
    "$1/status.prom" 2>/dev/null
}

reaches() {
  kill -0 "${recorder:?}" || exit
  (($(metric "$1" "$2") + 0 >= $3))
}

# await_more DIRECTORY NAME N waits until a metric has risen by N.
await_more() { await reaches "$1" "$2" $(($(metric "$1" "$2") + $3)); }

# start_service COMMAND... makes the cgroup, as systemd does at each start.
start_service() {
  mkdir -p "$group"
  sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"' "$group" "$@" &
  service=$!
  await grep -qx $service "$group/cgroup.procs"
}

is_removed() {
  xargs -r kill -KILL <"$group/cgroup.procs" 2>/dev/null
  rmdir "$group" 2>/dev/null
}

stop_service() {
  await is_removed
  wait "$service" 2>/dev/null || true
}

clean_up() {
  jobs -p | xargs -r kill -KILL 2>/dev/null || true
  [[ ! -d $group ]] || stop_service
  [[ ! -d ${group%/*} ]] || rmdir "${group%/*}"
}
trap clean_up EXIT
