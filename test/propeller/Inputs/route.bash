# shellcheck shell=bash
# The steps of Propeller, for a test's script.
set -euo pipefail

# shellcheck disable=SC2034 # The tests use both.
mapped=(-O2 -ffunction-sections -fuse-ld=lld -fbasic-block-address-map
  '-Wl,--lto-basic-block-address-map')
# shellcheck disable=SC2034
ordered=(-O2 -ffunction-sections -fuse-ld=lld
  -fbasic-block-sections=list=p_cc_profile.txt
  '-Wl,--lto-basic-block-sections=p_cc_profile.txt'
  '-Wl,--symbol-ordering-file=p_ld_profile.txt,--no-warn-symbol-ordering')

# trace PROGRAM [BINARY]... writes the profiles from every branch of a run.
trace() {
  zbrs-record --every-branch --skip-loader "./$1" >expected 2>/dev/null
  zbrs-convert "$@" --profile-format=propeller -o p
}

# taken PROGRAM FUNCTION counts the taken jumps that start in that function.
taken() {
  zbrs-record --every-branch --skip-loader -o taken.data "./$1" 2>/dev/null >actual
  cmp expected actual
  perf script -i taken.data -F brstacksym | tr ' ' '\n' |
    grep -cE "^$2[^/]*/$2" || true
}
