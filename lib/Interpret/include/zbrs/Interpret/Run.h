//===- Run.h - A look-ahead, on any architecture --------------------------===//

#ifndef ZBRS_INTERPRET_RUN_H
#define ZBRS_INTERPRET_RUN_H

#include "zbrs/PerfData/Format.h"
#include "zbrs/Support/LLVM.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <span>
#include <sys/types.h>

namespace zbrs::lookahead {

/// A readable mapping of the process.
struct Region {
  uint64_t Start;
  uint64_t End;
  /// False also for shared pages that are mapped twice, since a private copy
  /// would not show a store at its other address.
  bool IsWritable;
  bool IsExecutable;
  /// Added to an address, this names the bytes there in the caches. Processes
  /// share decoded code if it depends on file and offset alone.
  uint64_t CacheBias = 0;
  /// Another process may write to it during the run.
  bool IsShared = false;
  /// It is read-only and private, and CacheBias names its contents. These are
  /// kept between runs, and only now and then read again.
  bool IsStable = false;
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
  /// If set, it is asked whenever that time has passed whether to go on for as
  /// long again. It is given the branches since it was last asked.
  llvm::function_ref<bool(std::span<const perf::BranchEntry>)> MayGoOn;
  /// The most bytes of decoded code that are kept from earlier runs. A quarter
  /// as many are kept of read-only memory.
  size_t CacheSize = 256 << 20;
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

} // namespace zbrs::lookahead

#endif // ZBRS_INTERPRET_RUN_H
