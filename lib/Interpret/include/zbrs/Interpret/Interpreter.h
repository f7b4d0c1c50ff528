//===- Interpreter.h - Foresee the branches of a thread -------------------===//
//
// Given the registers of a stopped thread, the interpreter runs ahead on a
// private copy of its state, and lists the branches that the thread is about to
// take. It only ever reads from the process.
//
// It never guesses. The outputs of an instruction that it does not model become
// unknown, and the run ends when a branch or an address depends on one.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_INTERPRET_INTERPRETER_H
#define ZBRS_INTERPRET_INTERPRETER_H

#include "zbrs/Interpret/CpuState.h"
#include "zbrs/PerfData/Format.h"
#include "zbrs/Support/LLVM.h"

#include <memory>
#include <optional>
#include <span>
#include <sys/types.h>
#include <vector>

namespace zbrs::x86 {

/// A readable mapping of the process.
struct Region {
  uint64_t Start;
  uint64_t End;
  /// False also for shared pages that are mapped twice, since a private copy
  /// would not show a store at its other address.
  bool IsWritable;
  bool IsExecutable;
  /// Added to an address, this names the code there in the cache. It is only a
  /// hint: processes share decoded code if it depends on file and offset alone.
  uint64_t CacheBias = 0;
  /// Another process may write to it during the run.
  bool IsShared = false;
};

struct Process {
  pid_t Tid;
  std::span<const Region> Regions; ///< In order of address.
  /// Another thread may write to its memory during the run.
  bool IsShared = false;
  /// Its /proc/PID/mem, if open. A read from that fails where any other would
  /// wait for a userfaultfd handler, which may itself be waiting for us.
  int MemoryFile = -1;
};

struct RunLimits {
  size_t Branches = SIZE_MAX;
  /// The modelled time of the run, in units of one quick instruction. Code and
  /// data count for more the first time that they are met, as they would be
  /// more likely to miss the caches.
  uint64_t Time = 1'000'000;
};

enum class EndCause {
  Limit,
  SystemCall,
  UnknownBranch,
  UnknownAddress,
  Unsupported,  ///< The instruction's effects cannot even be bounded.
  Inaccessible, ///< It would fault, or uses memory that only it can read.
  Spinning,
  Changed, ///< Code was replaced, or another thread wrote what it had read.
};
constexpr unsigned NumEndCauses = unsigned(EndCause::Changed) + 1;

struct Run {
  /// Oldest first. Valid until the next run.
  std::span<const perf::BranchEntry> Branches;
  EndCause Cause;
  /// The mnemonic of the unmodelled instruction that led to the end, if any.
  StringRef Culprit;
  uint64_t Time;
};

/// One serves any number of processes, and keeps their decoded code.
class Interpreter {
public:
  Interpreter();
  ~Interpreter();

  /// Advances \p Cpu. Its Rip ends up in the block where the run ended.
  Run run(const Process &Target, CpuState &Cpu, const RunLimits &Limits);

  /// The byte at \p Address as the last run left it, if that is known. The
  /// regions of that run must still exist.
  std::optional<uint8_t> peek(uint64_t Address);

private:
  class Engine;
  std::unique_ptr<Engine> Core;
};

} // namespace zbrs::x86

#endif // ZBRS_INTERPRET_INTERPRETER_H
