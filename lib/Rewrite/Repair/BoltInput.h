//===- BoltInput.h - Adjusts the copy that llvm-bolt gets -----------------===//

#ifndef ZBRS_LIB_REWRITE_REPAIR_BOLTINPUT_H
#define ZBRS_LIB_REWRITE_REPAIR_BOLTINPUT_H

#include "ElfImage.h"

#include "zbrs/Rewrite/CodeReferences.h"

namespace zbrs {

/// llvm-bolt tries every pattern of a flag on every function. So functions get
/// a symbol that marks what is to be done with them, and a flag has one pattern
/// for each mark rather than a list of names.
constexpr StringRef MarkPrefix = "__zbrs_mark_";
inline std::string skipMark() { return (MarkPrefix + "skip_").str(); }
inline std::string padMark(uint64_t Size) {
  return (MarkPrefix + "pad" + Twine(Size) + "_").str();
}

/// Hides or changes, in a \p Copy of the input, what llvm-bolt would mishandle.
Error adjustInput(const Binary &Program, ElfImage &Copy);

/// Makes \p Call direct, as a linker's relaxation does. llvm-bolt has no pass
/// for that.
void relax(const GotCall &Call, ElfImage &Copy);

/// Gives each function a symbol that starts with its mark.
Error addMarks(const Binary &Program,
               const std::map<FunctionId, std::string> &Marks, ElfImage &Copy);

/// llvm-bolt refuses to instrument a file with AArch64's BTI property, as its
/// added code has no bti instructions. Without the property, none are needed.
void clearBtiProperty(ElfImage &Copy);

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_REPAIR_BOLTINPUT_H
