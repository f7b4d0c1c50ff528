#!/bin/bash
# profile-calls.sh SOURCE RECORDER...
# What must hold for any sampled profile of ./app, built from Inputs/calls.c.
set -euxo pipefail

"${@:2}" -- ./app long 2>&1 | tee log
grep "source: $1" log
perf script -i perf.data -F brstack >stacks
grep -q 0x stacks
zbrs-convert app -p perf.data -o app.fdata
bolt-accepts app app.fdata | grep -E '^profiled: ([3-9]|[1-9][0-9])$'

# The true ratio is 3; the bounds leave room for the bias of sampling.
inner=$(count-calls app.fdata inner | cut -d' ' -f2)
outer=$(count-calls app.fdata outer | cut -d' ' -f2)
((outer > 0 && inner > 2 * outer && inner < 5 * outer))
