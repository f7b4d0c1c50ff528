#!/bin/sh
# Starts the Python modules that follow this script as a zip archive, with a
# Python that has Dask if there is one.

# zbrs-fleet runs the other tools, which lie beside it.
PATH=$PATH:$(dirname "$(readlink -f "$0")")
for wanted in distributed zipimport; do
  for python in /usr/bin/python3 python3; do
    if "$python" -c 'import importlib.util as util, sys
sys.exit(sys.version_info < (3, 9) or not util.find_spec(sys.argv[1]))' \
      "$wanted" 2>/dev/null; then
      exec "$python" "$0" "$@"
    fi
  done
done
echo "zbrs-fleet: error: found no python3 of version 3.9 or later" >&2
echo "zbrs-fleet: note: install it, with the packages python3-distributed" \
  "and python3-cryptography; the other tools need no Python" >&2
exit 1
