//===- SignalHook.cpp - Writes the counters when a signal kills -----------===//

#include "SignalHook.h"

#include "zbrs/Elf/ElfTables.h"

// The hook is position-independent code that is copied into the output, and
// begins with a HookHeader. .Laction is a kernel struct sigaction (handler,
// flags, restorer, mask), and .Learlier holds the previous action of each
// signal.
asm(R"(
    .pushsection .rodata; .balign 16
  ZbrsHookBegin:
  .Lheader: .skip 16)"
#ifdef __x86_64__
    R"(
    push %rax; push %rdx; push %rsi; push %rdi
    lea .Lhandler(%rip), %rax; mov %rax, .Laction(%rip)
    lea .Lrestorer(%rip), %rax; mov %rax, .Laction+16(%rip)
    orl $0x04000000, .Laction+8(%rip)          # SA_RESTORER
    lea .Laction(%rip), %rsi
    mov $2, %edi; lea .Learlier+2*32(%rip), %rdx; call .Lsigaction
    mov $15, %edi; lea .Learlier+15*32(%rip), %rdx; call .Lsigaction
    pop %rdi; pop %rsi; pop %rdx; pop %rax
    lea .Lheader(%rip), %r11; add .Lheader(%rip), %r11; jmp *%r11
  .Lhandler:
    push %rdi
    lea .Lheader(%rip), %rax; add .Lheader+8(%rip), %rax; call *%rax
    pop %rdi
    imul $32, %edi, %eax; lea .Learlier(%rip), %rsi; add %rax, %rsi
    xor %edx, %edx; call .Lsigaction
    mov %edi, %esi; mov $39, %eax; syscall     # getpid
    mov %eax, %edi; mov $62, %eax; syscall     # kill
    ret
  .Lsigaction:
    mov $8, %r10d; mov $13, %eax; syscall; ret
  .Lrestorer:
    mov $15, %eax; syscall                     # rt_sigreturn
  )"
#else
    R"(
    stp x0, x1, [sp, -32]!; stp x2, x30, [sp, 16]
    adr x1, .Laction; adr x0, .Lhandler; str x0, [x1]
    mov x0, 2; adr x2, .Learlier+2*32; bl .Lsigaction
    mov x0, 15; adr x2, .Learlier+15*32; bl .Lsigaction
    ldp x2, x30, [sp, 16]; ldp x0, x1, [sp], 32
    adr x16, .Lheader; ldr x17, [x16]; add x16, x16, x17; br x16
  .Lhandler:
    stp x19, x30, [sp, -16]!; mov w19, w0
    adr x16, .Lheader; ldr x17, [x16, 8]; add x16, x16, x17; blr x16
    mov x0, x19; adr x1, .Learlier; add x1, x1, x19, lsl 5
    mov x2, 0; bl .Lsigaction
    mov x8, 172; svc 0                         // getpid
    mov x1, x19; mov x8, 129; svc 0            // kill
    ldp x19, x30, [sp], 16; ret
  .Lsigaction:
    mov x3, 8; mov x8, 134; svc 0; ret
  )"
#endif
    R"(
    .balign 8
  .Laction: .quad 0, 0x10000000, 0, -1         /* SA_RESTART */
  .Learlier: .skip 16*32
  ZbrsHookEnd:
    .popsection)");
extern "C" [[gnu::visibility("hidden")]] const char ZbrsHookBegin[],
    ZbrsHookEnd[];

using namespace llvm::ELF;

namespace zbrs {

namespace {
/// The addresses that the hook calls, as offsets from the header itself.
struct HookHeader {
  uint64_t Start;
  uint64_t Finish;
};
} // namespace

Expected<std::optional<LinkAddress>>
addSignalHook(ElfImage &Image, LinkAddress Start, LinkAddress Finish) {
#ifdef __x86_64__
  constexpr Architecture Host = Architecture::X86;
#else
  constexpr Architecture Host = Architecture::AArch64;
#endif
  constexpr uint64_t LargestPage = 64 << 10;
  Elf64::PhdrRange Headers = Image.file().tables().Segments;
  const Elf64::Phdr *Note = Image.file().tables().findSegment(PT_NOTE);
  if (Image.file().architecture() != Host || !Note)
    return std::nullopt;

  uint64_t Address = 0;
  for (const Elf64::Phdr &Each : Headers)
    Address = std::max(Address,
                       llvm::alignTo(Each.p_vaddr + Each.p_memsz, LargestPage));
  uint64_t Offset = llvm::alignTo(Image.contents().size(), LargestPage);
  std::string Hook(ZbrsHookBegin,
                   uintptr_t(ZbrsHookEnd) - uintptr_t(ZbrsHookBegin));
  HookHeader Header{raw(Start) - Address, raw(Finish) - Address};
  std::memcpy(Hook.data(), &Header, sizeof(Header));

  // Reuse the PT_NOTE header, and move it last to keep the PT_LOADs sorted.
  Elf64::Phdr *Last = Image.edit(&Headers.back());
  std::rotate(Image.edit(Note), Image.edit(Note) + 1, Last + 1);
  Last->p_type = PT_LOAD;
  Last->p_flags = PF_R | PF_W | PF_X;
  Last->p_offset = Offset;
  Last->p_vaddr = Address;
  Last->p_paddr = Address;
  Last->p_filesz = Hook.size();
  Last->p_memsz = Hook.size();
  Last->p_align = LargestPage;
  ByteBuffer Contents = Image.contents();
  Contents.resize(Offset);
  Contents += Hook;
  if (Error Err = ElfImage::adopt(std::move(Contents), Image.file().path())
                      .moveInto(Image))
    return Err;
  return LinkAddress(Address + sizeof(Header));
}

} // namespace zbrs
