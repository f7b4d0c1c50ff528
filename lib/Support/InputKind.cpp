//===- InputKind.cpp - Tells what a file is by its first bytes ------------===//

#include "zbrs/Support/InputKind.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Regex.h"

namespace zbrs {

constexpr size_t BytesToIdentify = 1 << 20;

static bool isFiller(StringRef Line) {
  return Line.trim().empty() || Line.starts_with("#");
}

bool isText(StringRef Data) {
  return llvm::none_of(Data.bytes(), [](uint8_t Byte) {
    return Byte < ' ' && !llvm::isSpace(char(Byte));
  });
}

static InputKind identifyText(StringRef Start) {
  Start.consume_front("\xEF\xBB\xBF");
  StringRef Line;
  while (isFiller(Line) && !Start.empty())
    std::tie(Line, Start) = Start.split('\n');
  Line = Line.trim();
  if (Line == "---" || Line == "header:")
    return InputKind::Yaml;
  if (Line.starts_with(BoltScriptMagic))
    return InputKind::BoltScript;
  // Only a name makes a line this long.
  if (Line.size() > BytesToIdentify / 2)
    return Line.starts_with("1 ") || Line.starts_with("0 ")
               ? InputKind::Fdata
               : InputKind::OtherText;
  // A header; or two places, each a kind, a name and an offset, and counts.
  static const llvm::Regex Fdata(
      "^(no_lbr|no_brstack|boltedcollection)([[:blank:]]|$)|"
      "^([0-5][[:blank:]].+[[:blank:]][[:xdigit:]]+[[:blank:]]+){2}[0-9]+");
  return Fdata.match(Line) ? InputKind::Fdata : InputKind::OtherText;
}

InputKind identifyInput(StringRef Start) {
  constexpr size_t BytesOfText = 104; // As many as perf's header has.
  auto Kind = llvm::StringSwitch<InputKind>(Start)
                  .Case("", InputKind::Empty)
                  .StartsWith("PERFILE2", InputKind::PerfData)
                  .StartsWith("2ELIFREP", InputKind::PerfData)
                  .StartsWith("PERFFILE", InputKind::PerfData)
                  .StartsWith("ZBRSCNTS", InputKind::Counts)
                  .StartsWith("\177ELF", InputKind::Elf)
                  // LineReader has the error for UTF-16.
                  .StartsWith("\xFF\xFE", InputKind::OtherText)
                  .StartsWith("\xFE\xFF", InputKind::OtherText)
                  .Default(InputKind::Unknown);
  if (Kind != InputKind::Unknown)
    return Kind;
  Kind = identifyText(Start.take_front(BytesToIdentify));
  return isTextProfile(Kind) || isText(Start.take_front(BytesOfText))
             ? Kind
             : InputKind::Unknown;
}

Expected<InputKind> identifyInput(LineReader &Lines) {
  while (true) {
    Expected<std::optional<StringRef>> Line = Lines.next();
    if (!Line)
      return Line.takeError();
    if (!*Line)
      return InputKind::Empty;
    if (!isFiller(**Line)) {
      Lines.putBack();
      return identifyInput(**Line);
    }
  }
}

InputKind identifyFile(StringRef Path) {
  uint64_t Size = 0;
  if (Path == "-" || !llvm::sys::fs::is_regular_file(Path) ||
      llvm::sys::fs::file_size(Path, Size))
    return InputKind::Unknown;
  auto Start = llvm::MemoryBuffer::getFileSlice(
      Path, std::min<uint64_t>(Size, BytesToIdentify), /*Offset=*/0);
  return Start ? identifyInput((*Start)->getBuffer()) : InputKind::Unknown;
}

} // namespace zbrs
