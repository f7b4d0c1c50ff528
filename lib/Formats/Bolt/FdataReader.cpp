//===- FdataReader.cpp - Read BOLT's text profile format ------------------===//

#include "zbrs/Formats/Bolt/FdataReader.h"

#include "Excerpt.h"

#include "zbrs/Support/Digits.h"
#include "zbrs/Support/Failure.h"
#include "zbrs/Support/InputKind.h"

#include "llvm/ADT/StringMap.h"

#include <map>

namespace zbrs {
namespace {

constexpr StringRef TranslatedHeader = "boltedcollection";

/// BOLT after 22 writes the second spelling.
bool isPlainHeader(StringRef Word) {
  return Word == "no_lbr" || Word == "no_brstack";
}

std::string unescape(StringRef Escaped) {
  std::string Name;
  for (size_t At = 0; At < Escaped.size(); ++At) {
    At += Escaped[At] == '\\' && At + 1 < Escaped.size();
    Name += Escaped[At];
  }
  return Name;
}

/// Takes a line apart. A step that fails returns false, stays before the field
/// at fault, and says in wanted() what should be there.
class FieldScanner {
public:
  explicit FieldScanner(StringRef Line) : At(Line.begin()), End(Line.end()) {
    skipBlanks();
  }

  bool atEnd() const { return At == End; }
  StringRef wanted() const { return Wanted; }

  /// Reads up to the next space that has no backslash before it.
  StringRef word() {
    StringRef Rest(At, End - At);
    size_t Size = Rest.find(' ');
    while (Size != StringRef::npos && isEscaped(At + Size))
      Size = Rest.find(' ', Size + 1);
    StringRef Word = Rest.take_front(Size);
    At = Word.end();
    skipBlanks();
    return Word;
  }

  bool record(bool HasIpSamples, FdataRecord &Record, StringRef Likely = "") {
    using enum FdataRecord::Kind;
    bool IsLoad = !atEnd() && *At >= '3' && *At <= '5';
    Record.Type = IsLoad ? Load : HasIpSamples ? Sample : Branch;
    Record.To = {};
    Record.Mispredicted = 0;
    return place(IsLoad, Record.From, Likely) &&
           (Record.Type == Sample ||
            place(IsLoad, Record.To, Record.From.EscapedName)) &&
           (Record.Type != Branch || count(Record.Mispredicted)) &&
           count(Record.Count) && (atEnd() || want("the end of the line"));
  }

private:
  static bool isBlank(char Letter) { return Letter == ' ' || Letter == '\t'; }

  void skipBlanks() {
    while (At != End && isBlank(*At))
      ++At;
  }

  bool isEscaped(const char *Letter) const {
    const char *First = Letter;
    while (First != At && First[-1] == '\\')
      --First;
    return (Letter - First) % 2 != 0;
  }

  bool want(StringRef What) {
    Wanted = What;
    return false;
  }

  template <unsigned Base> bool number(uint64_t &Value) {
    StringRef Rest(At, End - At);
    if (!consumeDigits<Base>(Rest, Value) ||
        (!Rest.empty() && !isBlank(Rest.front())))
      return false;
    At = Rest.begin();
    skipBlanks();
    return true;
  }

  bool count(uint64_t &Value) { return number<10>(Value) || want("a count"); }

  /// As word(), but far quicker if the word is \p Likely, which it returns
  /// then.
  StringRef name(StringRef Likely) {
    StringRef Rest(At, End - At);
    if (Likely.empty() || Rest.size() <= Likely.size() ||
        Rest[Likely.size()] != ' ' || !Rest.starts_with(Likely))
      return word();
    At += Likely.size() + 1;
    skipBlanks();
    return Likely;
  }

