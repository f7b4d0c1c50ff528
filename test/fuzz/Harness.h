//===- Harness.h - What the fuzzers share ---------------------------------===//

#ifndef ZBRS_TEST_FUZZ_HARNESS_H
#define ZBRS_TEST_FUZZ_HARNESS_H

#include "zbrs/Aggregate/Fold.h"
#include "zbrs/Support/LineReader.h"

#include <sys/mman.h>
#include <tbb/global_control.h>
#include <unistd.h>

namespace zbrs {

// NOLINTBEGIN(bugprone-throwing-static-initialization)
inline const tbb::global_control
    OneThread(tbb::global_control::max_allowed_parallelism, 1);
// NOLINTEND(bugprone-throwing-static-initialization)

/// Returns the path of a file that holds \p Input until the next call.
inline std::string asFile(Bytes Input) {
  static const int File = ::memfd_create("input", 0);
  if (::ftruncate(File, 0) != 0 ||
      ::pwrite(File, Input.data(), Input.size(), 0) != ssize_t(Input.size()))
    std::abort();
  return "/proc/self/fd/" + std::to_string(File);
}

/// If \p Read accepts \p Input, checks that what \p Write makes of it reads
/// back as the same.
void checkRoundTrip(Bytes Input, auto Read, auto Write) {
  auto Rewrite = [&](Bytes Text) -> std::optional<std::string> {
    LineReader Lines = llvm::cantFail(LineReader::open(asFile(Text)));
    auto Profile = llvm::expectedToStdOptional(Read(Lines));
    if (!Profile)
      return std::nullopt;
    std::string Written;
    llvm::raw_string_ostream OS(Written);
    Write(*Profile, OS);
    return Written;
  };
  if (std::optional<std::string> Once = Rewrite(Input);
      Once && !Once->empty() && Rewrite(asBytes(*Once)) != Once)
    std::abort();
}

/// Folds a recording with options that vary with its size, and checks that each
/// entry has exactly one fate.
inline void foldAndCheck(StringRef Path, size_t Size) {
  FoldOptions Options{
      .Read = {.Salvage = Size % 2 == 1, .BatchSize = 2000, .ChunkSize = 300},
      .CountsIps = Size % 5 == 0,
      .BacklogBudget = 4000};
  Expected<FoldedRecording> Folded = foldRecording(Path, Options);
  if (!Folded)
    return llvm::consumeError(Folded.takeError());
  const Stats &Totals = Folded->Totals;
  if (Totals.Entries != Totals.Counted + Totals.Unmapped + Totals.Kernel +
                            Totals.Zero + Totals.WrongPath + Totals.Repeated)
    std::abort();
}

} // namespace zbrs

#endif // ZBRS_TEST_FUZZ_HARNESS_H
