//===- CompilerFormat.h - The profiles that compilers read ----------------===//

#ifndef ZBRS_PGO_COMPILERFORMAT_H
#define ZBRS_PGO_COMPILERFORMAT_H

#include "zbrs/Support/Failure.h"

#include <optional>

namespace zbrs {

struct CompilerFormat {
  enum class Encoding : uint8_t { LlvmBinary, LlvmText, Gcc };

  StringRef Name;
  StringRef Extension;
  Encoding Kind;

  bool isForGcc() const { return Kind == Encoding::Gcc; }
  /// What has a compiler read the profile at \p Path.
  std::string spellUse(StringRef Path) const;
};

inline constexpr CompilerFormat CompilerFormats[] = {
    {"llvm-sample", ".prof", CompilerFormat::Encoding::LlvmBinary},
    {"llvm-sample-text", ".prof.txt", CompilerFormat::Encoding::LlvmText},
    {"gcc-afdo", ".afdo", CompilerFormat::Encoding::Gcc}};

/// Returns their names, with commas between them.
std::string listCompilerFormats();

/// Returns null if there is none of that name.
const CompilerFormat *findCompilerFormat(StringRef Name);

/// Returns a warning if \p Path, which is for llvm-bolt, is named like a
/// compiler's profile.
std::optional<Diagnostic> warnOfCompilerName(StringRef Path);

} // namespace zbrs

#endif // ZBRS_PGO_COMPILERFORMAT_H
