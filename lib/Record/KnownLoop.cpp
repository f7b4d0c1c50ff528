//===- KnownLoop.cpp - A loop whose branches are known --------------------===//
//
// Each round takes a branch of each kind. Between them, multiplications slow it
// to the pace of a real program, so that it is not throttled where that is not.
//
//===----------------------------------------------------------------------===//

#include "KnownLoop.h"

#include "zbrs/Record/SelfTest.h"

#include <array>

asm(R"(
  .pushsection .text
  .p2align 6
  .type zbrsKnownLoop, @function
zbrsKnownLoop:
)"
#ifdef __x86_64__
    R"(
  .macro zbrs_work
  .rept 3
  imul %rax, %rax
  .endr
  .endm
  lea .Lzbrs_to3(%rip), %rsi
.Lzbrs_to5:       zbrs_work
.Lzbrs_compare0:  cmp $-1, %rdi
.Lzbrs_from0:     jne .Lzbrs_to0
.Lzbrs_trap:      ud2
.Lzbrs_to1:       zbrs_work
.Lzbrs_from2:     ret
.Lzbrs_to0:       zbrs_work
.Lzbrs_compare6:  test %rdi, %rdi
.Lzbrs_from6:     jz .Lzbrs_trap
.Lzbrs_from1:     call .Lzbrs_to1
.Lzbrs_to2:       zbrs_work
.Lzbrs_from3:     notrack jmp *%rsi
.Lzbrs_to4:       zbrs_work
.Lzbrs_compare5:  sub $1, %rdi
.Lzbrs_from5:     jnz .Lzbrs_to5
                  ret
.Lzbrs_to3:       zbrs_work
.Lzbrs_from4:     jmp .Lzbrs_to4
)"
#else // AArch64
    R"(
  .macro zbrs_work
  .rept 3
  mul x1, x1, x1
  .endr
  .endm
  mov x3, x30
  adr x2, .Lzbrs_to3
.Lzbrs_to5:       zbrs_work
.Lzbrs_compare0:  cmn x0, 1
.Lzbrs_from0:     b.ne .Lzbrs_to0
.Lzbrs_trap:      udf 0
.Lzbrs_to1:       zbrs_work
.Lzbrs_from2:     ret
.Lzbrs_to0:       zbrs_work
.Lzbrs_compare6:  cmp x0, 0
.Lzbrs_from6:     b.eq .Lzbrs_trap
.Lzbrs_from1:     bl .Lzbrs_to1
.Lzbrs_to2:       zbrs_work
.Lzbrs_from3:     br x2
.Lzbrs_to4:       zbrs_work
.Lzbrs_compare5:  subs x0, x0, 1
.Lzbrs_from5:     b.ne .Lzbrs_to5
                  mov x30, x3
                  ret
.Lzbrs_to3:       hint 36 // bti j
                  zbrs_work
.Lzbrs_from4:     b .Lzbrs_to4
)"
#endif
    R"(
.Lzbrs_end:
  .size zbrsKnownLoop, . - zbrsKnownLoop

  .macro zbrs_branch from, compare, to
  .irp label, \from, \compare, \to
  .long .Lzbrs_\label - zbrsKnownLoop
  .endr
  .endm
  .section .rodata
  .p2align 2
ZbrsKnownLoopSize:
  .long .Lzbrs_end - zbrsKnownLoop
ZbrsKnownBranches:
  zbrs_branch from0, compare0, to0
  zbrs_branch from1, from1, to1
  zbrs_branch from2, from2, to2
  zbrs_branch from3, from3, to3
  zbrs_branch from4, from4, to4
  zbrs_branch from5, compare5, to5
  zbrs_branch from6, compare6, trap
  .popsection
)");

#pragma GCC visibility push(hidden)
extern "C" {
void zbrsKnownLoop(uint64_t Rounds);
extern const std::array<zbrs::KnownBranch, 7> ZbrsKnownBranches;
extern const uint32_t ZbrsKnownLoopSize;
}
#pragma GCC visibility pop

namespace zbrs {

KnownLoop describeKnownLoop() {
  return {reinterpret_cast<uintptr_t>(&zbrsKnownLoop), ZbrsKnownLoopSize,
          std::span(ZbrsKnownBranches).first(ZbrsKnownBranches.size() - 1),
          ZbrsKnownBranches.back()};
}

void runSelfTestProgram() { zbrsKnownLoop(KnownLoop::Rounds); }

} // namespace zbrs
