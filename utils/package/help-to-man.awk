# Turns the text of --help into roff. The text is a paragraph of usage, then
# prose, then titled sections of examples or flags. A flag is written as Boost
# does, "-o [ --output ] FILE", or as Python's argparse does.

function escape(text,    result, i, letter) {
  for (i = 1; i <= length(text); i++) {
    letter = substr(text, i, 1)
    result = result (letter in escapes ? escapes[letter] : letter)
  }
  sub(/ +$/, "", result)
  return (result ~ /^\./ ? "\\&" : "") result
}

function emit(line) { body = body line "\n" }

function enter(next_state) {
  if (state == "literal")
    emit(".fi\n.RE")
  state = next_state
}

# A title's level depends on whether flags follow it.
function emit_title(has_flags) {
  if (has_flags && !seen_flags++)
    emit(".SH OPTIONS")
  if (title != "")
    emit(seen_flags ? ".SS " escape(title) : ".SH " escape(toupper(title)))
  title = ""
}

function emit_flag(line,    names, value) {
  while (match(line, /^(--?[A-Za-z0-9][-A-Za-z0-9_]*|\[ --[^ ]+ \])/)) {
    name = substr(line, 1, RLENGTH)
    line = substr(line, RLENGTH + 1)
    gsub(/[][ ]/, "", name)
    names = names (names == "" ? "" : ", ") "\\fB" escape(name) "\\fR"
    if (match(line, /^ [A-Z{][^ ]*/)) {
      value = substr(line, 2, RLENGTH - 1)
      line = substr(line, RLENGTH + 1)
      sub(/,$/, "", value)
    }
    sub(/^,? /, "", line)
  }
  emit(".TP\n" names (value == "" ? "" : " \\fI" escape(value) "\\fR"))
  sub(/^ +/, "", line)
  if (line != "")
    emit(escape(line))
}

BEGIN {
  escapes["\\"] = "\\e"
  escapes["-"] = "\\-"
  escapes["'"] = "\\(aq"
  escapes["\""] = "\\(dq"
  escapes["`"] = "\\(ga"
  escapes["~"] = "\\(ti"
  state = "usage"
}

/^ *$/ { enter(""); next }

state == "usage" {
  synopsis = synopsis escape(substr($0, length("Usage: ") + 1)) "\n"
  next
}

state == "" && /^[^ ].*:$/ && prose != "" {
  title = substr($0, 1, length($0) - 1)
  enter("titled")
  next
}

state != "literal" && /^  --?[A-Za-z0-9]/ {
  enter("flag")
  emit_title(1)
  emit_flag(substr($0, 3))
  next
}

state == "flag" && /^ / { sub(/^ +/, ""); emit(escape($0)); next }

/^  / {
  emit_title(0)
  if (state != "literal")
    emit(".PP\n.RS 2\n.nf")
  state = "literal"
  emit(escape(substr($0, 3)))
  next
}

{
  was_prose = state == "prose"
  enter("prose")
  emit_title(0)
  if (!was_prose && prose != "")
    emit(".PP")
  emit(escape($0))
  prose = prose $0 " "
}

END {
  enter("")
  if (prose == "" || !seen_flags) {
    print "error: " tool " --help lacks a description or flags" | "cat >&2"
    exit 1
  }
  sub(/\. .*/, "", prose)
  print ".TH " escape(toupper(tool)) " 1 \"\" \"zbrs " version "\""
  print ".nh\n.ad l\n.SH NAME"
  print escape(tool " - " tolower(substr(prose, 1, 1)) substr(prose, 2))
  printf ".SH SYNOPSIS\n.nf\n%s.fi\n.SH DESCRIPTION\n%s", synopsis, body
  print ".SH SEE ALSO"
  count = split(related, others, " ")
  for (i = 1; i <= count; i++)
    if (others[i] != tool)
      print ".BR " escape(others[i]) " (1),"
  print "and the manual in \\fIshare/doc/zbrs\\fR under the install prefix."
}
