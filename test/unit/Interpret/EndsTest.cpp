//===- EndsTest.cpp - Where a run must end --------------------------------===//

#include "Sandbox.h"
#include "Testing.h"

#include "llvm/ADT/StringExtras.h"

#include <atomic>
#include <chrono>
#include <thread>

using namespace zbrs;
using namespace zbrs::x86;

namespace {

struct Ends {
  Sandbox Box;
  CpuState Cpu;

  static Bytes assemble(std::string Hex) {
    std::erase(Hex, ' ');
    std::string Code = llvm::fromHex(Hex);
    return {Code.begin(), Code.end()};
  }

  /// Runs \p Hex and then a jump, which a sound run may not reach.
  Run runToJump(const std::string &Hex) {
    Box.load(assemble(Hex + "eb01"));
    CpuState Copy = Cpu;
    return Box.interpret(Copy);
  }

  void checkStops(const std::string &Hex, EndCause Cause) {
    INFO(Hex);
    Run Result = runToJump(Hex);
    CHECK(Result.Branches.empty());
    CHECK(Result.Cause == Cause);
  }

  void checkFaults(const std::string &Hex, EndCause Cause, int Signal) {
    checkStops(Hex, Cause);
    CpuState Copy = Cpu;
    if (__builtin_cpu_supports("avx"))
      CHECK(Box.execute(Copy) == Signal);
  }
};

} // namespace

TEST_CASE_METHOD(Ends, "a division that faults ends the run") {
  Cpu.Gprs[Rcx] = 1;
  CHECK(runToJump("f7f1").Branches.size() == 1); // div ecx
  Cpu.Gprs[Rdx] = 1;
  checkFaults("f7f1", EndCause::Unsupported, SIGFPE);
  checkFaults("f7f3", EndCause::Unsupported, SIGFPE); // div ebx
  Cpu.Gprs[Rdx] = uint64_t(1) << 63;
  Cpu.Gprs[Rcx] = -1;
  checkFaults("48f7f9", EndCause::Unsupported, SIGFPE); // idiv rcx
}

TEST_CASE_METHOD(Ends, "an access that faults ends the run") {
  Cpu.Gprs[Rax] = Box.window() + 8;
  CHECK(runToJump("0f1000").Branches.size() == 1);        // movups
  checkFaults("0f2800", EndCause::Inaccessible, SIGSEGV); // movaps

  Cpu.Gprs[Rax] = Box.readOnlyPage();
  CHECK(runToJump("8b08").Branches.size() == 1);          // mov ecx, [rax]
  checkFaults("8908", EndCause::Inaccessible, SIGSEGV);   // mov [rax], ecx
  checkFaults("8948fe", EndCause::Inaccessible, SIGSEGV); // mov [rax-2], ecx
  checkFaults("ffe0", EndCause::Inaccessible, SIGSEGV);   // jmp rax

  Cpu.Gprs[Rax] = Cpu.Gprs[Rdi] = Box.absentPage();
  checkFaults("8b48fe", EndCause::Inaccessible, SIGSEGV); // mov ecx, [rax-2]
  checkFaults("0f4408", EndCause::Inaccessible, SIGSEGV); // cmovz ecx, [rax]
  checkFaults("aa", EndCause::Unsupported, SIGSEGV);      // stosb
}

TEST_CASE_METHOD(Ends, "an unknown value is followed through memory") {
  Cpu.Gprs[Rsi] = Box.window();
  Cpu.Gprs[Rdi] = Box.window() + 64;
  const std::string Store = "0f31 884603"; // rdtsc; mov [rsi+3], al
  // cmp dword ptr [rsi], 0; jz
  checkStops(Store + "833e00 7400", EndCause::UnknownBranch);
  CHECK(runToJump(Store + "833e00 7400").Culprit == "rdtsc");
  // movsq; mov rax, [rdi-8]; mov eax, [rax]
  checkStops(Store + "48a5 488b47f8 8b00", EndCause::UnknownAddress);
  // The bytes beside it are known, and so is it once it is overwritten.
  CHECK(ranToEnd(runToJump(Store + "837e0400 7400")));
  CHECK(ranToEnd(runToJump(Store + "884e03 833e00 7400")));
}

TEST_CASE_METHOD(Ends, "a shadow stack's address is unknown") {
  const std::string Probe = "f3480f1ec8 4885c0 7400"; // rdsspq rax; test; jz
  checkStops(Probe, EndCause::UnknownBranch);
  Cpu.MayHaveShadowStack = false;
  CHECK(ranToEnd(runToJump(Probe)));
}

TEST_CASE_METHOD(Ends, "other AVX-512 results are unknown") {
  Cpu.Gprs[Rsi] = Box.window();
  for (const char *Hex : {
           "62f17c082ec1",                       // {evex} vucomiss xmm0, xmm1
           "62f17c48c2c100 c5f898c0",            // vcmpps k0; kortestw k0, k0
           "62e17c4858c1 62e1fe287f06 837e1c00", // vaddps zmm16; store; cmp
           "62f17c4858c1 c4e27d17c0",            // vaddps zmm0; vptest ymm0
       })
    for (const char *Jump : {"7000", "7200", "7400", "7800", "7a00"})
      checkStops(std::string(Hex) + Jump, EndCause::UnknownBranch);
}

TEST_CASE_METHOD(Ends, "replaced code is not run from the cache") {
  Box.load(assemble("eb10"));
  REQUIRE(Box.interpret(Cpu).Branches.size() == 1);
  Box.overwrite(assemble("eb20"));
  Run Stale = Box.interpret(Cpu);
  CHECK(Stale.Cause == EndCause::Changed);
  CHECK(Stale.Branches.empty());
  Run Fresh = Box.interpret(Cpu);
  REQUIRE(Fresh.Branches.size() == 1);
  CHECK(uint64_t(Fresh.Branches[0].To) == Box.entry() + 0x22);
}

TEST_CASE_METHOD(Ends, "code that was taken for stable is soon found changed") {
  Box.makeCodeStable();
  Box.load(assemble("eb10"));
  REQUIRE(Box.interpret(Cpu).Branches.size() == 1);
  Box.overwrite(assemble("eb20"));
  for (int I = 0; I < 40; ++I)
    Box.interpret(Cpu);
  Run Fresh = Box.interpret(Cpu);
  REQUIRE(Fresh.Branches.size() == 1);
  CHECK(uint64_t(Fresh.Branches[0].To) == Box.entry() + 0x22);

  Box.overwrite(assemble("eb30"));
  CHECK(Box.interpret(Cpu).Cause == EndCause::Changed);
}

TEST_CASE_METHOD(Ends, "code that changes itself ends the run") {
  Box.makeCodeWritable();
  // mov byte ptr [rip+1], 9, which is the distance of the jump.
  checkStops("c6050100000009", EndCause::Changed);
}

TEST_CASE_METHOD(Ends, "data that another thread changes ends the run") {
  auto &Counter = *reinterpret_cast<uint64_t *>(Sandbox::at(Box.window()));
  std::jthread Writer([&](const std::stop_token &Stop) {
    while (!Stop.stop_requested())
      ++std::atomic_ref(Counter);
  });
  // A jump, and then a loop that reads the counter.
  Box.load(assemble("eb00 488b06 ebfb"));
  Cpu.Gprs[Rsi] = Box.window();
  auto Deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  Run Result;
  do
    Result = Box.interpret(Cpu, {}, /*IsShared=*/true);
  while (Result.Cause == EndCause::Limit &&
         std::chrono::steady_clock::now() < Deadline);
  CHECK(Result.Cause == EndCause::Changed);
  CHECK(Result.Branches.size() == 1);
}
