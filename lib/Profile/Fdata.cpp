//===- Fdata.cpp - BOLT's text profile format -----------------------------===//

#include "zbrs/Profile/Fdata.h"

namespace zbrs {
namespace {

std::string escape(StringRef Name) {
  std::string Escaped;
  Escaped.reserve(Name.size());
  for (char Letter : Name) {
    if (Letter == ' ' || Letter == '\\')
      Escaped += '\\';
    // The format cannot hold a newline; BOLT ignores a name that it lacks.
    Escaped += Letter == '\n' ? '?' : Letter;
  }
  return Escaped;
}

/// BOLT reads counts as signed.
uint64_t clampCount(uint64_t Count) {
  return std::min<uint64_t>(Count, INT64_MAX);
}

} // namespace

void writeFdata(const Profile &Source, raw_ostream &OS) {
  std::vector<std::string> Names;
  Names.reserve(Source.names().size());
  for (StringRef Name : Source.names())
    Names.push_back(escape(Name));

  for (const BranchRecord &Record : Source.records()) {
    for (Location End : {Record.From, Record.To}) {
      if (End.isKnown())
        (OS << "1 " << Names[End.Function] << ' ').write_hex(End.Offset) << ' ';
      else
        OS << "0 [unknown] 0 ";
    }
    OS << clampCount(Record.Mispredicted) << ' ' << clampCount(Record.Count)
       << '\n';
  }
}

} // namespace zbrs
