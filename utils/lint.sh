#!/bin/bash
# Checks the format and lint of every source file. Run utils/test.sh first:
# clang-tidy needs the compile commands that it leaves in build/.
set -euo pipefail
cd "$(dirname "$0")/.."

utils/install-packages.sh lint

files() { git ls-files --cached --others --exclude-standard -- "$@"; }
scripts() { git grep --untracked -lE "^#!.*\\b$1" -- "${@:2}" || true; }
tidy() { xargs -P "$(nproc)" -I FILE clang-tidy-22 --quiet FILE "$@"; }

files '*.h' '*.c' '*.cpp' | xargs clang-format-22 --dry-run -Werror
scripts '(ba)?sh$' ':!*.test' ':!*.md' | xargs shellcheck
{ files '*.py' && scripts python3 ':!*.py' ':!*.test'; } | xargs /usr/bin/flake8
{ files '*.py' ':!test' && scripts python3 ':!*.py' ':!test'; } |
  xargs /usr/bin/mypy --strict --ignore-missing-imports --scripts-are-modules

files '*.cpp' ':!*/Inputs/*' | tidy -p build
# The programs that tests compile have no entry among the compile commands.
files '*/Inputs/*.cpp' | tidy -- -std=c++20
echo "Lint passed."
