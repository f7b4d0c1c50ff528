//===- YamlCursor.h - Walk YAML without building a tree -------------------===//
//
// llvm::yaml::Input builds a tree of some forty times the size of the text.
// This holds one line. The caller says what comes next, so nesting is no deeper
// than its schema. It reads block and flow collections, comments, and scalars
// that end on the line where they start; not anchors, tags or block scalars.
//
// The first fault is kept, and the input seems to end there.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_FORMATS_BOLT_YAMLCURSOR_H
#define ZBRS_LIB_FORMATS_BOLT_YAMLCURSOR_H

#include "zbrs/Support/Digits.h"
#include "zbrs/Support/Failure.h"
#include "zbrs/Support/LineReader.h"

#include <limits>

namespace zbrs {

/// A key of a mapping, and the integer that takes its value, or else the
/// function that reads it.
template <size_t Size, typename Target> struct YamlKey {
  const char (&Name)[Size];
  Target &&Value;
  bool IsRequired;
};

template <size_t Size, typename Target>
YamlKey<Size, Target> requiredKey(const char (&Name)[Size], Target &&Value) {
  return {Name, std::forward<Target>(Value), true};
}
template <size_t Size, typename Target>
YamlKey<Size, Target> optionalKey(const char (&Name)[Size], Target &&Value) {
  return {Name, std::forward<Target>(Value), false};
}

class YamlCursor {
public:
  using KeyRefuser = void (*)(YamlCursor &, StringRef Key);

  /// \p RefuseKey gets each key that a mapping does not have.
  YamlCursor(LineReader &Lines, KeyRefuser RefuseKey)
      : Lines(Lines), RefuseKey(RefuseKey) {}

  /// Takes a YamlKey for each key that the mapping may have.
  void mapping(const auto &...Keys) {
    bool IsFlow = consume('{');
    uint64_t FirstLine = Lines.lineNumber();
    size_t Indent = column();
    unsigned Seen = 0;
    for (bool HasMore = !IsFlow || openFlow('}'); HasMore;
         HasMore = IsFlow ? continueFlow('}') : continueMapping(Indent))
      if (unsigned Index = 0; !(readEntry(Keys, 1 << Index++, Seen) || ...))
        rejectKey();
    auto Check = [&, Bit = 1U](const auto &Key) mutable {
      if (Key.IsRequired && !(Seen & Bit))
        rejectMissing(Key.Name, FirstLine);
      Bit <<= 1;
    };
    (Check(Keys), ...);
  }

  void sequence(auto ReadItem) {
    bool IsFlow = consume('[');
    if (!IsFlow && !atDash())
      return rejectExpecting("a list");
    size_t Indent = column();
    for (bool HasMore = IsFlow ? openFlow(']') : continueSequence(Indent);
         HasMore;
         HasMore = IsFlow ? continueFlow(']') : continueSequence(Indent))
      ReadItem();
  }

  std::string text();
  /// Returns whether the scalar is \p Yes rather than \p No.
  bool choice(StringRef Yes, StringRef No);

  /// Skips \p Token if it is next.
  bool consume(StringRef Token) {
    return advance() && Rest.consume_front(Token);
  }
  bool atEnd() { return !advance(); }

  void reject(const Twine &Message, const Twine &Note);
  void rejectExpecting(const Twine &Wanted);
  void reject(Error Err);
  Error error() const;

private:
  /// Moves to the next token, and returns whether there is one.
  bool advance() {
    Rest = skipSpaces(Rest);
    return atToken() || advanceFurther();
  }
  bool advanceFurther();
  static StringRef skipSpaces(StringRef Text) {
    const char *At = Text.begin(), *End = Text.end();
    while (At != End && *At == ' ')
      ++At;
    return {At, size_t(End - At)};
  }
  bool atToken() const { return !Rest.empty() && uint8_t(Rest.front()) > '#'; }
  bool consume(char Letter) { return advance() && consumeLetter(Rest, Letter); }
  size_t column() const { return Line.size() - Rest.size(); }
  bool atDash() const {
    return !Rest.empty() && Rest[0] == '-' &&
           (Rest.size() == 1 || Rest[1] == ' ');
  }
  bool atMarker() const;

  // These return whether an item follows.
  bool openFlow(char Closer) {
    ++FlowDepth;
    return !closeFlow(Closer);
  }
  bool continueFlow(char Closer) {
    if (!consume(',') && (Rest.empty() || Rest.front() != Closer))
      rejectSeparator(Closer);
    return !closeFlow(Closer);
  }
  bool continueMapping(size_t Indent) {
    if (advance() && column() == Indent && !atDash() && (Indent || !atMarker()))
      return true;
    if (column() > Indent)
      rejectIndent(Indent);
    return false;
  }
  bool continueSequence(size_t Indent) {
    return advance() && column() == Indent && atDash() && consume('-');
  }

  bool closeFlow(char Closer) {
    bool IsOver = consume(Closer) || Fault;
    FlowDepth -= IsOver;
    return IsOver;
  }

  template <size_t Size, typename Target>
  bool readEntry(const YamlKey<Size, Target> &Key, unsigned Bit,
                 unsigned &Seen) {
    if (Rest.size() < Size || Rest[Size - 1] != ':' ||
        std::memcmp(Rest.begin(), Key.Name, Size - 1) != 0)
      return false;
    if (Seen & Bit) {
      rejectRepeated(Key.Name);
      return true;
    }
    Seen |= Bit;
    Rest = StringRef(Rest.data() + Size, Rest.size() - Size);
    using Value = std::remove_reference_t<Target>;
    if constexpr (std::is_integral_v<Value>)
      Key.Value = numberUpTo(std::numeric_limits<Value>::max());
    else
      Key.Value();
    return true;
  }

  bool endsScalar(char Letter) const {
    return FlowDepth && (Letter == ',' || Letter == ']' || Letter == '}');
  }
  StringRef peekPlain();
  void unescapeTo(std::string &Text);
  uint64_t numberUpTo(uint64_t Limit);

  void rejectKey();
  void rejectRepeated(StringRef Key);
  void rejectMissing(StringRef Key, uint64_t FirstLine);
  void rejectSeparator(char Closer);
  void rejectIndent(size_t Indent);

  LineReader &Lines;
  KeyRefuser RefuseKey;
  StringRef Line;
  StringRef Rest; ///< The unread end of Line.
  unsigned FlowDepth = 0;
  std::optional<Diagnostic> Fault;
};

} // namespace zbrs

#endif // ZBRS_LIB_FORMATS_BOLT_YAMLCURSOR_H
