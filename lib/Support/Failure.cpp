//===- Failure.cpp - Errors that carry a remedy ---------------------------===//

#include "zbrs/Support/Failure.h"

#include "llvm/Support/Errno.h"

namespace zbrs {

char Failure::ID;

Error fail(Diagnostic Text) {
  return llvm::make_error<Failure>(std::move(Text));
}

Error fail(FailureKind Kind, const Twine &Message, const Twine &Note) {
  return fail(Diagnostic{Message.str(), Note.str(), Kind});
}

Error fail(const Twine &Message, const Twine &Note) {
  return fail(FailureKind::Runtime, Message, Note);
}

Error failUsage(const Twine &Message, const Twine &Note) {
  return fail(FailureKind::Usage, Message, Note);
}

Error failErrno(int Code, const Twine &Action, const Twine &Note) {
  return fail(Action + ": " + llvm::sys::StrError(Code), Note);
}

Error locate(const Twine &Place, Error Err) {
  return llvm::handleErrors(
      std::move(Err),
      [&](std::unique_ptr<Failure> Ours) -> Error {
        Ours->Text.Message = (Place + ": " + Ours->Text.Message).str();
        return Error(std::move(Ours));
      },
      [&](const llvm::ErrorInfoBase &Foreign) {
        return fail(Place + ": " + Foreign.message());
      });
}

Diagnostic takeDiagnostic(Error Err) {
  Diagnostic Text;
  llvm::handleAllErrors(
      std::move(Err), [&](const Failure &Ours) { Text = Ours.Text; },
      [&](const llvm::ErrorInfoBase &Foreign) {
        Text.Message = Foreign.message();
      });
  return Text;
}

bool hasKind(Error &Err, FailureKind Kind) {
  bool IsFound = false;
  Err = llvm::handleErrors(std::move(Err), [&](std::unique_ptr<Failure> Each) {
    IsFound |= Each->Text.Kind == Kind;
    return Error(std::move(Each));
  });
  return IsFound;
}

} // namespace zbrs
