//===- BoltLog.cpp - What llvm-bolt has printed ---------------------------===//

#include "zbrs/Rewrite/BoltLog.h"

#include "zbrs/Binary/Binary.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Regex.h"

namespace zbrs {

BoltLog::BoltLog(StringRef Path) {
  auto File = llvm::MemoryBuffer::getFile(Path);
  if (!File)
    return;
  // At -v=1, llvm-bolt prints this line for every function without a profile.
  for (StringRef Line : llvm::split((*File)->getBuffer(), '\n'))
    if (!Line.starts_with("BOLT-INFO: skipping processing "))
      Text.append(Line).push_back('\n');
}

double BoltLog::findFigure(StringRef Pattern) const {
  llvm::SmallVector<StringRef, 2> Groups;
  double Value = 0;
  if (llvm::Regex(Pattern).match(Text, &Groups))
    llvm::to_float(Groups[1], Value);
  return Value;
}

llvm::StringMap<StringRef> BoltLog::indexComplaints(bool ErrorsOnly) const {
  llvm::StringMap<StringRef> Complaints;
  for (StringRef Line : llvm::split(text(), '\n')) {
    Line.consume_front("FATAL ");
    if (Line.consume_front("BOLT-ERROR: ") ||
        (!ErrorsOnly && Line.consume_front("BOLT-WARNING: ")))
      for (StringRef Word : llvm::split(Line, ' '))
        Complaints.try_emplace(withoutAliasCount(Word).trim("\"'.,:;"), Line);
  }
  return Complaints;
}

std::string BoltLog::findJumpComplaints() const {
  std::string Names;
  for (StringRef Line : llvm::split(text(), '\n'))
    if (!Line.contains(' '))
      Names += Line;
    else
      for (StringRef Rest : llvm::drop_begin(llvm::split(
               Line, "failed to post-process indirect branches for ")))
        Names += Rest.split("BOLT-").first;
  return Names;
}

} // namespace zbrs
