//===- BinaryReport.cpp - What a profile says of one binary ---------------===//

#include "zbrs/Report/BinaryReport.h"

#include "llvm/Support/ErrorHandling.h"

namespace zbrs {

const char *nameOf(HotBranch::Type Kind) {
  switch (Kind) {
  case HotBranch::Type::Conditional:
    return "conditional";
  case HotBranch::Type::Jump:
    return "jump";
  case HotBranch::Type::IndirectJump:
    return "indirect jump";
  case HotBranch::Type::Call:
    return "call";
  case HotBranch::Type::IndirectCall:
    return "indirect call";
  }
  llvm_unreachable("every kind has a name");
}

} // namespace zbrs
