//===- OutputFormat.h - The formats that zbrs writes ----------------------===//

#ifndef ZBRS_FORMATS_OUTPUTFORMAT_H
#define ZBRS_FORMATS_OUTPUTFORMAT_H

#include "zbrs/Flow/FlowProfile.h"
#include "zbrs/Support/Failure.h"

namespace zbrs {

struct OutputFormat {
  enum class Encoding : uint8_t {
    Fdata,
    Yaml,
    Preaggregated,
    LlvmBinary,
    LlvmText,
    Gcc,
    Propeller
  };

  StringRef Name;
  StringRef Extension;
  Encoding Kind;
  /// Null for a compiler's formats.
  void (*WriteForBolt)(const FlowProfile &, raw_ostream &) = nullptr;

  bool isForCompiler() const { return !WriteForBolt; }
  bool isForGcc() const { return Kind == Encoding::Gcc; }
  bool isPropeller() const { return Kind == Encoding::Propeller; }

  /// The files of the profile that is named \p Path. Propeller has two, for the
  /// compiler and the linker, and takes \p Path as their prefix.
  std::vector<std::string> listFiles(StringRef Path) const;

  /// Refuses, before any work is done, a file that lacks the debug information
  /// which the format needs. Separate debug files are sought in
  /// \p DebugDirectories, or else in /usr/lib/debug.
  Error check(const ElfFile &File,
              std::span<const std::string> DebugDirectories) const;

  /// Has its second argument write the file of that name.
  using FileWriter = llvm::function_ref<Error(
      StringRef, llvm::function_ref<Error(raw_ostream &)>)>;

  /// Returns the number of functions written. Only a compiler's format takes
  /// the \p Profiles of several binaries. LLVM's writer has global state, so
  /// only one thread may call this at a time.
  Expected<size_t> write(llvm::ArrayRef<const FlowProfile *> Profiles,
                         std::span<const std::string> DebugDirectories,
                         StringRef Path, FileWriter WriteFile,
                         std::vector<Diagnostic> &Warnings) const;

  /// The flag that has a compiler read the profile at \p Path.
  std::string spellUse(StringRef Path) const;
  /// The same for the kernel's make.
  std::string spellKernelUse(StringRef Path) const;
};

std::span<const OutputFormat> outputFormats();

/// Returns null if there is none of that name.
const OutputFormat *findOutputFormat(StringRef Name);

/// Returns the names of all, with commas between them.
std::string listOutputFormats();

/// Returns a warning if \p Path, which is for llvm-bolt, is named like a
/// compiler's profile.
std::optional<Diagnostic> warnOfCompilerName(StringRef Path);

} // namespace zbrs

#endif // ZBRS_FORMATS_OUTPUTFORMAT_H
