//===- RepeatedInput.h - The same standard input for every run ------------===//
//
// A file is rewound. A pipe or a terminal may never end, so it is not read in
// advance: each run gets a new pipe, which replays the input that earlier runs
// received and then relays any new input.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_WORKLOAD_REPEATEDINPUT_H
#define ZBRS_WORKLOAD_REPEATEDINPUT_H

#include "zbrs/Support/Failure.h"
#include "zbrs/Support/FileDescriptor.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <sys/types.h>

namespace zbrs {

class RepeatedInput {
public:
  /// Unless \p IsRepeated, the one run gets standard input as it is.
  explicit RepeatedInput(bool IsRepeated);

  /// Calls \p Run with standard input rewound or replayed from its start.
  Error supply(llvm::function_ref<Error()> Run);

private:
  Error relay(llvm::function_ref<Error()> Run);
  std::error_code feed(FileDescriptor Pipe, int Stop);

  bool IsRepeated;
  off_t Start; ///< The initial offset of stdin; negative if it cannot seek.
  FileDescriptor Source;
  FileDescriptor Seen;
  bool IsDrained = false;
};

} // namespace zbrs

#endif // ZBRS_WORKLOAD_REPEATEDINPUT_H
