//===- Preaggregated.cpp - BOLT's pre-aggregated text ---------------------===//

#include "zbrs/Formats/Bolt/Preaggregated.h"

#include "Excerpt.h"

#include "zbrs/Support/Setting.h"

#include "llvm/ADT/StringExtras.h"

#include <algorithm>

namespace zbrs {
namespace {

using RecordKind = PreaggregatedKey::Kind;

struct Syntax {
  RecordKind Type;
  size_t Addresses;
  StringRef Fields;
};

constexpr Syntax Syntaxes[] = {
    {RecordKind::Branch, 2, "FROM TO COUNT [MISPREDICTED]"},
    {RecordKind::Run, 2, "START END COUNT"},
    {RecordKind::RunFromOutside, 2, "START END COUNT"},
    {RecordKind::RunAfterReturn, 2, "START END COUNT"},
    {RecordKind::Trace, 3, "FROM START END COUNT [MISPREDICTED]"},
    {RecordKind::ReturnTrace, 3, "FROM START END COUNT [MISPREDICTED]"},
    {RecordKind::Sample, 1, "ADDRESS COUNT"},
};

const Syntax *findSyntax(char Letter) {
  const Syntax *Found =
      std::ranges::find(Syntaxes, RecordKind(Letter), &Syntax::Type);
  return Found == std::end(Syntaxes) ? nullptr : Found;
}

/// The highest addresses are markers, and may be written as -1, -2 and -3.
constexpr uint64_t MarkerCount = 3;

/// A trace whose source is a marker has no branch, and is just a run.
PreaggregatedKey withoutMarker(const PreaggregatedKey &Key) {
  constexpr RecordKind Runs[MarkerCount] = {
      RecordKind::Run, RecordKind::RunFromOutside, RecordKind::RunAfterReturn};
  uint64_t Marker = ~raw(Key.Addresses[0]);
  if (Marker >= MarkerCount ||
      (Key.Type != RecordKind::Trace && Key.Type != RecordKind::ReturnTrace))
    return Key;
  return {Key.Type == RecordKind::Trace ? Runs[Marker]
                                        : RecordKind::RunAfterReturn,
          {Key.Addresses[1], Key.Addresses[2]}};
}

class RecordParser {
public:
  RecordParser(const LineReader &Lines, const BuildId &Own, StringRef Line)
      : Lines(Lines), Own(Own), Rest(Line) {}

  Error addTo(Preaggregated &Sum) {
    StringRef Letter = nextWord();
    if (Letter.empty())
      return Error::success();
    if (Letter == "E")
      return addEvent(Sum);
    Form = Letter.size() == 1 ? findSyntax(Letter.front()) : nullptr;
    if (!Form)
      return Lines.failAtLine(excerpt(Letter) +
                                  " starts no pre-aggregated record",
                              "a record starts with B, F, f, r, T, R, S or E; "
                              "for a recording, leave out " +
                                  Setting::Preaggregated);

    PreaggregatedKey Key{Form->Type};
    TraceCount Count;
    bool HasBranch = Form->Type == RecordKind::Branch || Form->Addresses == 3;
    for (size_t Index = 0; Index < Form->Addresses; ++Index)
      if (Error Err = readAddress(Key.Addresses[Index]))
        return Err;
    if (Error Err = readCount(Count.Taken))
      return Err;
    if (HasBranch && !Rest.ltrim().empty())
      if (Error Err = readCount(Count.Mispredicted))
        return Err;
    if (StringRef Extra = nextWord(); !Extra.empty())
      return failExpecting("the end of the line", Extra);
    Sum.Records[withoutMarker(Key)] += Count;
    return Error::success();
  }

private:
  StringRef nextWord() {
    StringRef Word;
    std::tie(Word, Rest) = llvm::getToken(Rest);
    return Word;
  }

  Error failExpecting(StringRef Wanted, StringRef Found) const {
    return Lines.failAtLine(
        "expected " + Wanted + ", but found " + excerpt(Found),
        formatv("write '{0} {1}', with hexadecimal addresses and decimal "
                "counts",
                char(Form->Type), Form->Fields));
  }

  Error addEvent(Preaggregated &Sum) {
    StringRef Name = nextWord();
    if (Name.empty() || !nextWord().empty())
      return Lines.failAtLine("expected one name of an event",
                              "write 'E NAME'");
    Name.consume_back(":"); // As 'perf script' prints it.
    Sum.Events.emplace(Name);
    return Error::success();
  }

  Error readAddress(LinkAddress &Address) {
    StringRef Word = nextWord(), Digits = Word;
    bool IsOwn = true;
    if (auto [Object, Offset] = Word.split(':'); Object != Word) {
      std::string Id;
      Object.consume_front_insensitive("0x");
      if (Object.equals_insensitive("X"))
        IsOwn = false;
      else if (!Object.empty() && llvm::tryGetFromHex(Object, Id))
        IsOwn = BuildId(asBytes(Id)) == Own;
      else
        return failExpecting("a build id or X before the colon", Word);
      Digits = Offset;
    }
    uint64_t Value = 0;
    bool IsNegative = Digits.consume_front("-");
    Digits.consume_front_insensitive("0x");
    if (Digits.getAsInteger(16, Value) ||
        (IsNegative && Value - 1 >= MarkerCount))
      return failExpecting("an address", Word);
    Value = IsNegative ? -Value : Value;
    Address = LinkAddress(IsOwn || ~Value < MarkerCount ? Value : 0);
    return Error::success();
  }

  Error readCount(uint64_t &Count) {
    StringRef Word = nextWord();
    if (Word.getAsInteger(10, Count))
      return failExpecting("a count", Word);
    return Error::success();
  }

  const LineReader &Lines;
  const BuildId &Own;
  StringRef Rest;
  const Syntax *Form = nullptr;
};

} // namespace

Error readPreaggregated(LineReader &Lines, const BuildId &Own,
                        Preaggregated &Sum) {
  while (true) {
    Expected<std::optional<StringRef>> Line = Lines.next();
    if (!Line || !*Line)
      return Line.takeError();
    if (Error Err = RecordParser(Lines, Own, **Line).addTo(Sum))
      return Err;
  }
}

void writePreaggregated(const Preaggregated &Source, raw_ostream &OS) {
  for (std::string Name : Source.Events) {
    std::ranges::replace_if(Name, llvm::isSpace, '_');
    OS << "E " << Name << ":\n";
  }
  // BOLT reads counts as signed.
  auto Clamp = [](uint64_t N) { return std::min<uint64_t>(N, INT64_MAX); };
  for (const auto &[Key, Count] : Source.Records) {
    OS << char(Key.Type) << ' ';
    for (LinkAddress Address :
         std::span(Key.Addresses).first(findSyntax(char(Key.Type))->Addresses))
      OS.write_hex(raw(Address)) << ' ';
    OS << Clamp(Count.Taken);
    if (Key.Type == RecordKind::Branch)
      OS << ' ' << Clamp(Count.Mispredicted);
    OS << '\n';
  }
}

} // namespace zbrs
