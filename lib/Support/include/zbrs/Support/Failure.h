//===- Failure.h - Errors that carry a remedy -----------------------------===//
//
// A message names the place and the cause, in lower case and without a full
// stop. The note after it says what to do; each of its lines is printed as a
// note of its own.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_SUPPORT_FAILURE_H
#define ZBRS_SUPPORT_FAILURE_H

#include "zbrs/Support/LLVM.h"

#include <cerrno>
#include <string>

namespace zbrs {

/// The text of an error or a warning.
struct Diagnostic {
  std::string Message;
  std::string Note;
};

class Failure : public llvm::ErrorInfo<Failure> {
public:
  /// A mistake on the command line gives the tool another exit status.
  enum class Kind { Runtime, Usage };

  Failure(Kind Cause, Diagnostic Text) : Cause(Cause), Text(std::move(Text)) {}

  void log(raw_ostream &OS) const override { OS << Text.Message; }
  std::error_code convertToErrorCode() const override {
    return llvm::inconvertibleErrorCode();
  }

  static char ID;
  Kind Cause;
  Diagnostic Text;
};

Error fail(const Twine &Message, const Twine &Note = "");
Error failUsage(const Twine &Message, const Twine &Note = "");

/// Returns "<Action>: <description of Code>".
Error failErrno(int Code, const Twine &Action, const Twine &Note = "");

/// Puts "<Place>: " in front of the message of \p Err, and keeps its note.
Error locate(const Twine &Place, Error Err);

/// Consumes \p Err, which must be a failure, and returns its text.
Diagnostic takeDiagnostic(Error Err);

} // namespace zbrs

#endif // ZBRS_SUPPORT_FAILURE_H
