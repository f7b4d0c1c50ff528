//===- Console.cpp - What a tool says on standard error -------------------===//

#include "Console.h"

#include "Spelling.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

namespace zbrs {

std::string Console::spell(StringRef Text) const {
  return spellSettings(
      Text, [&](Setting Which) { return spellSetting(Which, Tool); });
}

void Console::say(const Twine &Line) const {
  std::string Text = spell((Tool + ": " + Line).str());
  // Names come from recordings and binaries, and must not drive the terminal.
  for (char &C : Text)
    if (llvm::isASCII(C) && !llvm::isPrint(C))
      C = '?';
  llvm::errs() << Text + "\n";
}

void Console::print(StringRef Kind, const Diagnostic &Text) const {
  if (IsJson) {
    auto Fix = [&](StringRef Any) {
      std::string Spelt = spell(Any);
      return llvm::json::isUTF8(Spelt) ? Spelt : llvm::json::fixUTF8(Spelt);
    };
    llvm::errs() << llvm::json::Value(llvm::json::Object{
                        {"level", Kind},
                        {"message", Fix(Text.Message)},
                        {"note", Fix(Text.Note)},
                        {"no_samples", Text.Kind == FailureKind::NotSampled}})
                 << '\n';
    return;
  }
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
