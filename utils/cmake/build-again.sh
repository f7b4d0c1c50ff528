#!/bin/sh
# Builds a step of zbrs_optimize() in another tree than the user's:
#   build-again.sh CMAKE TREE CONFIG STEP TARGETS PROFILE LAYOUT INPUTS [RESULT COPY]...
# TARGETS are the step's binaries, with spaces between them. PROFILE is the
# compiler's, or empty. LAYOUT is the target that trains for Propeller, or empty.
# The lines of INPUTS name what no COPY may replace. A RESULT is a file or
# directory in TREE.
set -eu

cmake=$1 tree=$2 config=$3 step=$4 targets=$5 profile=$6 layout=$7 inputs=$8
shift 8

build() {
  # Make's job server does not reach this far.
  MAKEFLAGS='' "$cmake" --build "$tree" ${config:+--config "$config"} \
    --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "$@"
}

# Every source includes this header. Neither the build nor a compiler cache looks
# into a profile, but both see the name that is declared here. The arguments are
# further files that the build depends on.
write_header() {
  sum=$(cat "$names" ${profile:+"$profile"} "$@" | cksum | tr ' ' _)
  text=$(printf '#pragma GCC system_header\nextern char zbrs_profile_%s;' "$sum")
  header=$tree/zbrs-profile-$config.h
  [ "$(cat "$header" 2>/dev/null)" = "$text" ] || echo "$text" >"$header"
}

# Builds TARGETS. The arguments are as for write_header.
# shellcheck disable=SC2086 # The names of targets have no spaces.
compile() {
  write_header "$@"
  build $targets && return
  # Clang adds a hash to the name of each static function, to tell namesakes apart
  # in the profile. That breaks an alias or assembly that names the function.
  grep -q -e -funique "$names" || exit
  echo "zbrs_optimize: compiling again, with the static functions' own names"
  echo -fno-unique-internal-linkage-names >"$names"
  write_header "$@"
  build $targets || { rm "$names" && exit 1; }
}

# Prints each argument as a word of a response file.
quote() { printf '%s\n' "$@" | sed 's/[^[:alnum:]=_/.-]/\\&/g'; }

names=$tree/zbrs-names-$config
[ -e "$names" ] || echo -funique-internal-linkage-names >"$names"
copy=$tree/zbrs-profile-$config
[ -z "$profile" ] || cmp -s "$profile" "$copy" || cp -f "$profile" "$copy"
if [ -z "$layout" ]; then
  compile
else
  prefix=$tree/zbrs-layout-$config
  blocks=${prefix}_cc_profile.txt symbols=${prefix}_ld_profile.txt
  quote -fbasic-block-address-map >"$prefix.compile"
  quote -Xlinker --lto-basic-block-address-map >"$prefix.link"
  compile "$prefix.compile"
  build "$layout"
  quote "-fbasic-block-sections=list=$blocks" >"$prefix.compile"
  # Each binary has only some of the symbols.
  quote -Xlinker "--lto-basic-block-sections=$blocks" -Xlinker --no-warn-symbol-ordering \
    -Xlinker "--symbol-ordering-file=$symbols" >"$prefix.link"
  compile "$prefix.compile" "$blocks" "$symbols"
fi
build "$step"

# Calls $1 with each file of the results, and the name of its copy.
for_each_copy() {
  action=$1
  shift
  while [ $# -gt 0 ]; do
    if [ -d "$tree/$1" ]; then
      for file in "$tree/$1"/*; do "$action" "$file" "$2/${file##*/}"; done
    else
      "$action" "$tree/$1" "$2"
    fi
    shift 2
  done
}

stage() {
  while IFS= read -r input; do
    # shellcheck disable=SC3013 # dash and BusyBox have -ef.
    if [ "$input" -ef "$2" ]; then
      echo "zbrs_optimize: error: the result '$2' would overwrite the input" \
        "'$input'; give it another name" >&2
      exit 1
    fi
  done <"$inputs"
  mkdir -p "$(dirname "$2")"
  cp -P --remove-destination "$1" "$2.zbrs-new" || exit
}
discard() { rm -f "$2.zbrs-new"; }
commit() { mv -fT "$2.zbrs-new" "$2" && echo "Wrote $2"; }

# No earlier result is replaced until every new one is whole.
(for_each_copy stage "$@") || { for_each_copy discard "$@" && exit 1; }
for_each_copy commit "$@"