  bool place(bool IsLoad, FdataPlace &Place, StringRef Likely) {
    // The two kinds after this one mean a global and a local symbol, which
    // BOLT treats alike.
    char NoSymbol = IsLoad ? '3' : '0';
    if (End - At < 2 || *At < NoSymbol || *At > NoSymbol + 2 || !isBlank(At[1]))
      return want(End - At == 1 ? "more of the record"
                  : IsLoad      ? "3, 4 or 5"
                                : "0, 1 or 2");
    Place.IsSymbol = *At++ != NoSymbol;
    skipBlanks();
    Place.EscapedName = name(Likely);
    return number<16>(Place.Offset) || want("a hexadecimal offset");
  }

  const char *At;
  const char *End;
  StringRef Wanted;
};

[[gnu::noinline]] Error failInRecord(const LineReader &Lines, StringRef Line,
                                     FieldScanner Fields,
                                     FdataRecord::Kind Type) {
  StringRef First = FieldScanner(Line).word();
  if (isPlainHeader(First) || First == TranslatedHeader)
    return Lines.failAtLine("the header '" + First + "' follows a record",
                            "merge profiles rather than concatenate them");
  StringRef Form = "a branch is 'KIND NAME OFFSET KIND NAME OFFSET "
                   "MISPREDICTED COUNT'";
  if (Type == FdataRecord::Kind::Sample)
    Form = "after 'no_lbr', a sample is 'KIND NAME OFFSET COUNT'";
  else if (Type == FdataRecord::Kind::Load)
    Form = "a load is 'KIND NAME OFFSET KIND NAME OFFSET COUNT'";
  return Lines.failAtLine("expected " + Fields.wanted() + ", but found " +
                              excerpt(Fields.word()),
                          Form + "; mend the line, or make the profile again");
}

} // namespace

std::string FdataPlace::name() const { return unescape(EscapedName); }

Expected<FdataReader> FdataReader::open(LineReader &Lines) {
  FdataReader Reader(Lines);
  FdataHeader &Header = Reader.Header;
  while (true) {
    Expected<std::optional<StringRef>> Line = Lines.next();
    if (!Line)
      return Line.takeError();
    if (!*Line) {
      if (Header.HasIpSamples || Header.IsTranslated)
        return Reader;
      return fail("the profile is empty", "make it again");
    }
    if ((*Line)->starts_with("PERFILE2"))
      return fail("this is a recording, not a profile",
                  "convert it with zbrs-convert first");
    if ((*Line)->starts_with(CountsMagic))
      return fail(
          "this is a counts file, not a profile",
          "give zbrs-convert or zbrs-merge its name; it cannot be piped");
    FieldScanner Fields((*Line)->rtrim());
    StringRef First = Fields.word();
    if (isPlainHeader(First)) {
      Header.HasIpSamples = true;
      while (!Fields.atEnd()) {
        StringRef Event = Fields.word();
        Event.consume_back(":"); // As 'perf script' prints it.
        Header.Events.push_back(unescape(Event));
      }
    } else if (First == TranslatedHeader && Fields.atEnd()) {
      Header.IsTranslated = true;
    } else if (!First.empty()) {
      Lines.putBack();
      return Reader;
    }
  }
}

[[gnu::flatten]] Expected<bool> FdataReader::next(FdataRecord &Record,
                                                  StringRef Likely) {
  while (true) {
    Expected<std::optional<StringRef>> Line = Lines->next();
    if (!Line)
      return Line.takeError();
    if (!*Line)
      return false;
    FieldScanner Fields(**Line);
    if (Fields.atEnd())
      continue;
    if (!Fields.record(Header.HasIpSamples, Record, Likely))
      return failInRecord(*Lines, **Line, Fields, Record.Type);
    for (const FdataPlace *Place : {&Record.From, &Record.To})
      if (Place->IsSymbol && Place->Offset > UINT32_MAX)
        return Lines->failAtLine("the offset in " +
                                     excerpt(Place->EscapedName) +
                                     " is past the limit of 4 GiB",
                                 "remove the line");
    return true;
  }
}

} // namespace zbrs
