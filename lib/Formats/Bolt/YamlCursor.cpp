//===- YamlCursor.cpp - Walk YAML without building a tree -----------------===//

#include "YamlCursor.h"

#include "Excerpt.h"

#include "llvm/Support/ConvertUTF.h"

namespace zbrs {

constexpr StringRef YamlRemedy = "mend the line, or make the profile again";

void YamlCursor::reject(Error Err) {
  Diagnostic Text = takeDiagnostic(std::move(Err));
  if (!Fault)
    Fault = std::move(Text);
  Line = Rest = "";
}

void YamlCursor::reject(const Twine &Message, const Twine &Note) {
  reject(Lines.failAtLine(Message, Note));
}

void YamlCursor::rejectExpecting(const Twine &Wanted) {
  reject("expected " + Wanted + ", but found " + excerpt(Rest), YamlRemedy);
}

Error YamlCursor::error() const {
  return Fault ? fail(Fault->Message, Fault->Note) : Error::success();
}

void YamlCursor::rejectKey() {
  StringRef Key = Rest.take_while([](char Letter) {
    return llvm::isAlnum(Letter) || Letter == '-' || Letter == '_';
  });
  if (Key.empty() || !Rest.substr(Key.size()).starts_with(":"))
    return rejectExpecting("a key");
  RefuseKey(*this, Key);
}

void YamlCursor::rejectRepeated(StringRef Key) {
  reject("the key " + excerpt(Key) + " is repeated", YamlRemedy);
}

void YamlCursor::rejectMissing(StringRef Key, uint64_t FirstLine) {
  reject(fail("line " + Twine(FirstLine) + ": the key '" + Key +
                  "' is missing from this entry",
              YamlRemedy));
}

void YamlCursor::rejectSeparator(char Closer) {
  rejectExpecting("',' or '" + Twine(Closer) + "'");
}

void YamlCursor::rejectIndent(size_t Indent) {
  rejectExpecting("a key in column " + Twine(Indent + 1));
}

bool YamlCursor::advanceFurther() {
  while (!Fault) {
    while (!Rest.empty() && llvm::isSpace(Rest.front()))
      Rest = Rest.drop_front();
    if (!Rest.empty() && Rest.front() != '#')
      return true;
    Line = Rest = "";
    Expected<std::optional<StringRef>> Next = Lines.next();
    if (!Next) {
      reject(Next.takeError());
    } else if (*Next) {
      Line = **Next;
      Rest = skipSpaces(Line);
      if (atToken())
        return true;
    } else {
      break;
    }
  }
  return false;
}

bool YamlCursor::atMarker() const {
  return column() == 0 && (Rest.starts_with("...") || Rest.starts_with("---"));
}

StringRef YamlCursor::peekPlain() {
  Rest = Rest.drop_while(llvm::isSpace);
  StringRef Scalar =
      Rest.take_until([&](char Letter) { return endsScalar(Letter); });
  return Scalar.take_front(Scalar.find(" #")).rtrim();
}

/// Reads what follows a backslash.
void YamlCursor::unescapeTo(std::string &Text) {
  constexpr StringRef Letters = "0abtnvfre \"/\\N_LP";
  constexpr char32_t Meanings[] =
      U"\0\a\b\t\n\v\f\r\x1b \"/\\\x85\xa0\x2028\x2029";
  size_t Width = StringRef("xuU").find(Rest.front());
  size_t Digits = Width == StringRef::npos ? 0 : 2 << Width;
  unsigned Code = UINT_MAX;
  if (size_t Index = Letters.find(Rest.front()); Index != StringRef::npos)
    Code = Meanings[Index];
  else if (Rest.size() <= Digits ||
           Rest.substr(1, Digits).getAsInteger(16, Code))
    return rejectExpecting("an escape");
  char Encoded[UNI_MAX_UTF8_BYTES_PER_CODE_POINT];
  char *End = Encoded;
  if (!llvm::ConvertCodePointToUTF8(Code, End))
    return rejectExpecting("a code point");
  Text.append(Encoded, End);
  Rest = Rest.drop_front(1 + Digits);
}

std::string YamlCursor::text() {
  std::string Text;
  Rest = Rest.ltrim();
  StringRef Plain = Rest.starts_with("\"") ? Rest : peekPlain();
  if (Plain.empty() || StringRef("&*!|>[{#").contains(Plain.front())) {
    rejectExpecting("plain or quoted text");
    return Text;
  }
  char Quote = Plain.front();
  if (Quote != '"' && Quote != '\'') {
    Rest = Rest.drop_front(Plain.size());
    return Plain.str();
  }
  for (Rest = Rest.drop_front(); !Rest.empty();) {
    const char *Special =
        std::find_if(Rest.begin(), Rest.end() - 1,
                     [&](char Any) { return Any == Quote || Any == '\\'; });
    StringRef Simple = Rest.take_front(Special - Rest.begin());
    Text += Simple;
    Rest = Rest.drop_front(Simple.size());
    char Letter = Rest.front();
    Rest = Rest.drop_front();
    if (Letter == Quote && (Quote == '"' || !Rest.consume_front("'")))
      return Text;
    if (Letter == '\\' && Quote == '"' && !Rest.empty())
      unescapeTo(Text);
    else
      Text += Letter;
  }
  rejectExpecting("a closing quote");
  return Text;
}

bool YamlCursor::choice(StringRef Yes, StringRef No) {
  std::string Text = text();
  if (!Yes.equals_insensitive(Text) && !No.equals_insensitive(Text))
    reject("expected '" + Yes + "' or '" + No + "', but found " + excerpt(Text),
           YamlRemedy);
  return Yes.equals_insensitive(Text);
}

uint64_t YamlCursor::numberUpTo(uint64_t Limit) {
  // The two spellings that tools write. A leading zero would mean octal.
  StringRef After = skipSpaces(Rest);
  uint64_t Value = 0;
  if (!consumeLetter(After, '0')
          ? consumeDigits<10>(After, Value)
          : !consumeLetter(After, 'x') || consumeDigits<16>(After, Value)) {
    After = skipSpaces(After);
    if (Value <= Limit && (After.empty() || endsScalar(After.front()))) {
      Rest = After;
      return Value;
    }
  }

  StringRef Digits = peekPlain();
  if (Digits.getAsInteger(0, Value) || Value > Limit)
    rejectExpecting("a number from 0 to " + Twine(Limit));
  else
    Rest = Rest.drop_front(Digits.size());
  return Value;
}

} // namespace zbrs
