//===- Failure.h - Errors with a kind and a remedy ------------------------===//
//
// A message names the place and the cause, in lower case and without a full
// stop. The note after it says what to do; each of its lines is printed as a
// note of its own. Both are for people: code goes by the kind.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_SUPPORT_FAILURE_H
#define ZBRS_SUPPORT_FAILURE_H

#include "zbrs/Support/Setting.h"

#include <cerrno>
#include <string>

namespace zbrs {

enum class FailureKind {
  Runtime,
  Usage,         ///< The settings contradict each other, or the input.
  UnknownFormat, ///< The input is of no kind that zbrs reads.
  Malformed,     ///< One piece of the input is, and the rest may be of use.
  NotSampled,    ///< The recording has nothing of use on the binary.
  OtherBuild,    ///< The recording is of another build of the binary.
  CommandNotFound,
  CommandNotExecutable,
};

/// An error or a warning.
struct Diagnostic {
  std::string Message;
  std::string Note;
  FailureKind Kind = FailureKind::Runtime;
};

class Failure : public llvm::ErrorInfo<Failure> {
public:
  explicit Failure(Diagnostic Text) : Text(std::move(Text)) {}

  void log(raw_ostream &OS) const override { OS << Text.Message; }
  std::error_code convertToErrorCode() const override {
    return llvm::inconvertibleErrorCode();
  }

  static char ID;
  Diagnostic Text;
};

Error fail(Diagnostic Text);
Error fail(FailureKind Kind, const Twine &Message, const Twine &Note = "");
Error fail(const Twine &Message, const Twine &Note = "");
Error failUsage(const Twine &Message, const Twine &Note = "");

/// Returns "<Action>: <description of Code>".
Error failErrno(int Code, const Twine &Action, const Twine &Note = "");

/// Puts "<Place>: " in front of the message of \p Err, and keeps the rest.
Error locate(const Twine &Place, Error Err);

/// Consumes \p Err, which must be a failure.
Diagnostic takeDiagnostic(Error Err);

/// Whether \p Err has a failure of that kind. It is left as it was.
bool hasKind(Error &Err, FailureKind Kind);

} // namespace zbrs

#endif // ZBRS_SUPPORT_FAILURE_H
