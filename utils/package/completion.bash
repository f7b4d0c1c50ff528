# shellcheck shell=bash
# Completes the zbrs tool that this file is named after, from its --help.

_zbrs() {
  local tool=${1/#\~\//$HOME/} word=$2 previous=$3 line name index
  local short='(-[[:alnum:]])( [A-Z][^ ]*)?(,| \[) '
  local pattern="^  ($short)?(--[[:alnum:]-]+)( \])?( ([A-Z{][^ ]*))?"
  local -a flags=()
  local -A takes=()
  COMPREPLY=()

  # What follows "--" is another program's.
  for ((index = 1; index < COMP_CWORD; index++)); do
    [[ ${COMP_WORDS[index]} == -- ]] || continue
    if declare -F _command_offset >/dev/null; then
      _command_offset $((index + 1))
    elif ((COMP_CWORD == index + 1)) && [[ $word != */* ]]; then
      mapfile -t COMPREPLY < <(compgen -c -- "$word")
    fi
    return 0
  done

  while IFS= read -r line; do
    [[ $line =~ $pattern ]] || continue
    flags+=("${BASH_REMATCH[5]}")
    for name in "${BASH_REMATCH[2]}" "${BASH_REMATCH[5]}"; do
      takes[flag$name]=${name:+${BASH_REMATCH[8]}}
    done
  done < <("$tool" --help 2>/dev/null)

  # Bash makes three words of "--flag=value".
  [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
  case ${takes[flag$previous]-} in
  '')
    [[ $word != -* ]] ||
      mapfile -t COMPREPLY < <(compgen -W "${flags[*]}" -- "$word")
    ;;
  DIR) compopt +o default -o dirnames 2>/dev/null ;;
  N | NAME | TIME | SIZE | PERCENT | LIST | EVENT | CPUS | *,*)
    compopt +o default 2>/dev/null
    ;;
  esac
  return 0
}

# With no match, bash offers file names.
complete -o default -F _zbrs "${BASH_SOURCE[0]##*/}"
