//===- BoltLog.cpp - What llvm-bolt has printed ---------------------------===//

#include "BoltLog.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Regex.h"

namespace zbrs {

/// llvm-bolt writes "f(*2)" for a function that has two names.
static std::vector<StringRef> wordsOf(StringRef Line) {
  std::vector<StringRef> Words;
  for (StringRef Word : llvm::split(Line, ' '))
    Words.push_back(Word.split("(*").first.trim("\"'.,:;"));
  return Words;
}

BoltLog::BoltLog(StringRef Path) {
  if (auto File = llvm::MemoryBuffer::getFile(Path))
    Text = (*File)->getBuffer();
}

double BoltLog::findFigure(StringRef Pattern) const {
  llvm::SmallVector<StringRef, 2> Groups;
  double Value = 0;
  if (llvm::Regex(Pattern).match(Text, &Groups))
    llvm::to_float(Groups[1], Value);
  return Value;
}

StringRef BoltLog::findComplaint(StringRef Name) const {
  for (StringRef Line : llvm::split(text(), '\n'))
    if ((Line.consume_front("BOLT-WARNING: ") ||
         Line.consume_front("BOLT-ERROR: ")) &&
        Line.contains(Name) && llvm::is_contained(wordsOf(Line), Name))
      return Line;
  return "";
}

std::vector<StringRef> BoltLog::listWordsOfErrors() const {
  std::vector<StringRef> Words;
  for (StringRef Line : llvm::split(text(), '\n'))
    if (Line.starts_with("BOLT-ERROR: "))
      llvm::append_range(Words, wordsOf(Line));
  return Words;
}

} // namespace zbrs
