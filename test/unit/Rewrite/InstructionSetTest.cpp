//===- InstructionSetTest.cpp - The table of rewrites ---------------------===//

#include "Equivalence/InstructionSet.h"
#include "Testing.h"

#include "llvm/ADT/StringExtras.h"

using namespace zbrs;

namespace {

constexpr auto OldPlace = LinkAddress(0x1000), NewPlace = LinkAddress(0x9000);

/// The two are given as the bytes in memory, in hexadecimal.
std::optional<Match> compareCode(Architecture Arch, StringRef Old,
                                 StringRef New,
                                 std::span<const Relocation> Applied = {}) {
  auto Set = InstructionSet::create(Arch);
  std::string Before = llvm::fromHex(Old), After = llvm::fromHex(New);
  Step Was = Set->read(asBytes(Before), OldPlace),
       Is = Set->read(asBytes(After), NewPlace);
  REQUIRE(Was.Code.size() == Before.size());
  return Set->match(Was, Is, Applied, asBytes(After).subspan(Is.Code.size()));
}

std::optional<Match> compareX86(StringRef Old, StringRef New,
                                std::span<const Relocation> Applied = {}) {
  return compareCode(Architecture::X86, Old, New, Applied);
}

std::optional<Match> compareAArch64(StringRef Old, StringRef New) {
  return compareCode(Architecture::AArch64, Old, New);
}

} // namespace

TEST_CASE("a shorter x86-64 encoding is the same instruction") {
  CHECK(compareX86("81c101000000", "83c101"));                 // add $1, %ecx
  CHECK(compareX86("0501000000", "83c001"));                   // add $1, %eax
  CHECK(compareX86("48b80100000000000000", "48c7c001000000")); // mov $1, %rax
  CHECK(compareX86("8b8700000000", "8b07"));       // mov (%rdi), %eax
  CHECK(compareX86("f3c3", "c3"));                 // rep ret
  CHECK(compareX86("67e800000000", "e800000000")); // addr32 call
}

TEST_CASE("any other change to an x86-64 instruction is a difference") {
  CHECK_FALSE(compareX86("81c101000000", "83c102")); // The immediate.
  CHECK_FALSE(compareX86("81c180000000", "83c180")); // Its sign.
  CHECK_FALSE(compareX86("4801c8", "01c8"));         // The width.
  CHECK_FALSE(compareX86("f0ff07", "ff07"));         // lock
  CHECK_FALSE(compareX86("f3a4", "a4"));             // rep
  CHECK_FALSE(compareX86("3effe0", "ffe0"));         // notrack
  CHECK_FALSE(compareX86("648b07", "8b07"));         // %fs
  CHECK_FALSE(compareX86("c20800", "c3"));           // ret $8
  CHECK_FALSE(compareX86("67e300", "e300"));         // jecxz, jrcxz
  CHECK_FALSE(compareX86("7400", "7c00"));           // je, jl
}

TEST_CASE("a branch may have the opposite condition") {
  CHECK(compareX86("7400", "0f8500000000").value().IsInverted);
  CHECK_FALSE(compareX86("7400", "0f8400000000").value().IsInverted);
  CHECK(compareAArch64("40000054", "81000054").value().IsInverted); // b.eq
  CHECK(compareAArch64("400000b4", "800000b5").value().IsInverted); // cbz
  CHECK_FALSE(compareAArch64("400000b4", "810000b5")); // Another register.
  CHECK_FALSE(compareAArch64("40000036", "40000837")); // Another bit of tbz.
  CHECK_FALSE(compareAArch64("4e000054", "4f000054")); // b.al, b.nv
}

TEST_CASE("addresses are left for the walk to relate") {
  auto Only = [](const std::optional<Match> &Result) {
    REQUIRE(Result.value().Addresses.size() == 1);
    return std::pair(raw(Result->Addresses[0].Old),
                     raw(Result->Addresses[0].New));
  };
  using Pair = std::pair<uint64_t, uint64_t>;
  // cmpb $5, 0x10(%rip), which has an immediate after the displacement.
  CHECK(Only(compareX86("803d1000000005", "803d2000000005")) ==
        Pair(0x1017, 0x9027));
  CHECK_FALSE(compareX86("803d1000000005", "803d2000000006"));

  // mov $0x2000, %edi holds an address only if a relocation says so.
  Relocation Absolute{.Form = Relocation::Kind::Absolute, .Addend = 0x2000};
  CHECK(Only(compareX86("bf00200000", "bf00a00000", {&Absolute, 1})) ==
        Pair(0x2000, 0xa000));
  CHECK_FALSE(compareX86("bf00200000", "bf00a00000"));

  // adr x0, .+8 has become adrp x0, . and add x0, x0, 16.
  CHECK(Only(compareAArch64("40000010", "0000009000400091")) ==
        Pair(0x1008, 0x9010));
  CHECK_FALSE(compareAArch64("40000010", "0000009001400091"));
}
