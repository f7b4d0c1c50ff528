//===- DebugInfo.h - Gets DWARF through llvm-bolt intact ------------------===//
//
// llvm-bolt moves the addresses in DWARF well, but damages other things, most
// of all in GCC's:
//
// - It keeps one line of the several that an address can have, and drops a file
//   that is listed twice without renumbering the rest.
// - It turns every DW_FORM_implicit_const into zero, the size of a pointer too.
// - It hides the contents of a scope that has no addresses.
// - It does not update the offsets of DIEs in expressions.
// - It cannot read compressed sections.
//
// So it is given a masked copy, in which those things stand in a form that it
// handles, and the mask is removed from its output.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_REWRITE_REPAIR_DEBUGINFO_H
#define ZBRS_LIB_REWRITE_REPAIR_DEBUGINFO_H

#include "ElfImage.h"
#include "Equivalence/MovedFunctions.h"

namespace zbrs {

/// These lead to, or hold, a description of the input, which llvm-bolt copies.
constexpr StringRef SeparateDebugSections[] = {".gnu_debuglink",
                                               ".gnu_debugdata"};

class DebugInfoMask {
public:
  /// Fails, with the flags that would help, if the DWARF of \p Input cannot be
  /// kept. \p Masked is for llvm-bolt.
  static Expected<DebugInfoMask> apply(const ElfFile &Input,
                                       std::optional<ElfImage> &Masked);

  /// Changes llvm-bolt's \p Output in place where it can, else in \p Replaced.
  Error remove(ElfImage &Output, SectionContents &Replaced) const;

  /// Fails unless the functions that moved have the names, files and lines
  /// that they had. With \p MayInline, other functions' lines are allowed.
  Error check(const ElfFile &Output, const MovedFunctions &Moved,
              bool MayInline) const;

  llvm::DebugCompressionType compression() const { return Compression; }

private:
  const ElfFile &original() const { return Plain ? Plain->file() : *Input; }

  const ElfFile *Input = nullptr;
  std::optional<ElfImage> Plain; ///< The input, if it had to be decompressed.
  llvm::DebugCompressionType Compression = llvm::DebugCompressionType::None;
  /// The attribute and value that each stand-in attribute means.
  std::vector<std::pair<uint64_t, int64_t>> Constants;
};

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_REPAIR_DEBUGINFO_H
