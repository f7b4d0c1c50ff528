//===- FdataWriter.cpp - BOLT's text profile format -----------------------===//

#include "zbrs/Formats/Bolt/FdataProfile.h"

#include "TextPiece.h"

#include "llvm/Support/raw_ostream.h"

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

} // namespace

void writeFdata(const FdataProfile &Source, raw_ostream &OS) {
  std::vector<std::string> Names;
  Names.reserve(Source.names().size());
  for (StringRef Name : Source.names())
    Names.push_back(escape(Name));

  // The first field says what kind of place follows.
  auto Put = [&](TextPiece &Text, char SymbolKind, FdataLocation Place) {
    char BareKind = SymbolKind == '1' ? '0' : '3';
    if (Place.isKnown()) {
      (Text << SymbolKind << ' ' << Names[Place.Name] << ' ').hex(Place.Offset);
    } else if (Place.Offset) {
      const BarePlace &Bare = Source.barePlaces()[Place.Offset - 1];
      (Text << BareKind << ' ' << escape(Bare.Name) << ' ').hex(Bare.Address);
    } else {
      Text << BareKind << " [unknown] 0";
    }
    Text << ' ';
  };
  auto WriteLines = [&](auto Records, auto PutFields) {
    constexpr size_t LinesInPiece = 1024;
    writeInPieces(OS, Records.size(), LinesInPiece,
                  [&](size_t Index, TextPiece &Text) {
                    PutFields(Records[Index], Text);
                    Text.count(Records[Index].Count) << '\n';
                  });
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
  WriteLines(Source.samples(), [&](const auto &Record, TextPiece &Text) {
    Put(Text, '1', Record.At);
  });
  WriteLines(Source.branches(), [&](const auto &Record, TextPiece &Text) {
    Put(Text, '1', Record.From);
    Put(Text, '1', Record.To);
    Text.count(Record.Mispredicted) << ' ';
  });
  // BOLT stops reading at any other line that follows a load
  // (DataReader::parse).
  WriteLines(Source.loads(), [&](const auto &Record, TextPiece &Text) {
    Put(Text, '4', Record.Instruction);
    Put(Text, '4', Record.Data);
  });
}

} // namespace zbrs
