//===- StringsTest.cpp - glibc's AVX-512 functions, on any host -----------===//
//
// The functions come from libc.a, and only ever run in the interpreter.
//
//===----------------------------------------------------------------------===//

#include "Testing.h"

#include "zbrs/Interpret/Interpreter.h"

#include <cstring>
#include <cwchar>
#include <random>
#include <unistd.h>

using namespace zbrs;
using namespace zbrs::x86;

// The sizes from which the copies and fills would switch to other methods.
asm(R"(
  .pushsection .rodata
  .irp name, shared_non_temporal, rep_movsb, rep_movsb_stop, rep_stosb, memset_non_temporal
  .globl __x86_\name\()_threshold
__x86_\name\()_threshold:
  .endr
  .quad 1 << 20
  .globl __x86_string_control
__x86_string_control:
  .long 0
  .popsection
)");

/// The function's address, or zero if this release of glibc lacks it.
#define FROM_GLIBC(Name)                                                       \
  [] {                                                                         \
    uint64_t Address;                                                          \
    asm(".weak __" #Name "; mov __" #Name "@GOTPCREL(%%rip), %0"               \
        : "=r"(Address));                                                      \
    return Address;                                                            \
  }()

#define EVEX_FORMS(Name)                                                       \
  present({FROM_GLIBC(Name##_evex), FROM_GLIBC(Name##_evex512)})

namespace {

struct Arena {
  std::array<char, 3 * 4096> A, B;
};

class Caller {
public:
  /// Makes A a string and B one much like it, each near the end of a page.
  void shuffle() {
    Length = Rng() % (Rng() % 8 ? 200 : 1500);
    A = Data.A.data() + 3900 + Rng() % 256;
    B = Data.B.data() + 3900 + Rng() % 256;
    Letter = char('a' + Rng() % 8);
    std::fill_n(A, Length + 64, 'e');
    for (int I = 0; Length && I < 3; ++I)
      A[Rng() % Length] = char('a' + Rng() % 8);
    A[Length] = 0;
    std::memcpy(B, A, Length + 64);
    B[Rng() % (Length + 1)] ^= char(Length ? Rng() % 2 : 0);
    B[Length] = 0;
    Limit = Rng() % (Length + 20);
  }

  /// Returns rax. The run must get as far as the return.
  uint64_t call(uint64_t Function, auto First, auto Second,
                uint64_t Third = 0) {
    static const uint8_t SystemCall[] = {0x0f, 0x05, 0};
    auto AddressOf = [](auto Value) { return uint64_t(Value); };
    CpuState Cpu;
    for (Vector &Register : Cpu.Vectors)
      Register.fill(Rng());
    Cpu.Masks.fill(Rng());
    Stack[32] = AddressOf(SystemCall);
    Cpu.Gprs[Rsp] = AddressOf(&Stack[32]);
    Cpu.Gprs[Rdi] = AddressOf(First);
    Cpu.Gprs[Rsi] = AddressOf(Second);
    Cpu.Gprs[Rdx] = Third;
    Cpu.Rip = Function;
    // Only the data is writable, or the code would be run a step at a time.
    Regions = {{0, AddressOf(this), false, true},
               {AddressOf(this), AddressOf(this + 1), true, false},
               {AddressOf(this + 1), UINT64_MAX, false, true}};
    Run Result = Model.run({::getpid(), Regions}, Cpu, {});
    INFO(Result.Culprit.str());
    REQUIRE(Result.Cause == EndCause::SystemCall);
    REQUIRE_FALSE(Cpu.Unknown & gprPart(Rax));
    return Cpu.Gprs[Rax];
  }

  /// Checks B as the last call left it against B after \p Change.
  void checkWrites(auto Change) {
    std::vector<char> Want(B - 64, B + 2 * Length + 128), Got;
    Change(Want.data() + 64);
    for (size_t I = 0; I < Want.size(); ++I)
      Got.push_back(char(Model.peek(uint64_t(B - 64 + I)).value_or(0xff)));
    CHECK(Got == Want);
  }

  char *A, *B, Letter;
  size_t Length, Limit;

private:
  alignas(4096) Arena Data{};
  std::array<uint64_t, 40> Stack;
  std::vector<Region> Regions;
  Interpreter Model;
  std::mt19937_64 Rng{1}; // NOLINT(cert-msc51-cpp,cert-msc32-c)
};

std::vector<uint64_t> present(std::vector<uint64_t> Functions) {
  std::erase(Functions, 0);
  REQUIRE_FALSE(Functions.empty());
  return Functions;
}

int signOf(uint64_t Result) { return std::clamp(int(Result), -1, 1); }

} // namespace

TEST_CASE_METHOD(Caller, "EVEX searches give the C result") {
  for (int I = 0; I < 300; ++I) {
    shuffle();
    for (uint64_t Form : EVEX_FORMS(strlen))
      CHECK(call(Form, A, 0) == Length);
    for (uint64_t Form : EVEX_FORMS(strnlen))
      CHECK(call(Form, A, Limit) == strnlen(A, Limit));
    for (uint64_t Form : EVEX_FORMS(strchr))
      CHECK(call(Form, A, Letter) == uint64_t(strchr(A, Letter)));
    for (uint64_t Form : EVEX_FORMS(strrchr))
      CHECK(call(Form, A, Letter) == uint64_t(strrchr(A, Letter)));
    for (uint64_t Form : EVEX_FORMS(memchr))
      CHECK(call(Form, A, Letter, Limit) == uint64_t(memchr(A, Letter, Limit)));
    for (uint64_t Form : EVEX_FORMS(strchrnul))
      CHECK(call(Form, A, Letter) == uint64_t(strchrnul(A, Letter)));
    CHECK(call(FROM_GLIBC(memrchr_evex), A, Letter, Limit) ==
          uint64_t(memrchr(A, Letter, Limit)));
    CHECK(signOf(call(FROM_GLIBC(strcmp_evex), A, B)) == signOf(strcmp(A, B)));
    CHECK(signOf(call(FROM_GLIBC(strncmp_evex), A, B, Limit)) ==
          signOf(strncmp(A, B, Limit)));
    CHECK(signOf(call(FROM_GLIBC(memcmp_evex_movbe), A, B, Limit)) ==
          signOf(memcmp(A, B, Limit)));
    char *Needle = B + Length - std::min<size_t>(Length, 3);
    if (uint64_t Search = FROM_GLIBC(strstr_avx512))
      CHECK(call(Search, A, Needle) == uint64_t(strstr(A, Needle)));
    auto *Wide = reinterpret_cast<wchar_t *>(A - uint64_t(A) % sizeof(wchar_t));
    Wide[Length / sizeof(wchar_t)] = 0;
    for (uint64_t Form : EVEX_FORMS(wcslen))
      CHECK(call(Form, Wide, 0) == wcslen(Wide));
  }
}

TEST_CASE_METHOD(Caller, "EVEX copies and fills write the C result") {
  for (int I = 0; I < 100; ++I) {
    shuffle();
    for (uint64_t Move : {FROM_GLIBC(memmove_evex_unaligned),
                          FROM_GLIBC(memmove_avx512_unaligned)}) {
      call(Move, B, B + 5, Limit);
      checkWrites([&](char *To) { std::memmove(To, To + 5, Limit); });
    }
    for (uint64_t Fill : {FROM_GLIBC(memset_evex_unaligned_erms),
                          FROM_GLIBC(memset_avx512_unaligned_erms)}) {
      call(Fill, B, 'x', Limit);
      checkWrites([&](char *To) { std::memset(To, 'x', Limit); });
    }
    call(FROM_GLIBC(strncpy_evex), B, A, Limit);
    checkWrites([&](char *To) { std::strncpy(To, A, Limit); });
    for (uint64_t Copy : {FROM_GLIBC(strcpy_evex), FROM_GLIBC(stpcpy_evex)}) {
      call(Copy, B, A);
      checkWrites([&](char *To) { std::memcpy(To, A, Length + 1); });
    }
    call(FROM_GLIBC(strncat_evex), B, A, Limit);
    checkWrites([&](char *To) { std::strncat(To, A, Limit); });
    call(FROM_GLIBC(strcat_evex), B, A);
    checkWrites([&](char *To) { std::memcpy(To + strlen(To), A, Length + 1); });
  }
}
