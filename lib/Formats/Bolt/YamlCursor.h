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

#include "zbrs/Support/Failure.h"
#include "zbrs/Support/LineReader.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <limits>

namespace zbrs {

class YamlCursor {
public:
  explicit YamlCursor(LineReader &Lines) : Lines(Lines) {}

  /// Calls \p ReadValue with each key, and then checks for the \p Required.
  void mapping(std::initializer_list<StringRef> Required,
               llvm::function_ref<void(StringRef Key)> ReadValue);
  void sequence(llvm::function_ref<void()> ReadItem);
  std::string text();
  /// Returns whether the scalar is \p Yes rather than \p No.
  bool choice(StringRef Yes, StringRef No);
  template <typename Integer> void number(Integer &Value) {
    Value = numberUpTo(std::numeric_limits<Integer>::max());
  }

  /// Skips \p Token if it is next.
  bool consume(StringRef Token);
  bool atEnd() { return !advance(); }

  void reject(const Twine &Message, const Twine &Note);
  void rejectExpecting(const Twine &Wanted);
  void reject(Error Err);
  Error error() const;

private:
  /// Moves to the next token, and returns whether there is one.
  bool advance();
  size_t column() const { return Line.size() - Rest.size(); }
  bool atDash() const { return Rest == "-" || Rest.starts_with("- "); }
  bool atMarker() const;
  void flow(StringRef Closer, llvm::function_ref<void()> ReadItem);
  StringRef peekPlain();
  void unescapeTo(std::string &Text);
  uint64_t numberUpTo(uint64_t Limit);

  LineReader &Lines;
  StringRef Line;
  StringRef Rest; ///< The unread end of Line.
  unsigned FlowDepth = 0;
  std::optional<Diagnostic> Fault;
};

} // namespace zbrs

#endif // ZBRS_LIB_FORMATS_BOLT_YAMLCURSOR_H
