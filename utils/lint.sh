#!/bin/bash
# Checks the format and lint of every source file.
#
# clang-tidy reads each module as one file. Some of its checks see only the main
# file, so it also reads by itself each file that differs from the commit given
# as the argument, or else from HEAD.
set -euo pipefail
cd "$(dirname "$0")/.."

utils/install-packages.sh build test lint

files() { git ls-files --cached --others --exclude-standard -- "$@"; }
scripts() { git grep --untracked -lE "^#!.*\\b$1" -- "${@:2}" || true; }
tidy() { xargs -P "$(nproc)" -I FILE clang-tidy-22 --quiet FILE "$@"; }

utils/check-layers.py
files '*.h' '*.c' '*.cpp' | xargs clang-format-22 --dry-run -Werror
{ files '*.bash' && scripts '(ba)?sh$' ':!*.test' ':!*.md'; } | xargs shellcheck
{ files '*.py' && scripts python3 ':!*.py' ':!*.test'; } | xargs /usr/bin/flake8
files '*/lit.local.cfg' | xargs /usr/bin/flake8 --builtins=config,lit_config
{ files '*.py' ':!test' && scripts python3 ':!*.py' ':!test'; } |
  xargs /usr/bin/mypy --strict --ignore-missing-imports --scripts-are-modules

configure() { cmake -S . -G Ninja --log-level=WARNING -DZBRS_BUILD_TESTS=ON "$@"; }
configure -B build/lint-unity -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0
# clang-tidy looks for its configuration above the file that CMake has made.
cp test/unit/.clang-tidy build/lint-unity/test
sed -n 's/^ *"file": "\(.*\.c\(xx\|pp\)\)".*/\1/p' build/lint-unity/compile_commands.json |
  sort -u | tidy -p build/lint-unity --checks=-bugprone-suspicious-include
configure -B build/lint
{
  git diff --name-only --diff-filter=d "${1:-HEAD}" -- '*.cpp' ':!*/Inputs/*'
  git ls-files --others --exclude-standard -- '*.cpp' ':!*/Inputs/*'
} | tidy -p build/lint
# The programs that tests compile have no entry among the compile commands.
files '*/Inputs/*.cpp' |
  tidy -- -std=c++20 -isystem /usr/lib/llvm-22/include
echo "Lint passed."
