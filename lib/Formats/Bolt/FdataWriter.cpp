//===- FdataWriter.cpp - BOLT's text profile format -----------------------===//

#include "zbrs/Formats/Bolt/FdataWriter.h"

#include <charconv>

namespace zbrs {
namespace {

std::string escape(StringRef Name) {
  if (!Name.contains(' ') && !Name.contains('\\') && !Name.contains('\n'))
    return Name.str();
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

/// A number as text, without the cost of raw_ostream's general formatting.
class Digits {
public:
  Digits(uint64_t Value, int Base)
      : Size(std::to_chars(Text, std::end(Text), Value, Base).ptr - Text) {}

  friend raw_ostream &operator<<(raw_ostream &OS, const Digits &Number) {
    return OS << StringRef(Number.Text, Number.Size);
  }

private:
  char Text[20];
  size_t Size;
};

/// BOLT reads counts as signed (DataReader::parseNumberField).
Digits clampCount(uint64_t Count) {
  return {std::min<uint64_t>(Count, INT64_MAX), 10};
}

} // namespace

void writeFdata(const FdataProfile &Source, raw_ostream &OS) {
  std::vector<std::string> Names;
  Names.reserve(Source.names().size());
  for (StringRef Name : Source.names())
    Names.push_back(escape(Name));

  // The first field says what kind of place follows.
  auto Write = [&](char SymbolKind, FdataLocation Place) {
    char BareKind = SymbolKind == '1' ? '0' : '3';
    if (Place.isKnown()) {
      OS << SymbolKind << ' ' << Names[Place.Name] << ' '
         << Digits(Place.Offset, 16) << ' ';
    } else if (Place.Offset) {
      const BarePlace &Bare = Source.barePlaces()[Place.Offset - 1];
      OS << BareKind << ' ' << escape(Bare.Name) << ' '
         << Digits(Bare.Address, 16) << ' ';
    } else {
      OS << BareKind << " [unknown] 0 ";
    }
  };

  if (Source.hasIpSamples()) {
    OS << "no_lbr";
    for (StringRef Event : Source.events())
      OS << ' ' << escape(Event) << ':';
    OS << '\n';
  }
  // llvm-bolt reads the two headers only in this order (DataReader::parse).
  if (Source.isTranslated())
    OS << "boltedcollection\n";
  for (const SampleRecord &Record : Source.samples()) {
    Write('1', Record.At);
    OS << clampCount(Record.Count) << '\n';
  }
  for (const BranchRecord &Record : Source.branches()) {
    Write('1', Record.From);
    Write('1', Record.To);
    OS << clampCount(Record.Mispredicted) << ' ' << clampCount(Record.Count)
       << '\n';
  }
  // BOLT stops reading at any other line that follows a load
  // (DataReader::parse).
  for (const LoadRecord &Record : Source.loads()) {
    Write('4', Record.Instruction);
    Write('4', Record.Data);
    OS << clampCount(Record.Count) << '\n';
  }
}

} // namespace zbrs
