//===- Sandbox.h - Runs code on the processor and in the interpreter ------===//
//
// The code lies in a page of bytes that are no instruction, so both stop
// wherever control leaves it.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_TEST_UNIT_INTERPRET_SANDBOX_H
#define ZBRS_TEST_UNIT_INTERPRET_SANDBOX_H

#include "zbrs/Interpret/Interpreter.h"

#include <csignal>
#include <string>
#include <vector>

namespace zbrs::x86 {

using Bytes = std::vector<uint8_t>;

class Sandbox {
public:
  static constexpr size_t PageSize = 4096;
  static constexpr size_t WindowSize = 256;
  static constexpr uint32_t DefaultMxcsr = 0x1f80;

  static bool hasAvx512() { return __builtin_cpu_supports("avx512bw"); }

  Sandbox();
  Sandbox(const Sandbox &) = delete;
  ~Sandbox();

  uint64_t entry() const { return page(0) + PageSize / 2; }
  /// Writable memory that spans two pages.
  uint64_t window() const { return page(2) - WindowSize / 2; }
  uint64_t readOnlyPage() const { return page(3); }
  uint64_t absentPage() const { return page(4); }
  static uint8_t *at(uint64_t Address) {
    return reinterpret_cast<uint8_t *>(Address);
  }

  /// Puts \p Code at the entry, without telling the interpreter.
  void overwrite(const Bytes &Code);
  /// The same, but under a new name in the interpreter's cache.
  void load(const Bytes &Code);
  void makeCodeWritable() { Regions[0].IsWritable = true; }
  void makeCodeStable() { Regions[0].IsStable = true; }

  Run interpret(CpuState &Cpu, const RunLimits &Limits = {},
                bool IsShared = false);
  std::optional<uint8_t> peek(uint64_t Address) { return Model.peek(Address); }

  /// Runs on the processor, which must have AVX. Returns the signal that ended
  /// the run, and leaves Rip where that struck.
  int execute(CpuState &Cpu, uint32_t Mxcsr = DefaultMxcsr);

  /// Describes the first thing that the interpreter knows and has wrong.
  std::string findDifference(const CpuState &Foreseen, const CpuState &Real);
  bool knowsWindow();

private:
  static constexpr std::array Signals{SIGILL, SIGSEGV, SIGBUS, SIGFPE};

  uint64_t page(unsigned Index) const { return Base + Index * PageSize; }

  uint64_t Base;
  std::vector<Region> Regions;
  Interpreter Model;
  Bytes SignalStack;
  stack_t OldStack;
  std::array<struct sigaction, Signals.size()> OldActions;
};

/// Whether the run got as far as the bytes around the code.
inline bool ranToEnd(const Run &Result) {
  return Result.Cause == EndCause::Unsupported && Result.Culprit.empty();
}

} // namespace zbrs::x86

#endif // ZBRS_TEST_UNIT_INTERPRET_SANDBOX_H
