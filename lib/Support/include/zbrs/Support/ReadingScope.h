//===- ReadingScope.h - Names the input that a crash concerns -------------===//
//
// LLVM's DWARF reader trusts much of what it reads, and can crash on a damaged
// file. The tools turn a crash into an error, which this lets them locate.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_SUPPORT_READINGSCOPE_H
#define ZBRS_SUPPORT_READINGSCOPE_H

#include "zbrs/Support/LLVM.h"

#include <atomic>
#include <string>

namespace zbrs {

/// Scopes may nest, and only one thread may make them.
class ReadingScope {
public:
  /// \p What is such as "the debug information of 'app'".
  explicit ReadingScope(const Twine &What)
      : What(What.str()), Outer(Innermost.exchange(this)) {}
  ReadingScope(const ReadingScope &) = delete;
  ~ReadingScope() { Innermost = Outer; }

  /// Empty outside any scope. A signal handler may call this, on any thread.
  static StringRef current() {
    const ReadingScope *Scope = Innermost;
    return Scope ? StringRef(Scope->What) : "";
  }

private:
  static inline std::atomic<const ReadingScope *> Innermost;

  std::string What;
  const ReadingScope *Outer;
};

} // namespace zbrs

#endif // ZBRS_SUPPORT_READINGSCOPE_H
