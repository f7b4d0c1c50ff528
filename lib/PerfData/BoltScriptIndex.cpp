//===- BoltScriptIndex.cpp - The parts of perf2bolt's perfscript format ---===//

#include "BoltScriptIndex.h"

#include "zbrs/Support/InputKind.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

namespace zbrs {

static Error failIndex(const Twine &Message) {
  return fail(Message, "copy the file again, or convert the recording itself");
}

Expected<BoltScriptIndex> BoltScriptIndex::parse(StringRef Header) {
  BoltScriptIndex Index;
  for (StringRef Field :
       llvm::split(Header.drop_front(BoltScriptMagic.size()), ';')) {
    if (Field.trim().empty())
      continue;
    auto [Name, Digits] = Field.trim().split('=');
    auto Kind = llvm::StringSwitch<std::optional<Part>>(Name)
                    .StartsWith("BUILDID", Part::BuildIds)
                    .Case("MMAP", Part::Mappings)
                    .Case("MAIN", Part::Samples)
                    .Case("TASK", Part::Tasks)
                    .Case("MEM", Part::Loads)
                    .Default(std::nullopt);
    uint64_t Size;
    if (!Kind || Digits.getAsInteger(16, Size))
      return failIndex("the list of parts is malformed");
    Index.Parts.emplace_back(*Kind, Size);
  }
  return Index;
}

void BoltScriptIndex::dropFinished() {
  while (!Parts.empty() && !Parts.front().second)
    Parts.pop_front();
}

Expected<BoltScriptIndex::Part> BoltScriptIndex::take(StringRef Line) {
  dropFinished();
  if (Parts.empty() && Line.trim().empty())
    return Part::Tasks;
  if (Parts.empty() || Parts.front().second <= Line.size())
    return failIndex("the sizes in the first line do not fit the text");
  Parts.front().second -= Line.size() + 1;
  return Parts.front().first;
}

Error BoltScriptIndex::finish() {
  dropFinished();
  return Parts.empty() ? Error::success() : failIndex("the text is cut short");
}

} // namespace zbrs
