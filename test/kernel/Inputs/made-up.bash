# shellcheck shell=bash
# Builds a small kernel and its module in build/. The same objects run as a
# program, whose branches are moved to kernel addresses. So the program's profile
# is the right one for the kernel.
set -euo pipefail
inputs=$(dirname "${BASH_SOURCE[0]}")

build_kernel() {
  mkdir -p build/fs
  clang -O2 -fPIE -fvisibility=hidden -fdirect-access-external-data \
    -gline-tables-only -fdebug-info-for-profiling -fbasic-block-address-map \
    -fno-asynchronous-unwind-tables -fno-unroll-loops "$@" -c "$inputs"/{core,module}.c
  clang -O2 -fvisibility=hidden -fno-asynchronous-unwind-tables -c -x c - -o start.o <<<'
    extern void (*volatile Hook)(unsigned), handle(unsigned), serve(void);
    void _start(void) { Hook = handle; serve(); asm("syscall" :: "a"(60), "D"(0)); }'
  ld.lld --build-id core.o -e serve -Ttext=0xffffffff81000000 -o build/vmlinux
  ld.lld --build-id -r module.o -o build/fs/made-up.ko
  echo 'SECTIONS {
    .note 0x80000000 : { *(.note.* .modinfo) }
    .text 0x81000000 : AT(0x81000000) { core.o(.text*) }
    .module 0x82000000 : AT(0x82000000) { module.o(.text .exit.text .text.*) }
    .start 0x83000000 : AT(0x83000000) { *(.text .init.text) }
    .data 0x84000000 : AT(0x84000000) { *(.data .got .bss .gnu.*) } }' >layout
  ld.lld --build-id -T layout core.o module.o start.o -o program
  for name in program again; do
    zbrs-record --every-branch --depth=16 -o $name.data ./program 2>/dev/null
  done
}

# boot KERNEL MODULE gives the double a kernel at those addresses, which are the
# upper ten hexadecimal digits.
boot() {
  local root=sysroot-milan notes=sysroot-milan/sys/module/made_up/notes
  on-machine milan zbrs-record --dry-run >/dev/null
  printf '%s\n' "${1}000000 T _text" "${1}100000 T _etext" >$root/proc/kallsyms
  echo "made_up 16384 0 - Live 0x${2}000000" >$root/proc/modules
  mkdir -p $root/sys/kernel $notes
  copy_note build/vmlinux $root/sys/kernel/notes
  copy_note build/fs/made-up.ko $notes/.note.gnu.build-id
  perf script -i program.data -F ip,brstack |
    sed -E "s,/[-/0-9A-Z]*( |$), ,g; s,/, ,g; s,0x,,g; s,^,stack ,
      s, 81(.{6}), $1\1,g; s, 82(.{6}), $2\1,g; s, 83(.{6}), ffffffffd0\1,g" >feed
}

copy_note() { llvm-objcopy --dump-section ".note.gnu.build-id=$2" "$1" /dev/null; }

# On a whole CPU, the double gives each stack twice.
record() { on-machine milan --feed=feed zbrs-record --kernel "$@"; }

# as_text FILE... prints the sample profile, less the two calls from one file to
# the other. In the kernel's profile those have no targets.
as_text() {
  zbrs-convert "$@" --profile-format=llvm-sample-text -o - 2>log |
    sed -e '/^handle/,/^ 2:/{/^ 2:/d}' -e '/^serve/,/^ 3:/{/^ 3:/d}'
}
