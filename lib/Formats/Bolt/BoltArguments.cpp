//===- BoltArguments.cpp - A command line of llvm-bolt's ------------------===//

#include "zbrs/Formats/Bolt/BoltArguments.h"

#include "llvm/ADT/STLExtras.h"

namespace zbrs {

std::optional<StringRef> BoltArguments::find(StringRef Flag) const {
  for (StringRef Word : llvm::reverse(Words))
    if (auto [Name, Value] = Word.ltrim('-').split('='); Name == Flag)
      return Value;
  return std::nullopt;
}

std::optional<bool> BoltArguments::findSwitch(StringRef Flag) const {
  std::optional<StringRef> Value = find(Flag);
  if (!Value)
    return std::nullopt;
  return *Value != "0" && !Value->equals_insensitive("false");
}

StringRef BoltArguments::findCodeChange(bool IsPltProven) const {
  // A flag that is missing here costs speed and no more: what it changes is
  // then pinned.
  for (StringRef Flag : {"inline-all",
                         "inline-small-functions",
                         "force-inline",
                         "inline-memcpy",
                         "memcpy1-spec",
                         "indirect-call-promotion",
                         "icp",
                         "plt",
                         "frame-opt",
                         "peepholes",
                         "simplify-rodata-loads",
                         "reg-reassign",
                         "cmov-conversion",
                         "three-way-branch",
                         "jt-footprint-reduction",
                         "insert-retpolines",
                         "hugify",
                         "icf",
                         "reorder-data",
                         "align-functions",
                         "align-functions-max-bytes",
                         "use-compact-aligner"})
    if (findSwitch(Flag).value_or(false) && find(Flag) != "none" &&
        !(IsPltProven && Flag == "plt"))
      return Flag;
  return "";
}

} // namespace zbrs
