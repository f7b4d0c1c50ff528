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
// - It loses the cold part of a function, or gives it to another.
// - It cannot read compressed sections.
//
// So llvm-bolt is given a masked copy, which encodes those things in forms that
// it preserves, and the mask is removed from its output.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_REWRITE_REPAIR_DEBUGINFO_H
#define ZBRS_LIB_REWRITE_REPAIR_DEBUGINFO_H

#include "ElfImage.h"
#include "Equivalence/MovedFunctions.h"

namespace zbrs {

/// Sections that link to, or embed, separate debug information. llvm-bolt
/// copies them unchanged, though they describe only the input.
constexpr StringRef SeparateDebugSections[] = {".gnu_debuglink",
                                               ".gnu_debugdata"};

class DebugInfoMask {
public:
  /// Sets \p Masked to the copy of \p Input that llvm-bolt is to read. If the
  /// DWARF cannot be kept, fails with a note on the compiler flags that would
  /// help.
  static Expected<DebugInfoMask> apply(const ElfFile &Input,
                                       std::optional<ElfImage> &Masked);

  /// Unmasks the DWARF of llvm-bolt's \p Output. Sections that change size are
  /// returned in \p Replaced, and the others are edited in place.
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
  /// The attribute and constant that each placeholder attribute encodes.
  std::vector<std::pair<uint64_t, int64_t>> Constants;
};

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_REPAIR_DEBUGINFO_H
