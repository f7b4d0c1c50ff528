#!/bin/sh
# Links a target of zbrs_optimize(): link.sh MARK COMMAND...
# COMMAND has --emit-relocs, which not every linker takes beside every other flag,
# and a link that works without it must still work. If COMMAND asks for a
# stripped file, the file MARK is made, and the install strips.
set -eu

mark=$1
shift

# Runs the command that follows, less the linker's flags that match $1.
without() {
  pattern=$1 held=
  shift
  for word; do
    shift
    case $word in
    -Xlinker)
      held=$word
      continue
      ;;
    -Wl,*)
      word=$(printf '%s,\n' "$word" |
        sed -E -e :again -e "s/,($pattern),/,/" -e 't again' -e 's/,$//')
      [ "$word" != -Wl ] || continue
      ;;
    -s | -strip-* | --strip-* | --emit-*)
      if printf '%s\n' "$word" | grep -qxE -e "$pattern"; then
        held=
        continue
      fi
      ;;
    esac
    set -- "$@" ${held:+"$held"} "$word"
    held=
  done
  "$@"
}

strips='-s|--?strip-all'
rm -f "$mark"
if printf ',%s,\n' "$@" | grep -qE -e ",($strips),"; then
  : >"$mark"
fi

# Shows the linker's messages only if the link succeeds.
attempt() {
  messages=$(without "$strips" "$@" 2>&1) || return
  [ -z "$messages" ] || printf '%s\n' "$messages" >&2
}

attempt "$@" && exit
# gold fails on --emit-relocs with --gc-sections or --icf.
attempt "$@" -fuse-ld=bfd && exit
attempt "$@" -Wl,--no-gc-sections,--icf=none && exit
# An error here is the project's own. Otherwise only the step will fail.
without --emit-relocs "$@"
