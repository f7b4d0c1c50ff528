# shellcheck shell=bash
# Starts Dask for a test, which is in a network namespace of its own.

PATH=$PATH:/usr/sbin:/sbin
ip link set lo up
export TMPDIR=$PWD HOME=$PWD
scheduler=tcp://127.0.0.1:8786
security=()

start_scheduler() {
  dask scheduler --host "$scheduler" --no-dashboard \
    --dashboard-address 127.0.0.1:0 "${security[@]}" &>scheduler.log &
}

# A worker runs in the directory of its name, and looks for tools there first.
start_worker() {
  mkdir -p "$1"
  (cd "$1" && PATH=$PWD:$PATH exec dask worker "$scheduler" --name "$1" \
    --host 127.0.0.1 --nthreads 1 --no-nanny --no-dashboard \
    --dashboard-address 127.0.0.1:0 "${security[@]}") &>"$1.log" &
}

await_workers() {
  for name in "$@"; do
    timeout 120 sh -c "until grep -qs 'Registered to' $name.log; do sleep .1; done"
  done
}

# make_recordings N writes 1.data to N.data; K.data has K calls of "leaf".
make_recordings() {
  for k in $(seq "$1"); do
    printf 'load labelled\nsample x%s latch>head head>leaf\n' "$k" |
      make-perf-data "$k.data"
  done
}

# same_as PROFILE RECORDING... compares with what one machine makes of them.
same_as() {
  local inputs=("${@:2}")
  zbrs-convert app "${inputs[@]/#/--perfdata=}" -o - 2>/dev/null | cmp - "$1"
}

# fails STATUS COMMAND...
fails() {
  local status=0
  "${@:2}" 2>&1 || status=$?
  ((status == $1))
}
