//===- InputKind.h - Tells what a file is by its first bytes --------------===//

#ifndef ZBRS_SUPPORT_INPUTKIND_H
#define ZBRS_SUPPORT_INPUTKIND_H

#include "zbrs/Support/LineReader.h"

namespace zbrs {

constexpr StringRef CountsMagic = "ZBRSCNTS";
constexpr StringRef BoltScriptMagic = "PERFTEXT;";
/// The continuous recorder's status, which lies among its counts, is no input.
constexpr StringRef StatusFileSuffix = ".prom";

enum class InputKind {
  Empty,
  PerfData, ///< Of any version and byte order.
  Counts,
  Fdata,
  Yaml,
  BoltScript, ///< Several outputs of 'perf script', as perf2bolt joins them.
  OtherText,  ///< Such as that of 'perf script', or pre-aggregated text.
  Elf,
  Unknown,
};

inline bool isTextProfile(InputKind Kind) {
  return Kind == InputKind::Fdata || Kind == InputKind::Yaml;
}

/// Whether \p Data has none of the control characters that text never has.
bool isText(StringRef Data);

/// \p Start should reach past the first line that is no comment.
InputKind identifyInput(StringRef Start);

/// Takes only the blank lines and comments from \p Lines.
Expected<InputKind> identifyInput(LineReader &Lines);

/// Returns Unknown for what is no regular file, as a pipe cannot be read twice.
InputKind identifyFile(StringRef Path);

} // namespace zbrs

#endif // ZBRS_SUPPORT_INPUTKIND_H
