//===- CompilerFormat.cpp - The profiles that compilers read --------------===//

#include "zbrs/Pgo/CompilerFormat.h"

#include "zbrs/Support/ShellQuote.h"

#include "llvm/ADT/StringExtras.h"

namespace zbrs {

std::string CompilerFormat::spellUse(StringRef Path) const {
  if (isForGcc())
    return "-fauto-profile=" + shellQuote(Path);
  return "-fprofile-sample-use=" + shellQuote(Path) +
         " (for rustc, -Zprofile-sample-use)";
}

std::string listCompilerFormats() {
  return llvm::join(
      llvm::map_range(CompilerFormats, std::mem_fn(&CompilerFormat::Name)),
      ", ");
}

const CompilerFormat *findCompilerFormat(StringRef Name) {
  const auto *Found =
      std::ranges::find(CompilerFormats, Name, &CompilerFormat::Name);
  return Found == std::end(CompilerFormats) ? nullptr : Found;
}

std::optional<Diagnostic> warnOfCompilerName(StringRef Path) {
  for (const CompilerFormat &Format : CompilerFormats)
    if (Path.ends_with(Format.Extension))
      return Diagnostic{formatv("'{0}' will hold a profile for llvm-bolt, "
                                "which no compiler reads",
                                Path),
                        formatv("for {0}, add {1}={2}",
                                Format.isForGcc() ? "GCC" : "Clang",
                                Setting::ProfileFormat, Format.Name)};
  return std::nullopt;
}

} // namespace zbrs
