//===- Console.cpp - What a tool says on standard error -------------------===//

#include "Console.h"

#include "llvm/ADT/StringExtras.h"

namespace zbrs {

void Console::say(const Twine &Line) const {
  // Names come from recordings and binaries, and must not drive the terminal.
  std::string Text = (Tool + ": " + Line).str();
  for (char &C : Text)
    if (llvm::isASCII(C) && !llvm::isPrint(C))
      C = '?';
  llvm::errs() << Text + "\n";
}

void Console::print(StringRef Kind, const Diagnostic &Text) const {
  say(Kind + ": " + Text.Message);
  for (StringRef Line : llvm::split(Text.Note, '\n'))
    if (!Line.empty())
      say("note: " + Line);
}

void Console::warn(const Diagnostic &Warning) const {
  print("warning", Warning);
}

int Console::finish(Error Err) const {
  int Status = 0;
  llvm::handleAllErrors(
      std::move(Err),
      [&](const Failure &Ours) {
        print("error", Ours.Text);
        Status = Ours.Text.Kind == FailureKind::Usage ? 2 : 1;
      },
      [&](const llvm::ErrorInfoBase &Foreign) {
        print("error", {Foreign.message(), ""});
        Status = 1;
      });
  return Status;
}

std::string countOf(uint64_t Count, StringRef Noun, StringRef Plural) {
  if (Count == 1)
    return formatv("1 {0}", Noun);
  return formatv("{0:N} {1}", Count,
                 Plural.empty() ? (Noun + "s").str() : Plural.str());
}

} // namespace zbrs
