# shellcheck shell=bash
# Installs zbrs, moves the prefix, and enters a project with the example's
# sources. Both paths hold a space. Only the installed tools are on the PATH.
set -euo pipefail

cmake --install "$ZBRS_BUILD" --prefix "$PWD/first" >/dev/null
mv first 'moved prefix'
PATH="$PWD/moved prefix/bin:/usr/bin:/bin"

inputs=$ZBRS_SOURCE/test/build-step/Inputs
mkdir 'my project'
cd 'my project'
cp "$inputs/steps.c" "$inputs/driver.c" .
cat steps.c driver.c >app.c
echo 200000 >train.txt

# Prints the first block in language $3 under the heading $2 of the page $1.
recipe() {
  awk -v heading="$2" -v fence='```'"$3" '
    inside && /^```/ { exit }
    inside { print }
    sub(/^#+ /, "") { found = $0 == heading }
    found && $0 == fence { inside = 1 }
    END { exit !inside }' "$ZBRS_SOURCE/docs/$1.md"
}

# Runs a build, and says whether it wrote the file $2.
report() {
  local before
  before=$(stat -c %y "$2" 2>&1) || true
  "${@:3}" >log 2>&1 || { cat log && return 1; }
  if [[ $(stat -c %y "$2") == "$before" ]]; then
    echo "$1: kept"
  else
    echo "$1: written"
  fi
}

# BOLT has moved the function that the profile says is hot.
is_optimised() {
  objdump -t "$1" >symbols
  grep -E ' F \.text\s.* countSteps$' symbols
  grep -q 'bolt\.org\.text' symbols
}
